import { fitted } from '../../lowering/cast.ts';
import { choose } from '../../lowering/choice.ts';
import { floorBy } from '../../lowering/division.ts';
import type { Emitter, Whole } from '../../lowering/lowered.ts';
import { add, bounded, greatest, isZero, least, multiply, subtract, wholeConstant } from '../../lowering/whole.ts';
import type { Call } from '../../plan/expression.ts';
import { civilFromDays, daysFromCivil, daysInMonth, SECONDS_PER_DAY } from '../../types/calendar.ts';
import { Clock } from '../../types/clock.ts';
import { DATE, INT64 } from '../../types/data-type.ts';
import type { Overload, Parameter } from '../definition.ts';
import { wholeArgument } from '../signatures.ts';
import { timestampTypeOf, viaTimestamp, ZONE } from './arguments.ts';
import { offsetAt, offsetOfReading } from './local-time.ts';

const MONTHS: Parameter = { name: 'months', type: INT64 };

/** No timestamp or date lies this many months from year 0, and the days up to there are still exact as floats. */
const FURTHEST_MONTH = 2n ** 43n;

function monthsSinceYear0(day: number): number {
  const { year, month } = civilFromDays(day);
  return year * 12 + month;
}

function emitLaterDay(emitter: Emitter, day: Whole, months: Whole): Whole {
  const { graph } = emitter;
  const table = (input: Whole, compute: (n: number) => number): Whole =>
    emitter.tabulate(input, (n) => BigInt(compute(Number(n))));
  const rising = (input: Whole, compute: (n: number) => number): Whole =>
    bounded(table(input, compute), BigInt(compute(Number(input.low))), BigInt(compute(Number(input.high))));
  const withinMonth = (input: Whole, compute: (n: number) => number): Whole => bounded(table(input, compute), 1n, 31n);
  const wanted = add(emitter, rising(day, monthsSinceYear0), months);
  const month = least(
    graph,
    greatest(graph, wanted, wholeConstant(graph, -FURTHEST_MONTH)),
    wholeConstant(graph, FURTHEST_MONTH),
  );
  const ownDay = withinMonth(day, (n) => civilFromDays(n).day);
  const lastDay = withinMonth(month, (n) => daysInMonth(0, n));
  const dayBefore = rising(month, (n) => daysFromCivil(0, n, 0));
  return add(emitter, dayBefore, least(graph, ownDay, lastDay));
}

function emitLaterTime(emitter: Emitter, { args: [time, count, zone] }: Call): Whole {
  const { graph } = emitter;
  const clock = new Clock(timestampTypeOf(time, zone));
  const [ticks, months] = [emitter.whole(time), wholeArgument(emitter, count)];
  const moment = floorBy(emitter.graph, ticks, clock.perSecond);
  const offset = offsetAt(emitter, moment, clock.zone);
  const reading = add(emitter, moment, offset);
  const day = floorBy(emitter.graph, reading, BigInt(SECONDS_PER_DAY));
  const days = subtract(emitter, emitLaterDay(emitter, day, months), day);
  const onTheClock = multiply(emitter, days, wholeConstant(graph, BigInt(SECONDS_PER_DAY)));
  const laterOffset = offsetOfReading(emitter, add(emitter, reading, onTheClock), clock.zone);
  const seconds = add(emitter, onTheClock, subtract(emitter, offset, laterOffset));
  const later = add(emitter, ticks, multiply(emitter, seconds, wholeConstant(graph, clock.perSecond)));
  // With no months, going by the clock would move the first of two equal readings to the second.
  return choose(emitter, [isZero(graph, months.node)], ticks, later);
}

export const ADD_MONTHS: readonly Overload[] = [
  {
    kind: 'scalar',
    params: [{ name: 'time', type: 'timestamp' }, MONTHS, ZONE],
    returns: ([time, , zone]) => timestampTypeOf(time, zone),
    emit: emitLaterTime,
  },
  {
    kind: 'scalar',
    params: [{ name: 'date', type: 'date' }, MONTHS, ZONE],
    returns: DATE,
    emit: (emitter, { args: [date, count] }) =>
      fitted(
        emitter,
        { type: DATE, mode: 'strict' },
        emitLaterDay(emitter, emitter.whole(date), wholeArgument(emitter, count)),
      ),
  },
  viaTimestamp('addMonths', 'string', 'timestamp', [MONTHS]),
];
