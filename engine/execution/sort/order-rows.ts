import type { Address } from '../../columns/arena.ts';
import type { Segment } from '../../columns/column.ts';
import { Tie } from '../../columns/ordered-rows.ts';
import type { Scope } from '../../columns/scope.ts';
import { PAIR_BYTES } from '../../columns/tied-runs.ts';
import type { SortKey } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Work } from '../../scheduling/task.ts';
import type { DataType } from '../../types/data-type.ts';
import { mergeRuns } from './merge-runs.ts';
import { partitionRows } from './partition.ts';
import { sortedRuns } from './presorted.ts';
import { moveArrays } from './slots.ts';
import { SORT_BUCKETS } from './sort-pairs.ts';
import { type Direction, type Words, writeWords } from './words.ts';

export function ascending(type: DataType): Direction {
  return { type, descending: false, nullsFirst: false };
}

export function directionOf({ formula, descending, nullsFirst }: SortKey): Direction {
  return { type: formula.type, descending, nullsFirst };
}

export interface OrderOptions {
  /** Asks for `ties`, where so many of the keys form groups. */
  readonly groupKeys?: number;
  /** `ties` must also tell which rows of a group have the same keys. */
  readonly findsPeers?: boolean;
  /** Only so many first places are wanted. */
  readonly limit?: number;
  /** The caller can move its columns to `slots`, where they are faster to read in order. */
  readonly usesSlots?: boolean;
}

export interface RowOrder {
  /** Row numbers, in the arena; or slots, if there are `slots`. */
  readonly order: Int32Array;
  /** With `usesSlots`, each row's slot, if rows were dealt into buckets. */
  readonly slots?: Int32Array;
  /** The rows were in order as they came. */
  readonly inOrder: boolean;
  /** With `groupKeys`, a byte for each place with its `Tie`. */
  readonly ties: Address;
}

/** Roughly the nanoseconds that sorting takes for a row and a word. */
const SORT_COST = 5;

/** The stable order of a segment's rows by its first columns. It has rows. */
export function* orderRows(
  segment: Segment,
  directions: readonly Direction[],
  options: OrderOptions,
  execution: Execution,
  scope: Scope,
): Work<RowOrder> {
  const working = scope.child();
  const words = yield* writeWords(segment, directions, options.groupKeys ?? 0, execution, working);
  return yield* orderWords(words, working, options, execution, scope);
}

/** The same for words that were written in `working`, which it releases. */
export function* orderWords(
  words: Words,
  working: Scope,
  options: OrderOptions,
  execution: Execution,
  scope: Scope,
): Work<RowOrder> {
  const { rows } = words;
  const ties = options.groupKeys === undefined ? 0 : scope.allocate(rows);
  const runs = yield* sortedRuns(words, 0, working);
  const { order, slots } = runs
    ? { order: yield* mergeRuns(words, runs.breaks, ties, scope), slots: undefined }
    : yield* radixSort(words, working, options, ties, execution, scope);
  if (ties) scope.arena.view(Uint8Array, ties, 1).fill(Tie.none);
  working.release();
  return { order: order.subarray(0, options.limit), slots, inOrder: runs?.breaks.length === 0, ties };
}

/** It frees each word once it is spent, since the pairs take twice as much. */
function* radixSort(
  words: Words,
  working: Scope,
  { findsPeers = false, limit = Infinity, usesSlots = false }: OrderOptions,
  ties: Address,
  execution: Execution,
  scope: Scope,
): Work<Pick<RowOrder, 'order' | 'slots'>> {
  const { rows, grouping } = words;
  const { bucketRows, slotsFromRows } = execution.runtime.tuning;
  const arrays = words.arrays.slice(0, yield* depthToSort(words, findsPeers, working));
  for (const array of words.arrays.slice(arrays.length)) working.free(array);

  const [pairs, dealt] = [working.allocate(rows * PAIR_BYTES), rows > bucketRows];
  const hasSlots = dealt && Math.min(rows, limit) >= slotsFromRows && (usesSlots || arrays.length > 1);
  const slots = hasSlots ? (usesSlots ? scope : working).array(Int32Array, rows) : undefined;
  const listsSlots = hasSlots && usesSlots;
  let bounds = [0, rows];
  if (dealt) {
    // Borrowed bits would hide where the first word alone ends a group.
    const borrows = arrays.length > 1 && grouping !== 1;
    const targets = { pairs, slots: slots?.byteOffset ?? 0, listsSlots };
    bounds = yield* partitionRows({ ...words, arrays }, targets, borrows, execution, working);
    let spent = arrays[0];
    for (let word = 1; slots && word < arrays.length; word++) {
      yield* moveArrays([{ from: arrays[word], to: spent, lane: 'i32' }], slots, 'toSlots', working);
      [arrays[word], spent] = [spent, arrays[word]];
    }
    working.free(spent);
  }

  const order = scope.array(Int32Array, rows);
  const units = bounds.findIndex((bound) => bound >= Math.min(limit, rows));
  const input = {
    arrays,
    grouping,
    depth: words.arrays.length,
    bounds,
    pairs,
    dealt,
    renumbers: hasSlots && !usesSlots,
    order: order.byteOffset,
    ties,
  };
  yield* perform({ task: SORT_BUCKETS, input, units, cost: bounds[units] * arrays.length * SORT_COST, scope: working });
  return { order, slots: listsSlots ? slots : undefined };
}

/** A stable sort can leave out the last words if the rows are in order by those, as they often are by time. */
function* depthToSort(words: Words, findsPeers: boolean, scope: Scope): Work<number> {
  for (let depth = Math.max(1, words.grouping); depth < words.arrays.length; depth++) {
    const sorted = yield* sortedRuns(words, depth, scope, 1);
    if (sorted) return findsPeers && sorted.hasTies ? words.arrays.length : depth;
  }
  return words.arrays.length;
}
