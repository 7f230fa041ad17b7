import type { Place } from '../../../errors.ts';
import type { Rewriter } from '../../../functions/definition.ts';
import { type Expr, literal } from '../../../plan/expression.ts';
import { DATE, INT64, TIMESTAMP } from '../../../types/data-type.ts';
import { quoted } from '../../../types/quoted.ts';
import type { Rewrite } from '../../query.ts';
import { refusal } from '../syntax.ts';
import { call, constant, literalOf, rewritten, type Term } from '../term.ts';
import { type Entry, fractional, renamed, taking, textOf, typed } from './definition.ts';
import { DAY, INTERVAL, LOCAL_TIMESTAMP } from './intervals.ts';

const [MILLISECOND, SECOND, MINUTE, HOUR] = [1000n, 1_000_000n, 60_000_000n, 3_600_000_000n].map((micros) =>
  literal(INTERVAL, micros),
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

const FIELDS = new Map<string, OfTime>([
  ...['year', 'quarter', 'month'].map((name) => [name, calling(name)] as const),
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
  [
    'second',
    (time, rewriter) => {
      const { call } = rewriter;
      const within =
        time.type.kind === 'duration'
          ? call('subtract', time, call('multiply', MINUTE, rewriter.cast(call('divide', time, MINUTE), INT64)))
          : call('subtract', asTimestamp(time, rewriter), binning(MINUTE)(time, rewriter));
      return call('divide', within, SECOND);
    },
  ],
  ['epoch', (time, rewriter) => rewriter.call('divide', elapsed(time, rewriter), SECOND)],
]);

const STARTS = new Map<string, OfTime>([
  ...['year', 'quarter', 'month', 'week', 'day', 'hour'].map((name) => [name, calling(`${name}Start`)] as const),
  ['minute', binning(MINUTE)],
  ['second', binning(SECOND)],
  ['millisecond', binning(MILLISECOND)],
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
    return moment.type.kind === 'timestamp' ? rewriter.cast(result, moment.type) : result;
  };
  return rewritten(name, rewrite, zone ? [time, namedZone(zone)] : [time], place);
}

/** PostgreSQL reads `'+05:30'` as west of Greenwich, and ISO 8601 as east. */
function namedZone(zone: Term): Term {
  if (/^[-+\d]/.test(textOf(zone, 'A time zone')))
    throw refusal('An offset as a time zone', zone.place, "Write a name, such as 'Asia/Kolkata'.");
  return zone;
}

/** A moment becomes the time on the clock in the zone, and a time on the clock becomes a moment. */
const atTimeZone: Rewrite = ([time, zone], rewriter) => {
  const value = asTimestamp(time, rewriter);
  return rewriter.call('zone' in value.type && value.type.zone ? 'wallClock' : 'timestamp', value, zone);
};

const CODES: Readonly<Record<string, string>> = {
  YYYY: '%Y',
  IYYY: '%G',
  YY: '%y',
  Q: '%q',
  MM: '%m',
  FMMM: '%-m',
  FMMonth: '%B',
  Mon: '%b',
  IW: '%V',
  DDD: '%j',
  DD: '%d',
  FMDD: '%-d',
  FMDay: '%A',
  Dy: '%a',
  ID: '%u',
  HH24: '%H',
  HH12: '%I',
  HH: '%I',
  MI: '%M',
  SS: '%S',
  MS: '%g',
  US: '%f',
  AM: '%p',
  PM: '%p',
};

/** Codes in capitals may be written in small letters too, where that does not change the result. */
const TEMPLATE = new RegExp(
  `"([^"]*)"|SSSS|Month|${Object.keys(CODES)
    .sort((a, b) => b.length - a.length)
    .join('|')}|[A-Z]+|%`,
  'gi',
);

function toChar([time, template]: readonly Term[], place: Place): Term {
  const pattern = textOf(template, 'A format').replace(TEMPLATE, (code, text?: string) => {
    if (text !== undefined || code === '%') return (text ?? code).replaceAll('%', '%%');
    const key = Object.hasOwn(CODES, code) || /^[ap]m$/i.test(code) ? code : code.toUpperCase();
    if (!Object.hasOwn(CODES, key)) throw refusal(`${quoted(code)} in the format of to_char`, template.place);
    return CODES[key];
  });
  return call('formatTime', [time, constant(pattern)], place);
}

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
  typed('date_bin', [3], ([width, time, origin], rewriter) => {
    const offset = rewriter.call('subtract', asTimestamp(origin, rewriter), MONDAY);
    return rewriter.call('lowerBin', asTimestamp(time, rewriter), width, offset);
  }),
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
