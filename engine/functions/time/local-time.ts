import { fitsInt64, INT64_MAX, INT64_MIN } from '../../columns/lane.ts';
import { choose } from '../../lowering/choice.ts';
import { floorBy } from '../../lowering/division.ts';
import type { Emitter, Whole } from '../../lowering/lowered.ts';
import { add, aligned, bounded, greater, lesser, wholeConstant } from '../../lowering/whole.ts';
import type { Call } from '../../plan/expression.ts';
import { SECONDS_PER_DAY } from '../../types/calendar.ts';
import type { Clock } from '../../types/clock.ts';
import type { Change, Zone } from '../../types/zone.ts';
import { overflowIn } from '../signatures.ts';

/** `Clock` for kernels. The zone is asked once for each day in a column's range, not once for each row. */

const DAY = BigInt(SECONDS_PER_DAY);

/**
 * The offset at each count of seconds, from the change, if any, that `changeOn` gives for the day that starts there.
 */
function offsetBy(emitter: Emitter, seconds: Whole, zone: Zone, changeOn: (start: number) => Change): Whole {
  const { graph } = emitter;
  if (zone.fixed !== undefined) return wholeConstant(graph, BigInt(zone.fixed));
  const day = floorBy(emitter.graph, seconds, DAY);
  const daily = (part: keyof Change): Whole =>
    emitter.tabulate(day, (n) => withinInt64(BigInt(changeOn(Number(n) * SECONDS_PER_DAY)[part])));
  const [before, after] = [daily('before'), daily('after')].map((offset) => bounded(offset, -DAY, DAY));
  return choose(emitter, [graph.compare('less', ...aligned(graph, seconds, daily('at')))], before, after);
}

function withinInt64(n: bigint): bigint {
  return lesser(greater(n, INT64_MIN), INT64_MAX);
}

export function offsetAt(emitter: Emitter, moment: Whole, zone: Zone): Whole {
  return offsetBy(emitter, moment, zone, (start) => zone.changeBetween(start, start + SECONDS_PER_DAY));
}

export function offsetOfReading(emitter: Emitter, local: Whole, zone: Zone): Whole {
  return offsetBy(emitter, local, zone, (start) => zone.changeOfReadings(start, start + SECONDS_PER_DAY));
}

/** The local clock's count of whole spans of `seconds` since 1970: with a day's seconds, the local date. */
export function localCount(emitter: Emitter, ticks: Whole, clock: Clock, seconds: number): Whole {
  if (clock.zone.fixed === 0) return floorBy(emitter.graph, ticks, clock.perSecond * BigInt(seconds));
  const moment = floorBy(emitter.graph, ticks, clock.perSecond);
  return floorBy(emitter.graph, add(emitter, moment, offsetAt(emitter, moment, clock.zone)), BigInt(seconds));
}

/** The first moment of the day that `firstDay` gives for each day. `firstDay` never goes down as the day goes up. */
export function startOf(
  emitter: Emitter,
  call: Call,
  day: Whole,
  clock: Clock,
  firstDay: (day: number) => number,
): Whole {
  const { graph } = emitter;
  const start = (n: bigint): bigint => clock.startOfDay(BigInt(firstDay(Number(n))));
  const clamped = (n: bigint): bigint => withinInt64(start(n));
  const result = bounded(emitter.tabulate(day, clamped), clamped(day.low), clamped(day.high));
  if (!fitsInt64(start(day.low), start(day.high))) {
    const reaches = (end: bigint) => [graph.compare('equal', ...aligned(graph, result, wholeConstant(graph, end)))];
    emitter.check(graph.either(reaches(INT64_MIN), reaches(INT64_MAX)), overflowIn(call));
  }
  return result;
}
