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
  const sorted = yield* orderWords(words, options, execution, scope);
  working.release();
  return sorted;
}

/** The same for their words, which it uses up. */
export function* orderWords(words: Words, options: OrderOptions, execution: Execution, scope: Scope): Work<RowOrder> {
  const { rows } = words;
  const order = scope.array(Int32Array, rows);
  const ties = options.groupKeys === undefined ? 0 : scope.allocate(rows);
  const working = scope.child();
  const runs = yield* sortedRuns(words, 0, working);
  let slots: Int32Array | undefined;
  if (runs) yield* mergeRuns(words, runs.breaks, order.byteOffset, ties, working);
  else slots = yield* radixSort(words, options, { order: order.byteOffset, ties }, execution, scope);
  if (ties) scope.arena.view(Uint8Array, ties, 1).fill(Tie.none);
  working.release();
  return { order: order.subarray(0, options.limit), slots, inOrder: runs?.breaks.length === 0, ties };
}

/** Fills the order and its ties. Gives the slots, in `scope`, if the order lists those. */
function* radixSort(
  words: Words,
  { findsPeers = false, limit = Infinity, usesSlots = false }: OrderOptions,
  targets: { order: Address; ties: Address },
  execution: Execution,
  scope: Scope,
): Work<Int32Array | undefined> {
  const { rows, grouping } = words;
  const { bucketRows, slotsFromRows } = execution.runtime.tuning;
  const working = scope.child();
  const arrays = words.arrays.slice(0, yield* depthToSort(words, findsPeers, working));
  const [pairs, dealt] = [working.allocate(rows * PAIR_BYTES), rows > bucketRows];
  const readsSlots = dealt && Math.min(rows, limit) >= slotsFromRows && (usesSlots || arrays.length > 1);
  const slots = readsSlots ? (usesSlots ? scope : working).array(Int32Array, rows) : undefined;
  // Borrowed bits would hide where the first word alone ends a group.
  const borrows = arrays.length > 1 && grouping !== 1;
  const bounds = dealt
    ? yield* partitionRows(words, { pairs, slots: slots?.byteOffset ?? 0 }, borrows, execution, working)
    : [0, rows];
  if (slots) {
    // The pairs have the first word, so each later one moves into the array of the one before.
    for (let word = 1; word < arrays.length; word++) {
      arrays[word] = words.arrays[word - 1];
      yield* moveArrays([{ from: words.arrays[word], to: arrays[word], lane: 'i32' }], slots, 'toSlots', working);
    }
  }

  const units = bounds.findIndex((bound) => bound >= Math.min(limit, rows));
  const input = {
    arrays,
    grouping,
    depth: words.arrays.length,
    bounds,
    pairs,
    dealt,
    readsSlots,
    listsSlots: usesSlots,
    ...targets,
  };
  yield* perform({ task: SORT_BUCKETS, input, units, cost: bounds[units] * arrays.length * SORT_COST, scope: working });
  working.release();
  return usesSlots ? slots : undefined;
}

/** A stable sort can leave out the last words if the rows are in order by those, as they often are by time. */
function* depthToSort(words: Words, findsPeers: boolean, scope: Scope): Work<number> {
  for (let depth = Math.max(1, words.grouping); depth < words.arrays.length; depth++) {
    const sorted = yield* sortedRuns(words, depth, scope, 1);
    if (sorted) return findsPeers && sorted.hasTies ? words.arrays.length : depth;
  }
  return words.arrays.length;
}
