import type { Address } from '../../columns/arena.ts';
import { Tie } from '../../columns/ordered-rows.ts';
import type { Scope } from '../../columns/scope.ts';
import { forEachRun, itemOf, PAIR_BYTES, setWord, TiedRuns } from '../../columns/tied-runs.ts';
import { forEach, forRange } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import type { Task } from '../../scheduling/task.ts';
import { WORD_BYTES, type Words } from './words.ts';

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

const listItems = routine({
  name: 'listItems',
  params: { pairs: 'i32', rows: 'i32', order: 'i32' },
  write({ pairs, rows, order }) {
    forEach(rows, (place) => arrayAt('i32', order).set(place, itemOf(arrayAt('i64', pairs).addressOf(place))));
  },
});

export interface Sorting {
  readonly words: Pick<Words, 'arrays' | 'grouping'>;
  /** So many words are sorted by. The rows are in order by the rest. */
  readonly depth: number;
  /** A row and its first word for each place; or 0 for all rows as they come. */
  readonly pairs: Address;
  readonly order: Address;
  /** Gets each place's `Tie` as far as `depth` shows it, if it is not 0. */
  readonly ties: Address;
}

/** Fills the places from `from` up to `to` in the order. */
export function sortPlaces(sorting: Sorting, from: number, to: number, scratch: Scope): void {
  const { words, depth, ties } = sorting;
  const { arena } = scratch;
  const working = scratch.child();
  const rows = to - from;
  const pairs = sorting.pairs ? sorting.pairs + from * PAIR_BYTES : working.allocate(rows * PAIR_BYTES);
  if (!sorting.pairs) pairUp(arena)({ pairs, first: words.arrays[0], rows });
  if (ties) arena.view(Uint8Array, ties + from, rows).fill(words.grouping > 0 ? Tie.none : Tie.group);

  const runs = new TiedRuns(working, pairs, rows);
  for (let sorted = 1; ; sorted++) {
    runs.sort();
    const isWhole = sorted === words.arrays.length;
    const tie = ties && (isWhole ? Tie.allKeys : sorted === words.grouping ? Tie.group : Tie.none);
    if (sorted < depth || tie) runs.split();
    const { list, count } = runs;
    if (tie) markRuns(arena)({ list, count, pairs, ties: ties + from, tie });
    if (sorted === depth || count === 0) break;
    loadWords(arena)({ list, count, array: words.arrays[sorted] });
  }
  listItems(arena)({ pairs, rows, order: sorting.order + from * WORD_BYTES });
  working.release();
}

/** `bounds` has where each bucket starts, and where the last ends. */
export const SORT_BUCKETS: Task<Sorting & { bounds: readonly number[] }, void> = {
  name: 'sortBuckets',
  run({ bounds, ...sorting }, { scratch, units }) {
    for (const bucket of units()) {
      if (bounds[bucket] < bounds[bucket + 1]) sortPlaces(sorting, bounds[bucket], bounds[bucket + 1], scratch);
    }
  },
};
