import { columnsOf, type Segment } from '../../columns/column.ts';
import { moveBytes } from '../../columns/copy.ts';
import { forRange } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { variable } from '../../kernels/scalar.ts';
import type { JoinNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { itemTask, performEach, type TaskContext, type Work } from '../../scheduling/task.ts';
import { gather } from '../gather.ts';
import { ascending, orderRows } from '../sort/order-rows.ts';
import { type HashedKeys, hashKeys } from './hashed-keys.ts';
import { inChunks, type KeySet, keySetOf, numberKeys } from './key-set.ts';
import { type KeyArrays, type KeyCoding, type KeyColumns, writeKeys } from './keys.ts';
import { keepsRight } from './pairs.ts';
import { mostPlaces } from './sieves.ts';

/**
 * The right side's rows by key. Its keys are numbered from 1, and 0 stands for one that it lacks.
 * The arrays lie in the arena.
 */
export interface RowIndex {
  readonly keys: KeySet | HashedKeys;
  /**
   * The rows with key number `n` are `rows` from `starts[n]` up to `starts[n + 1]`. Without `starts`, no key has two, and
   * its row is `rows[n]`; without `rows` too, it is `n - 1`. `rows[0]` is -1.
   */
  readonly starts?: Int32Array;
  readonly rows?: Int32Array;
}

/** What a join asks of a key: only whether it is there, its rows in the cheapest form, or always their range. */
type Wanted = 'presence' | 'rows' | 'ranges';

interface Indexing {
  readonly keys: KeyArrays;
  readonly directSize: number | undefined;
  readonly mostPlaces: number;
  readonly wanted: Wanted;
  /** The order that each key's rows are to have, if it is not their own. */
  readonly order: Int32Array | undefined;
}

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
      const place = variable(arrayAt('i32', places).get(number));
      arrayAt('i32', rows).set(place, row);
      arrayAt('i32', places).set(number, place.plus(1));
    });
  },
});

export const INDEX_ROWS = itemTask<Indexing, RowIndex>(
  'indexRows',
  ({ keys, directSize, mostPlaces, wanted, order }, context) => {
    const { arena, scratch } = context;
    if (directSize === undefined) {
      const hashed = hashKeys(keys, mostPlaces, context);
      const numbers = arena.view(Int32Array, keys.data, keys.rows);
      return {
        keys: hashed,
        ...(wanted !== 'presence' && rowsByNumber(numbers, hashed.count, wanted, order, context)),
      };
    }
    const set = keySetOf([keys], directSize, false, context);
    if (wanted === 'presence' || (wanted === 'rows' && set.ordered && set.count === keys.rows)) return { keys: set };
    const numbers = scratch.array(Int32Array, keys.rows);
    const { cells, size } = set;
    const { data, lane, low } = keys;
    inChunks(keys.rows, (first, to) => {
      const chunk = numbers.subarray(first).byteOffset;
      numberKeys(arena, lane)({ cells, size, low, data, first, count: to - first, numbers: chunk, absent: 0 });
    });
    if (set.ordered && (!order || set.count === 1))
      return { keys: set, ...rowsInRuns(numbers, set.count, order, context) };
    return { keys: set, ...rowsByNumber(numbers, set.count, wanted, order, context) };
  },
);

/** For numbers that never fall, whose rows need no dealing. */
function rowsInRuns(
  { byteOffset: numbers, length }: Int32Array,
  keyCount: number,
  order: Int32Array | undefined,
  { arena, scope }: TaskContext,
): Pick<RowIndex, 'starts' | 'rows'> {
  const [starts, rows] = [keyCount + 2, length + 1].map((size) => scope.array(Int32Array, size));
  starts.set([1, 1]);
  rows[0] = -1;
  inChunks(length, (from, to) =>
    endRuns(arena)({ numbers, starts: starts.byteOffset, rows: rows.byteOffset, from, to }),
  );
  if (order) moveBytes(arena)({ to: rows.subarray(1).byteOffset, from: order.byteOffset, count: order.byteLength });
  return { starts, rows };
}

function rowsByNumber(
  { byteOffset: numbers, length }: Int32Array,
  keyCount: number,
  wanted: Wanted,
  order: Int32Array | undefined,
  { arena, scope }: TaskContext,
): Pick<RowIndex, 'starts' | 'rows'> {
  const rows = scope.array(Int32Array, length + 1);
  rows[0] = -1;
  if (wanted === 'rows' && keyCount === length) {
    inChunks(length, (from, to) => placeRows(arena)({ numbers, rows: rows.byteOffset, from, to }));
    return { rows };
  }
  // Key `n` is counted and dealt at `starts[n + 1]`, which leaves there the start of the next.
  const starts = scope.array(Int32Array, keyCount + 2).fill(0);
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

/** Roughly the nanoseconds that indexing takes for a row. One thread does it all, so only the caller's time is saved. */
const INDEX_COST = 3;

/** A table with more rows than this is put in the order of its keys' numbers, if it has this many probes for each. */
const CACHED_ROWS = 131_072;
const PROBES_PER_ROW = 2;

/** A join's right side, ready for its left. Both sides' columns start with their keys. */
export interface Indexed {
  readonly table: Segment;
  readonly keyColumns: KeyColumns;
  readonly index: RowIndex;
  readonly coding: KeyCoding;
}

/** Indexes the right side, which has rows. For an as-of join, each key's rows are in order of their value. */
export function* indexRight(table: Segment, node: JoinNode, execution: Execution): Work<Indexed> {
  const { how, keys, nearest, condition } = node;
  const { scope } = execution;
  const working = scope.child();
  const types = [...keys, ...(nearest ? [nearest] : [])].map((key) => key.left.type);
  const [keyColumns, testedRows] = [{ types, keyCount: keys.length }, node.sifting?.leftRows ?? 0];
  const { arrays, coding } = yield* writeKeys([table], keyColumns, { testedRows }, execution, working);
  const sorted =
    nearest &&
    (yield* orderRows(columnsOf(table, keys.length), [ascending(nearest.left.type)], {}, execution, working));
  const wanted: Wanted = condition || nearest ? 'ranges' : how === 'semi' || how === 'anti' ? 'presence' : 'rows';
  const item = {
    keys: arrays[0],
    directSize: coding.directSize,
    mostPlaces: mostPlaces(table.rows, 0, execution),
    wanted,
    order: sorted?.order,
  };
  const cost = table.rows * INDEX_COST;
  const [index] = yield* performEach(INDEX_ROWS, [item], { cost, scope });
  working.release();

  const { starts, rows } = index;
  const isWorthMoving = table.rows > CACHED_ROWS && testedRows >= table.rows * PROBES_PER_ROW;
  if (!rows || starts || !isWorthMoving || keepsRight(how)) return { table, keyColumns, index, coding };
  const inOrder = rows.subarray(1, 1 + index.keys.count);
  return { table: yield* gather(table, inOrder, execution, scope), keyColumns, index: { keys: index.keys }, coding };
}
