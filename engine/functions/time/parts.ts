import { fitted } from '../../lowering/cast.ts';
import { floorBy, floorRemainder } from '../../lowering/division.ts';
import type { Emitter, Whole } from '../../lowering/lowered.ts';
import { bounded, multiply, subtract, wholeConstant } from '../../lowering/whole.ts';
import type { Call } from '../../plan/expression.ts';
import {
  civilFromDays,
  dayOfYear,
  daysFromCivil,
  firstDayOf,
  isoWeekOf,
  SECONDS_PER_DAY,
  weekdayOf,
} from '../../types/calendar.ts';
import { Clock } from '../../types/clock.ts';
import { DATE, type DataType, INT64, TICKS_PER_SECOND, type TypeOf } from '../../types/data-type.ts';
import type { Example, FunctionDefinition, FunctionFamily, Overload, ScalarOverload } from '../definition.ts';
import { sqlDate, sqlHourStart, sqlPeriodStart, sqlTimePart } from '../sql/times.ts';
import { timestampTypeOf, viaTimestamp, ZONE } from './arguments.ts';
import { localCount, startOf } from './local-time.ts';

type Emit = (emitter: Emitter, time: Whole, clock: Clock, call: Call) => Whole;

/** A function of a timestamp or a date, and a zone. Without `returns` it gives a timestamp in that zone. */
function inZone(kind: 'timestamp' | 'date', returns: DataType | undefined, emit: Emit): ScalarOverload {
  return {
    kind: 'scalar',
    params: [{ name: kind === 'date' ? 'date' : 'time', type: kind }, ZONE],
    returns: ([time, zone]) => {
      const local = timestampTypeOf(time, zone);
      return returns ?? local;
    },
    emit: (emitter, call) => {
      const [time, zone] = call.args;
      return emit(emitter, emitter.whole(time), new Clock(timestampTypeOf(time, zone)), call);
    },
  };
}

/** The overloads of a function of the local date. */
function ofDay(name: string, returns: DataType | undefined, emit: Emit): Overload[] {
  const overloads = [
    inZone('timestamp', returns, (emitter, ticks, clock, call) =>
      emit(emitter, localCount(emitter, ticks, clock, SECONDS_PER_DAY), clock, call),
    ),
    inZone('date', returns, emit),
  ];
  return [
    ...overloads.map(returns === INT64 ? neverFailing : (each) => each),
    viaTimestamp(name, 'string', returns ?? 'timestamp'),
  ];
}

function neverFailing(overload: ScalarOverload): ScalarOverload {
  return { ...overload, neverFails: true };
}

function exampleOf(name: string, result: unknown): Example {
  return { formula: `${name}('2024-08-15T13:45:30Z', 'Asia/Kolkata')`, result };
}

/** `greatest` bounds a part that counts from 1. The year has no bound, but only goes up. */
function datePart(
  name: string,
  description: string,
  result: number,
  part: (day: number) => number,
  greatest?: bigint,
): FunctionDefinition {
  const compute = (day: bigint): bigint => BigInt(part(Number(day)));
  const overloads = ofDay(name, INT64, (emitter, day) => {
    const [low, high] = greatest ? [1n, greatest] : [compute(day.low), compute(day.high)];
    return bounded(emitter.tabulate(day, compute), low, high);
  });
  return { name, description, example: exampleOf(name, result), sql: sqlTimePart, overloads };
}

/** A part that goes up every `seconds`, and starts again after `count` times. */
function clockPart(
  name: string,
  description: string,
  result: number,
  seconds: number,
  count: bigint,
): FunctionDefinition {
  const wrap = ({ graph }: Emitter, spans: Whole): Whole => floorRemainder(graph, spans, wholeConstant(graph, count));
  const ofTimeOfDay: ScalarOverload = {
    kind: 'scalar',
    params: [{ name: 'time', type: 'time' }],
    returns: INT64,
    emit: (emitter, { args: [time] }) => {
      const ticksPerSpan = TICKS_PER_SECOND[(time.type as TypeOf<'time'>).unit] * BigInt(seconds);
      return wrap(emitter, floorBy(emitter.graph, emitter.whole(time), ticksPerSpan));
    },
  };
  const ofTimestamp = inZone('timestamp', INT64, (emitter, ticks, clock) =>
    wrap(emitter, localCount(emitter, ticks, clock, seconds)),
  );
  const overloads = [neverFailing(ofTimestamp), neverFailing(ofTimeOfDay), ...viaTimestamps(name, INT64)];
  return { name, description, example: exampleOf(name, result), sql: sqlTimePart, overloads };
}

function viaTimestamps(name: string, returns: DataType | 'timestamp'): Overload[] {
  return [viaTimestamp(name, 'date', returns), viaTimestamp(name, 'string', returns)];
}

