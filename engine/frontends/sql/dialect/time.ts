import type { Place } from '../../../errors.ts';
import type { Rewriter } from '../../../functions/definition.ts';
import { type Expr, literal } from '../../../plan/expression.ts';
import { DATE, INT64, TIMESTAMP } from '../../../types/data-type.ts';
import { quoted } from '../../../types/quoted.ts';
import type { Rewrite } from '../../query.ts';
import { refusal } from '../syntax.ts';
import { call, literalOf, rewritten, type Term } from '../term.ts';
import { type Entry, fractional, renamed, taking, textOf, typed } from './definition.ts';
import { DAY, INTERVAL, LOCAL_TIMESTAMP, orInterval } from './intervals.ts';
import { toChar } from './to-char.ts';

const [MICROSECOND, MILLISECOND, SECOND, MINUTE, HOUR] = [1n, 1000n, 1_000_000n, 60_000_000n, 3_600_000_000n].map(
  (micros) => literal(INTERVAL, micros),
);
const EPOCH = literal(LOCAL_TIMESTAMP, 0n);
const MONDAY = literal(LOCAL_TIMESTAMP, 4n * (DAY.value as bigint));

type OfTime = (time: Expr, rewriter: Rewriter) => Expr;

const calling =
  (name: string): OfTime =>
  (time, { call }) =>
    call(name, time);
const binning =
  (width: Expr): OfTime =>
  (time, rewriter) =>
    rewriter.call('lowerBin', asTimestamp(time, rewriter), width);

function asTimestamp(time: Expr, { cast }: Rewriter): Expr {
  return time.type.kind === 'timestamp' ? time : cast(time, TIMESTAMP);
}

/** The time since 1970 began, or the length of an interval. */
function elapsed(time: Expr, rewriter: Rewriter): Expr {
  return time.type.kind === 'duration' ? time : rewriter.call('subtract', asTimestamp(time, rewriter), EPOCH);
}

/** A field that an interval has too, where it counts the whole units that are left of the next larger one. */
function clockField(name: string, unit: Expr, perLarger?: number): OfTime {
  return (time, { call, cast }) => {
    if (time.type.kind !== 'duration') return call(name, time);
    const units = cast(call('divide', time, unit), INT64);
    return perLarger ? call('remainder', units, literalOf(perLarger)) : units;
  };
}

/** The seconds of the minute, with their fraction, in some unit. */
function withinMinute(unit: Expr): OfTime {
  return (time, rewriter) => {
    const { call, cast } = rewriter;
    const within =
      time.type.kind === 'duration'
        ? call('subtract', time, call('multiply', MINUTE, cast(call('divide', time, MINUTE), INT64)))
        : call('subtract', asTimestamp(time, rewriter), binning(MINUTE)(time, rewriter));
    return call('divide', within, unit);
  };
}

const FIELDS = new Map<string, OfTime>([
  ...['year', 'quarter', 'month'].map((name) => [name, calling(name)] as const),
  ['decade', (time, { call }) => call('quotient', call('year', time), literalOf(10))],
  ['week', calling('isoWeek')],
  ['doy', calling('dayOfYear')],
  ['isodow', calling('weekday')],
  ['dow', (time, { call }) => call('remainder', call('weekday', time), literalOf(7))],
  [
    'isoyear',
    (time, { call }) => call('year', call('add', call('weekStart', time), call('multiply', DAY, literalOf(3)))),
  ],
  ['day', clockField('day', DAY)],
  ['hour', clockField('hour', HOUR, 24)],
  ['minute', clockField('minute', MINUTE, 60)],
  ['second', withinMinute(SECOND)],
  ['millisecond', withinMinute(MILLISECOND)],
  ['microsecond', withinMinute(MICROSECOND)],
  ['epoch', (time, rewriter) => rewriter.call('divide', elapsed(time, rewriter), SECOND)],
]);

const STARTS = new Map<string, OfTime>([
  ...['year', 'quarter', 'month', 'week', 'day', 'hour'].map((name) => [name, calling(`${name}Start`)] as const),
  ['minute', binning(MINUTE)],
  ['second', binning(SECOND)],
  ['millisecond', binning(MILLISECOND)],
  ['microsecond', binning(MICROSECOND)],
]);

