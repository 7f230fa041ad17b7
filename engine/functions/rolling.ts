import type { Series } from '../columns/series.ts';
import { BodkinError } from '../errors.ts';
import type { Call, Literal } from '../plan/expression.ts';
import { SECONDS_PER_DAY } from '../types/calendar.ts';
import { scaleOf } from '../types/convert.ts';
import { type DataType, TICKS_PER_SECOND } from '../types/data-type.ts';
import { powerOfTen } from '../types/exact.ts';
import type { Frame } from './definition.ts';
import { framesOf } from './frames.ts';

/** Visits each row of a frame with its window, `from` up to `to`. Neither end ever moves back. */
export type Windows = (frame: Frame, visit: (row: number, from: number, to: number) => void) => void;

/**
 * The windows of a call whose second argument, if it has one, is a number of rows or a duration; or that has a frame.
 */
export function windowsOf(call: Call): Windows {
  const [, extent, unit] = call.args;
  if (unit) return framesOf(call);
  const size = extent ? ((extent as Literal).value as bigint) : undefined;
  if (extent?.type.kind === 'duration') return overDuration(size as bigint, extent.type);
  const rows = Number(size ?? Infinity);
  return ({ from, to }, visit) => {
    for (let row = from; row < to; row++) visit(row, Math.max(from, row + 1 - rows), row + 1);
  };
}

/**
 * The rows less than the duration before a row's time, and all at that time. A row with no time has an empty window.
 */
function overDuration(ticks: bigint, type: DataType): Windows {
  return ({ order, from, to }, visit) => {
    const isNear = nearnessOf(order[0], ticks, type);
    const [times] = order;
    let [start, end] = [from, from];
    for (let row = from; row < to; row++) {
      end = Math.max(end, row + 1);
      if (!times.isPresent(row)) start = end;
      else while (end < to && times.isSame(end, row)) end++;
      while (start < row && !isNear(start, row)) start++;
      visit(row, start, end);
    }
  };
}

function nearnessOf(times: Series | undefined, ticks: bigint, duration: DataType): (a: number, b: number) => boolean {
  if (!times || !(times.type.kind === 'date' || 'unit' in times.type)) {
    throw new BodkinError(
      'invalid_formula',
      'A window of a duration needs a timestamp or date as its first "orderBy".',
    );
  }
  // Both sides of the comparison are in ticks of the duration times ticks of the times.
  const perSecond = powerOfTen(scaleOf(duration));
  const [scale, reach] =
    'unit' in times.type
      ? [perSecond, ticks * TICKS_PER_SECOND[times.type.unit]]
      : [perSecond * BigInt(SECONDS_PER_DAY), ticks];
  const limit = (reach + scale - 1n) / scale;
  const { floats } = times;
  const roughLimit = Number(limit);
  return (a, b) => {
    if (Math.abs(floats[a]) + Math.abs(floats[b]) <= Number.MAX_SAFE_INTEGER)
      return Math.abs(floats[b] - floats[a]) < roughLimit;
    const gap = (times.value(b) as bigint) - (times.value(a) as bigint);
    return gap < limit && -gap < limit;
  };
}

/**
 * Visits each row with the sum and count of the values in its window. Nothing is ever subtracted, which would leave the
 * rounding of values that have left. The older part of a window is kept as sums of its suffixes instead.
 */
export function slidingSums<Sum extends number | bigint>(
  windows: Windows,
  frame: Frame,
  valueAt: (row: number) => Sum,
  zero: Sum,
  visit: (row: number, sum: Sum, count: number) => void,
): void {
  const [x] = frame.args;
  const add = (a: Sum, b: Sum): Sum => ((a as number) + (b as number)) as Sum;
  const suffixes: Sum[] = [];
  let [start, middle, end, count] = [frame.from, frame.from, frame.from, 0];
  let newer: Sum = zero;
  windows(frame, (row, from, to) => {
    for (; end < to; end++) {
      if (!x.isPresent(end)) continue;
      newer = add(newer, valueAt(end));
      count++;
    }
    for (; start < from; start++) if (x.isPresent(start)) count--;
    if (start > middle) {
      suffixes[0] = zero;
      for (let length = 1; length <= end - start; length++) {
        suffixes[length] = x.isPresent(end - length)
          ? add(suffixes[length - 1], valueAt(end - length))
          : suffixes[length - 1];
      }
      [middle, newer] = [end, zero];
    }
    visit(row, start < middle ? add(suffixes[middle - start], newer) : newer, count);
  });
}

/** Writes the row with the best value of each window, or -1. The candidates are the rows that no later one beats. */
export function slidingBest(
  windows: Windows,
  frame: Frame,
  isBetter: (a: number, b: number) => boolean,
  picked: Int32Array,
): void {
  const [x] = frame.args;
  const candidates: number[] = [];
  let [first, end] = [0, frame.from];
  windows(frame, (row, from, to) => {
    for (; end < to; end++) {
      if (!x.isPresent(end)) continue;
      while (candidates.length > first && !isBetter(candidates[candidates.length - 1], end)) candidates.pop();
      candidates.push(end);
    }
    while (first < candidates.length && candidates[first] < from) first++;
    picked[row] = first < candidates.length ? candidates[first] : -1;
  });
}