/** `shortest` is in hours, with room for a zone that once skipped a whole day or half of one. */
function start(
  name: string,
  period: string,
  shortest: bigint,
  date: string,
  firstDay: (day: number) => number,
): FunctionDefinition {
  return {
    name,
    description: `The first moment of the local ${period}, as a timestamp in the zone used.`,
    example: exampleOf(name, `${date}T00:00:00.000000+05:30`),
    sql: sqlPeriodStart,
    overloads: ofDay(name, undefined, (emitter, day, clock, call) => ({
      ...startOf(emitter, call, day, clock, firstDay),
      spacing: shortest * 3600n * clock.perSecond,
    })),
  };
}

/** It steps back by what the clock shows, so the hour that is repeated in autumn has two starts. */
const emitHourStart: Emit = (emitter, ticks, clock) => {
  const { graph } = emitter;
  const pastTheHour = floorRemainder(graph, localCount(emitter, ticks, clock, 1), wholeConstant(graph, 3600n));
  const seconds = subtract(emitter, floorBy(emitter.graph, ticks, clock.perSecond), pastTheHour);
  const result = multiply(emitter, seconds, wholeConstant(graph, clock.perSecond));
  return clock.zone.fixed === undefined ? result : { ...result, spacing: 3600n * clock.perSecond };
};

const emitLastDay: Emit = (emitter, day) => {
  const lastDay = (n: bigint): bigint => {
    const { year, month } = civilFromDays(Number(n));
    return BigInt(daysFromCivil(year, month + 1, 0));
  };
  const last = bounded(emitter.tabulate(day, lastDay), lastDay(day.low), lastDay(day.high));
  return fitted(emitter, { type: DATE, mode: 'strict' }, last);
};

export const TIME_PARTS: FunctionFamily = {
  title: 'Calendar',
  functions: [
    datePart('year', 'The year.', 2024, (day) => civilFromDays(day).year),
    datePart(
      'quarter',
      'The quarter of the year, from 1 to 4.',
      3,
      (day) => Math.ceil(civilFromDays(day).month / 3),
      4n,
    ),
    datePart('month', 'The month, from 1 to 12.', 8, (day) => civilFromDays(day).month, 12n),
    datePart('day', 'The day of the month, from 1.', 15, (day) => civilFromDays(day).day, 31n),
    datePart('weekday', 'The day of the week, from 1 for Monday to 7 for Sunday.', 4, weekdayOf, 7n),
    datePart('dayOfYear', 'The day of the year, from 1.', 228, dayOfYear, 366n),
    datePart('isoWeek', 'The ISO 8601 week, from 1 to 53. Week 1 holds the first Thursday.', 33, isoWeekOf, 53n),
    clockPart('hour', 'The hour, from 0 to 23.', 19, 3600, 24n),
    clockPart('minute', 'The minute, from 0 to 59.', 15, 60, 60n),
    clockPart('second', 'The whole second, from 0 to 59.', 30, 1, 60n),
    {
      name: 'date',
      description: 'The local date of a timestamp, or the date that text spells.',
      example: { formula: "date(timestamp('2024-08-15T20:00Z'), 'Asia/Tokyo')", result: '2024-08-16' },
      sql: sqlDate,
      overloads: [
        inZone('timestamp', DATE, (emitter, ticks, clock) =>
          fitted(emitter, { type: DATE, mode: 'strict' }, localCount(emitter, ticks, clock, SECONDS_PER_DAY)),
        ),
        {
          kind: 'rewrite',
          params: [{ name: 'value', type: 'any' }, ZONE],
          returns: DATE,
          rewrite: ([value, zone], rewriter) =>
            zone && value.type.kind === 'string'
              ? rewriter.call('date', rewriter.call('timestamp', value, zone))
              : rewriter.cast(value, DATE),
        },
      ],
    },
    {
      name: 'lastDayOfMonth',
      description: 'The date on which the local month ends.',
      example: exampleOf('lastDayOfMonth', '2024-08-31'),
      sql: (args, call, more) => `last_day_of_month(${sqlDate(args, call, more)})`,
      overloads: ofDay('lastDayOfMonth', DATE, emitLastDay),
    },
    start('yearStart', 'year', 360n * 24n, '2024-01-01', (day) => firstDayOf(day, 12)),
    start('quarterStart', 'quarter', 88n * 24n, '2024-07-01', (day) => firstDayOf(day, 3)),
    start('monthStart', 'month', 26n * 24n, '2024-08-01', (day) => firstDayOf(day, 1)),
    start('weekStart', 'week, which begins on Monday', 5n * 24n, '2024-08-12', (day) => day - weekdayOf(day) + 1),
    start('dayStart', 'day', 6n, '2024-08-15', (day) => day),
    {
      name: 'hourStart',
      description: 'The first moment of the local hour, as a timestamp in the zone used.',
      example: exampleOf('hourStart', '2024-08-15T19:00:00.000000+05:30'),
      sql: sqlHourStart,
      overloads: [inZone('timestamp', undefined, emitHourStart), ...viaTimestamps('hourStart', 'timestamp')],
    },
  ],
};
