import type { Address } from '../../columns/arena.ts';
import { Tie } from '../../columns/ordered-rows.ts';
import type { Scope } from '../../columns/scope.ts';
import { forEachRun, itemOf, PAIR_BYTES, setWord, TiedRuns, wordOf } from '../../columns/tied-runs.ts';
import { forEach, forRange } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import type { Scalar } from '../../kernels/scalar.ts';
import type { Task } from '../../scheduling/task.ts';

/** Gives each pair its own slot as its item. The row that was there goes to `order`. */
const numberPairs = routine({
  name: 'numberPairs',
  params: { pairs: 'i32', from: 'i32', to: 'i32', order: 'i32' },
  write({ pairs, from, to, order }) {
    forRange(from, to, 1, (slot) => {
      const pair = arrayAt('i64', pairs).addressOf(slot);
      arrayAt('i32', order).set(slot, itemOf(pair));
      arrayAt('i32', pair).set(0, slot);
    });
  },
});

const pairUp = routine({
  name: 'pairUp',
  params: { pairs: 'i32', first: 'i32', rows: 'i32' },
  write({ pairs, first, rows }) {
    forEach(rows, (row) => {
      const pair = arrayAt('i64', pairs).addressOf(row);
      arrayAt('i32', pair).set(0, row);
      setWord(pair, arrayAt('i32', first).get(row));
    });
  },
});

const loadWords = routine({
  name: 'loadWords',
  params: { list: 'i32', count: 'i32', array: 'i32' },
  write({ list, count, array }) {
    forEachRun(list, count, (start, end) =>
      forRange(start, end, PAIR_BYTES, (pair) => setWord(pair, arrayAt('i32', array).get(itemOf(pair)))),
    );
  },
});

const markRuns = routine({
  name: 'markRuns',
  params: { list: 'i32', count: 'i32', pairs: 'i32', ties: 'i32', tie: 'i32' },
  write({ list, count, pairs, ties, tie }) {
    forEachRun(list, count, (start, end) => {
      const [first, last] = [start, end].map((pair) => pair.minus(pairs).over(PAIR_BYTES, 'unsigned'));
      forRange(first.plus(1), last, 1, (place) => arrayAt('u8', ties).set(place, tie));
    });
  },
});

/** With `asRows`, the items are slots, whose rows `numberPairs` left in `order`. */
const listItems = routine({
  name: 'listItems',
  params: { pairs: 'i32', from: 'i32', to: 'i32', order: 'i32' },
  variants: [[false], [true]],
  write({ pairs, from, to, order }, asRows) {
    const [pairAt, listed] = [(place: Scalar) => arrayAt('i64', pairs).addressOf(place), arrayAt('i32', order)];
    if (asRows) forRange(from, to, 1, (place) => setWord(pairAt(place), listed.get(itemOf(pairAt(place)))));
    forRange(from, to, 1, (place) => listed.set(place, (asRows ? wordOf : itemOf)(pairAt(place))));
  },
});

interface Sorting {
  /** The words to sort by. The rows are in order by any that follow. */
  readonly arrays: readonly Address[];
  /** How many words form groups, and how many the keys have in all. */
  readonly grouping: number;
  readonly depth: number;
  /** Where each bucket starts, and where the last ends. */
  readonly bounds: readonly number[];
  /** A pair for each place. Unless rows were dealt, the task writes them. */
  readonly pairs: Address;
  readonly dealt: boolean;
  /** The later words lie in slots, though the pairs and the order list rows. */
  readonly renumbers: boolean;
  readonly order: Address;
  /** Gets each place's `Tie`, as far as the arrays show it, unless it is 0. */
  readonly ties: Address;
}

export const SORT_BUCKETS: Task<Sorting, void> = {
  name: 'sortBuckets',
  run(sorting, { scratch, units }) {
    for (const bucket of units()) {
      const working = scratch.child();
      const [from, to] = sorting.bounds.slice(bucket, bucket + 2);
      if (from < to) sortBucket(sorting, from, to, working);
      working.release();
    }
  },
};

/** The int32s of a few rows, in the order of their words. */
export function orderFew(arrays: readonly Address[], rows: number, scope: Scope): Address {
  const [pairs, order] = [scope.allocate(rows * PAIR_BYTES), scope.array(Int32Array, rows).byteOffset];
  const sorting = { arrays, grouping: 0, depth: arrays.length, pairs, dealt: false, renumbers: false, order, ties: 0 };
  sortBucket(sorting, 0, rows, scope);
  return order;
}

function sortBucket(sorting: Omit<Sorting, 'bounds'>, from: number, to: number, scope: Scope): void {
  const { arrays, grouping, depth, pairs, renumbers, order, ties } = sorting;
  const { arena } = scope;
  if (!sorting.dealt) pairUp(arena)({ pairs, first: arrays[0], rows: to });
  if (renumbers) numberPairs(arena)({ pairs, from, to, order });
  if (ties) arena.view(Uint8Array, ties + from, to - from).fill(grouping > 0 ? Tie.none : Tie.group);

  const runs = new TiedRuns(scope, pairs + from * PAIR_BYTES, to - from);
  for (let sorted = 1; ; sorted++) {
    runs.sort();
    const tie = ties && (sorted === depth ? Tie.allKeys : sorted === grouping ? Tie.group : Tie.none);
    if (sorted < arrays.length || tie) runs.split();
    const { list, count } = runs;
    if (tie) markRuns(arena)({ list, count, pairs, ties, tie });
    if (sorted === arrays.length || count === 0) break;
    loadWords(arena)({ list, count, array: arrays[sorted] });
  }
  listItems(arena, renumbers)({ pairs, from, to, order });
}
