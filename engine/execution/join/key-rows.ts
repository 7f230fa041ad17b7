import { moveBytes, zero } from '../../columns/copy.ts';
import { forRange } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import type { TaskContext } from '../../scheduling/task.ts';
import { inChunks } from './key-set.ts';

/**
 * The rows with key number `n` are `rows` from `starts[n]` up to `starts[n + 1]`. Without `starts`, no key has two, and
 * its row is `rows[n]`; without `rows` too, it is `n - 1`. `rows[0]` is -1. The arrays lie in the arena.
 */
export interface KeyRows {
  readonly starts?: Int32Array;
  readonly rows?: Int32Array;
}

/** What a join asks of a key: only whether it is there, its rows in the cheapest form, or always their range. */
export type Wanted = 'presence' | 'rows' | 'ranges';

const RANGE = { from: 'i32', to: 'i32' } as const;

const placeRows = routine({
  name: 'place rows',
  params: { numbers: 'i32', rows: 'i32', ...RANGE },
  write({ numbers, rows, from, to }) {
    forRange(from, to, 1, (row) => arrayAt('i32', rows).set(arrayAt('i32', numbers).get(row), row));
  },
});

/** Lists the rows in their own order. The last with each number says where the next number starts. */
const endRuns = routine({
  name: 'end runs',
  params: { numbers: 'i32', starts: 'i32', rows: 'i32', ...RANGE },
  write({ numbers, starts, rows, from, to }) {
    forRange(from, to, 1, (row) => {
      arrayAt('i32', starts).set(arrayAt('i32', numbers).get(row), row.plus(2), 1);
      arrayAt('i32', rows).set(row, row, 1);
    });
  },
});

const countKeys = routine({
  name: 'count keys',
  params: { numbers: 'i32', counts: 'i32', ...RANGE },
  write({ numbers, counts, from, to }) {
    forRange(from, to, 1, (row) => {
      const count = arrayAt('i32', arrayAt('i32', counts).addressOf(arrayAt('i32', numbers).get(row)));
      count.set(0, count.get().plus(1));
    });
  },
});

/** Replaces each count by `sum` and those before it, and gives the total. */
const sumCounts = routine({
  name: 'sum counts',
  params: { counts: 'i32', sum: 'i32', ...RANGE },
  result: 'i32',
  write({ counts, sum, from, to }) {
    forRange(from, to, 1, (key) => {
      const count = arrayAt('i32', counts).get(key);
      arrayAt('i32', counts).set(key, sum);
      sum.advance(count);
    });
    return sum;
  },
});

/** Puts each row at its key's next place. */
const dealRows = routine({
  name: 'deal join rows',
  params: { numbers: 'i32', order: 'i32', places: 'i32', rows: 'i32', ...RANGE },
  variants: combinations([false, true]),
  write({ numbers, order, places, rows, from, to }, ordered) {
    forRange(from, to, 1, (at, { next }) => {
      const row = ordered ? arrayAt('i32', order).get(at) : at;
      const number = arrayAt('i32', numbers).get(row);
      next(number.isZero());
      const place = arrayAt('i32', places).get(number);
      arrayAt('i32', rows).set(place, row);
      arrayAt('i32', places).set(number, place.plus(1));
    });
  },
});

/** For numbers that never fall, whose rows need no dealing. */
export function rowsInRuns(
  { byteOffset: numbers, length }: Int32Array,
  keyCount: number,
  order: Int32Array | undefined,
  { arena, scope }: TaskContext,
): KeyRows {
  const [starts, rows] = [keyCount + 2, length + 1].map((size) => scope.array(Int32Array, size));
  starts.set([1, 1]);
  rows[0] = -1;
  inChunks(length, (from, to) =>
    endRuns(arena)({ numbers, starts: starts.byteOffset, rows: rows.byteOffset, from, to }),
  );
  if (order) moveBytes(arena)({ to: rows.subarray(1).byteOffset, from: order.byteOffset, count: order.byteLength });
  return { starts, rows };
}

/** Lists each key's rows in their own order, or in `order`. A row whose number is 0 is left out. */
export function rowsByNumber(
  { byteOffset: numbers, length }: Int32Array,
  keyCount: number,
  wanted: Wanted,
  order: Int32Array | undefined,
  { arena, scope }: TaskContext,
): KeyRows {
  const rows = scope.array(Int32Array, length + 1);
  rows[0] = -1;
  if (wanted === 'rows' && keyCount === length) {
    inChunks(length, (from, to) => placeRows(arena)({ numbers, rows: rows.byteOffset, from, to }));
    return { rows };
  }
  // Key `n` is counted and dealt at `starts[n + 1]`, which leaves there the start of the next.
  const starts = zero(arena, scope.array(Int32Array, keyCount + 2));
  const counts = starts.subarray(1).byteOffset;
  inChunks(length, (from, to) => countKeys(arena)({ numbers, counts, from, to }));
  starts[1] = 0;
  let sum = 1;
  inChunks(keyCount + 1, (from, to) => {
    sum = sumCounts(arena)({ counts, sum, from, to });
  });
  starts[0] = 1;
  const deal = dealRows(arena, order !== undefined);
  const arrays = { numbers, order: order?.byteOffset ?? 0, places: counts, rows: rows.byteOffset };
  inChunks(length, (from, to) => deal({ ...arrays, from, to }));
  return wanted === 'rows' && sum === keyCount + 1 ? { rows } : { starts, rows };
}