function unitOf(units: ReadonlyMap<string, OfTime>, unit: Term, name: string): [string, OfTime] {
  const written = textOf(unit, `A unit for ${name}`).toLowerCase().replace(/s$/, '');
  const found = units.get(written);
  if (!found)
    throw refusal(`${name} with the unit ${quoted(written)}`, unit.place, `It takes ${[...units.keys()].join(', ')}.`);
  return [`${name} ${written}`, found];
}

function extract([unit, time]: readonly Term[], place: Place): Term {
  const [name, field] = unitOf(FIELDS, unit, 'extract');
  return rewritten(name, ([value], rewriter) => field(value, rewriter), [time], place);
}

function dateTrunc([unit, time, zone]: readonly Term[], place: Place): Term {
  const [name, start] = unitOf(STARTS, unit, 'date_trunc');
  const rewrite: Rewrite = ([value, named], rewriter) => {
    const moment = named ? rewriter.call('timestamp', rewriter.cast(value, TIMESTAMP), named) : value;
    const result = start(moment, rewriter);
    if (named) return rewriter.cast(result, isMoment(value) ? value.type : TIMESTAMP);
    return value.type.kind === 'timestamp' ? rewriter.cast(result, value.type) : result;
  };
  return rewritten(name, rewrite, zone ? [time, namedZone(zone)] : [time], place);
}

const dateBin: Rewrite = ([width, time, origin], rewriter) => {
  const offset = rewriter.call('subtract', asTimestamp(origin, rewriter), MONDAY);
  return rewriter.call('lowerBin', asTimestamp(time, rewriter), width, offset);
};

/** PostgreSQL reads `'+05:30'` as west of Greenwich, and ISO 8601 as east. */
function namedZone(zone: Term): Term {
  if (/^[-+\d]/.test(textOf(zone, 'A time zone')))
    throw refusal('An offset as a time zone', zone.place, "Write a name, such as 'Asia/Kolkata'.");
  return zone;
}

function isMoment({ type }: Expr): boolean {
  return type.kind === 'timestamp' && Boolean(type.zone);
}

/** A moment becomes the time on the clock in the zone. A time on the clock becomes a moment, which forgets the zone. */
const atTimeZone: Rewrite = ([time, zone], rewriter) => {
  const value = asTimestamp(time, rewriter);
  if (isMoment(value)) return rewriter.call('wallClock', value, zone);
  return rewriter.call('timestamp', rewriter.call('timestamp', value, zone), literalOf('UTC'));
};

/** `CURRENT_DATE` and its kin, in UTC. */
export function clockValue(keyword: string, place: Place): Term | undefined {
  const now = call('now', [], place);
  if (keyword === 'CURRENT_TIMESTAMP') return now;
  return keyword === 'CURRENT_DATE'
    ? call('date', [now])
    : keyword === 'LOCALTIMESTAMP'
      ? call('wallClock', [now])
      : undefined;
}

export const TIME_FUNCTIONS: readonly Entry[] = [
  ...['extract', 'date_part'].map((name) => fractional(taking(name, [2], extract))),
  taking('date_trunc', [2, 3], dateTrunc),
  taking('date_bin', [3], ([width, ...times], place) =>
    rewritten('date_bin', dateBin, [orInterval(width), ...times], place),
  ),
  taking('timezone', [1, 2], ([zone, time], place) => {
    if (!time) throw refusal('AT LOCAL', place);
    return rewritten('at time zone', atTimeZone, [time, namedZone(zone)], place);
  }),
  renamed('to_timestamp', [1], 'fromEpochSeconds'),
  taking('to_char', [2], toChar),
  typed('make_date', [3], (parts, { call, cast }) => {
    const [year, month, day] = parts.map((part, n) =>
      call('padStart', cast(part, { kind: 'string' }), literalOf(n === 0 ? 4 : 2), literalOf('0')),
    );
    return cast(
      [literalOf('-'), month, literalOf('-'), day].reduce((text, next) => call('add', text, next), year),
      DATE,
    );
  }),
];
