import { block, forEach, forRange, type Jumps } from './control.ts';
import { type ArenaArray, arrayAt } from './memory.ts';
import { type Amount, type Scalar, scalar } from './scalar.ts';
import type { CellLane } from './sink.ts';
import { splat, type Vector } from './vector.ts';
import { times } from './wat.ts';

// A summary is some cells that change together. Its routines take rows by their slots, take rows that all have one
// slot, or merge in other summaries.

/** Rows take turns among this many copies of a few slots, so that one need not wait for the row before it. */
export const COPIES = 4;

/**
 * `slots` has an int32 for each row, and `inputs` the address of each array of 8-byte inputs. `cells` is the summary's
 * first in slot 0, and `copyBytes` 0 if there are no copies. Only a merge has inputs that are another `step` apart.
 */
export const SUMMARY_PARAMS = {
  slots: 'i32',
  rows: 'i32',
  inputs: 'i32',
  step: 'i32',
  cells: 'i32',
  stride: 'i32',
  copyBytes: 'i32',
} as const;
export type SummaryParams = Readonly<Record<keyof typeof SUMMARY_PARAMS, Scalar>>;

export interface Row {
  readonly row: Scalar;
  /** The address of the summary in the row's slot. */
  readonly cells: Scalar;
  readonly next: Jumps['next'];
  input(index: number, lane: CellLane): Scalar;
}

export function inputsOf({ inputs }: SummaryParams, count: number): (index: number, lane: CellLane) => ArenaArray {
  const addresses = times(count, (index) => arrayAt('i32', inputs).get(index));
  return (index, lane) => arrayAt(lane, addresses[index]);
}

/** Takes up to three rows past the last, whose slot must be 0. */
export function eachRow(params: SummaryParams, inputs: number, fold: (row: Row) => void, backwards = false): void {
  const arrayOf = inputsOf(params, inputs);
  const stride = splat('i32', params.stride);
  const copies = times(COPIES, (copy) => params.cells.plus(params.copyBytes.times(copy)));
  const firsts = copies.reduce((vector, copy, lane) => vector.with(lane, copy), stride);
  const last = params.rows.minus(1).and(-COPIES);
  forRange(0, params.rows, COPIES, (done) => {
    const first = backwards ? last.minus(done) : done;
    const addresses = arrayAt('i32', params.slots).getVector(first).apply('mul', stride).apply('add', firsts);
    for (let lane = 0; lane < COPIES; lane++) {
      const row = first.plus(lane);
      block((next) =>
        fold({ row, next, cells: addresses.at(lane), input: (index, own) => arrayOf(index, own).get(row) }),
      );
    }
  });
}

export function eachSummary(params: SummaryParams, cellCount: number, merge: (row: Row) => void): void {
  const { slots, rows, step, cells, stride } = params;
  const arrayOf = inputsOf(params, cellCount);
  forEach(rows, (row, { next }) =>
    merge({
      row,
      next,
      cells: cells.plus(arrayAt('i32', slots).get(row).times(stride)),
      input: (index, lane) => arrayAt(lane, arrayOf(index, lane).address.plus(row.times(step))).get(),
    }),
  );
}

/** Takes rows two by two, with a mask of those whose slot is not 0. It may take three past the last. */
export function eachTwoRows(
  { slots, rows }: SummaryParams,
  take: (twos: { row: Scalar; mask: Vector }[]) => void,
): void {
  forRange(0, rows, 4, (first) => {
    const masks = arrayAt('i32', slots).getVector(first).apply('ne', 0);
    take(['low', 'high'].map((half, n) => ({ row: first.plus(2 * n), mask: masks.convert('i64', `extend_${half}`) })));
  });
}

/** Visits the first row past those `skipped`, or the last, whose slot is not 0 and for which `holds`, as one of slot 1. */
export function withOneRow(
  params: SummaryParams,
  inputs: number,
  {
    isLast = false,
    skipped = 0,
    holds = (): Scalar => scalar('i32', 1),
  }: { isLast?: boolean; skipped?: Amount; holds?: (row: Row) => Scalar },
  visit: (row: Row) => void,
): void {
  const { slots, rows, cells, stride } = params;
  const arrayOf = inputsOf(params, inputs);
  forRange(skipped, rows, 1, (step, { next, leave }) => {
    const row = isLast ? rows.minus(step).minus(1) : step;
    const found: Row = {
      row,
      next: leave,
      cells: cells.plus(stride),
      input: (index, lane) => arrayOf(index, lane).get(row),
    };
    next(arrayAt('i32', slots).get(row).isZero());
    next(holds(found).isZero());
    visit(found);
    leave();
  });
}
