import { moveBytes, zero } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { addToEach } from '../../kernels/arrays.ts';
import { forRange } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { itemTask, performEach, type Work } from '../../scheduling/task.ts';
import { INT32 } from '../../types/data-type.ts';
import { columnOfRows } from '../gathering/gather.ts';
import { groupsOf } from '../sort/groups.ts';
import { ascending, orderRows } from '../sort/order-rows.ts';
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

export const placeRows = routine({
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

/** The `rows` for so many rows, which are yet to be written. */
export function roomForRows(count: number, scope: Scope): Int32Array {
  const rows = scope.array(Int32Array, count + 1);
  rows[0] = -1;
  return rows;
}

/** The number of each row's key, or 0 for a row that is left out. Each number up to `keyCount` has a row. */
interface Numbered {
  readonly numbers: Int32Array;
  readonly keyCount: number;
  /** The numbers never fall, and none is 0. */
  readonly isOrdered: boolean;
  /** The order that each key's rows are to have, if it is not their own. */
  readonly order: Int32Array | undefined;
}

type Ranges = Required<KeyRows>;

function rowsInRuns({ numbers: { byteOffset: numbers, length }, keyCount, order }: Numbered, scope: Scope): Ranges {
  const { arena } = scope;
  const [starts, rows] = [scope.array(Int32Array, keyCount + 2), roomForRows(length, scope)];
  starts.set([1, 1]);
  inChunks(length, (from, to) =>
    endRuns(arena)({ numbers, starts: starts.byteOffset, rows: rows.byteOffset, from, to }),
  );
  if (order) moveBytes(arena)({ to: rows.subarray(1).byteOffset, from: order.byteOffset, count: order.byteLength });
  return { starts, rows };
}

function rowsByCounting({ numbers: { byteOffset: numbers, length }, keyCount, order }: Numbered, scope: Scope): Ranges {
  const { arena } = scope;
  const rows = roomForRows(length, scope);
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
  return { starts, rows };
}

export const LIST_KEY_ROWS = itemTask<Numbered, Ranges>('listKeyRows', (item, { scope }) =>
  (item.isOrdered && (!item.order || item.keyCount === 1) ? rowsInRuns : rowsByCounting)(item, scope),
);

function* rowsBySorting({ numbers, keyCount }: Numbered, execution: Execution): Work<Ranges> {
  const { scope } = execution;
  const working = scope.child();
  const segment = { rows: numbers.length, columns: [columnOfRows(numbers, keyCount)] };
  const sorted = yield* orderRows(segment, [ascending(INT32)], { groupKeys: 1 }, execution, working);
  const bounds = (yield* groupsOf(sorted, working)).starts.subarray(-keyCount - 1);
  const listed = sorted.order.subarray(bounds[0]);
  const [starts, rows] = [scope.array(Int32Array, keyCount + 2), roomForRows(listed.length, scope)];
  starts[0] = 1;
  const [startsAt, rowsAt] = [starts, rows].map((array) => array.subarray(1).byteOffset);
  addToEach(scope.arena)({ from: bounds.byteOffset, to: startsAt, count: bounds.length, amount: 1 - bounds[0] });
  moveBytes(scope.arena)({ to: rowsAt, from: listed.byteOffset, count: listed.byteLength });
  working.release();
  return { starts, rows };
}

/** Roughly the nanoseconds that counting and dealing take for a row. */
const LISTING_COST = 3;

/** Counting runs on one thread, and misses the cache where keys are many. Then a sort is faster. */
export function* rowRanges(item: Numbered, execution: Execution): Work<Ranges> {
  const { scope, runtime } = execution;
  if (!item.isOrdered && !item.order && item.keyCount >= runtime.tuning.slotsFromRows)
    return yield* rowsBySorting(item, execution);
  return (yield* performEach(LIST_KEY_ROWS, [item], { cost: item.numbers.length * LISTING_COST, scope }))[0];
}
