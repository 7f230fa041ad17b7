import { columnsOf, type Segment } from '../../columns/column.ts';
import { gatherValues } from '../../kernels/arrays.ts';
import type { JoinNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { itemTask, performEach, type TaskContext, type Work } from '../../scheduling/task.ts';
import { gather } from '../gathering/gather.ts';
import { ascending, orderRows } from '../sort/order-rows.ts';
import { dealKeys } from './dealt-keys.ts';
import { chunkOf, type HashedKeys, hashedSize, hashKeys, writePlaces } from './hashed-keys.ts';
import { type KeyRows, rowsByNumber, rowsInRuns, type Wanted } from './key-rows.ts';
import { inChunks, type KeySet, keySetOf, numberKeys } from './key-set.ts';
import { type KeyArrays, type KeyCoding, type KeyColumns, writeKeys } from './keys.ts';
import { keepsRight } from './pairs.ts';
import { mostPlaces } from './sieves.ts';

/** The right side's rows by key. Its keys are numbered from 1, and 0 stands for one that it lacks. */
export interface RowIndex extends KeyRows {
  readonly keys: KeySet | HashedKeys;
}

interface Indexing {
  readonly keys: KeyArrays;
  /** The places of its set. */
  readonly size: number;
  /** Hashed keys by region, if they were dealt. */
  readonly dealt: KeyArrays | undefined;
  readonly wanted: Wanted;
  /** The order that each key's rows are to have, if it is not their own. */
  readonly order: Int32Array | undefined;
}

export const INDEX_ROWS = itemTask<Indexing, RowIndex>('indexRows', (item, context) =>
  (item.keys.words.length > 0 ? indexHashed : indexDirect)(item, context),
);

function indexDirect({ keys, size, wanted, order }: Indexing, context: TaskContext): RowIndex {
  const set = keySetOf([keys], size, false, context);
  if (wanted === 'presence' || (wanted === 'rows' && set.ordered && set.count === keys.rows)) return { keys: set };
  const numbers = context.scratch.array(Int32Array, keys.rows);
  const [{ cells }, { data, lane, low }] = [set, keys];
  inChunks(keys.rows, (first, to) => {
    const chunk = numbers.subarray(first).byteOffset;
    numberKeys(context.arena, lane)({ cells, size, low, data, first, count: to - first, numbers: chunk, absent: 0 });
  });
  if (set.ordered && (!order || set.count === 1))
    return { keys: set, ...rowsInRuns(numbers, set.count, order, context) };
  return { keys: set, ...rowsByNumber(numbers, set.count, wanted, order, context) };
}

function indexHashed({ keys, size, dealt, wanted, order }: Indexing, context: TaskContext): RowIndex {
  const { arena } = context;
  if (!dealt) inChunks(keys.rows, (from, to) => writePlaces(chunkOf(keys, from, to), size, context));
  const hashed = hashKeys(dealt ?? keys, size, context);
  if (wanted === 'presence') return { keys: hashed };
  const numbers = arena.view(Int32Array, keys.data, keys.rows);
  if (dealt) {
    inChunks(keys.rows, (from, to) => {
      const chunk = numbers.subarray(from).byteOffset;
      gatherValues(arena, 'i32')({ from: dealt.data, rows: chunk, count: to - from, to: chunk });
    });
  }
  return { keys: hashed, ...rowsByNumber(numbers, hashed.count, wanted, order, context) };
}

/** Roughly the nanoseconds that indexing takes for a row. */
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
  const size = coding.directSize ?? hashedSize(table.rows, mostPlaces(table.rows, 0, execution));
  const dealt = coding.directSize === undefined ? yield* dealKeys(arrays, size, table.rows, working) : undefined;
  const item = { keys: arrays[0], size, dealt, wanted, order: sorted?.order };
  const cost = table.rows * INDEX_COST;
  const [index] = yield* performEach(INDEX_ROWS, [item], { cost, scope });
  working.release();

  const { starts, rows } = index;
  const isWorthMoving = table.rows > CACHED_ROWS && testedRows >= table.rows * PROBES_PER_ROW;
  if (!rows || starts || !isWorthMoving || keepsRight(how)) return { table, keyColumns, index, coding };
  const inOrder = rows.subarray(1, 1 + index.keys.count);
  return { table: yield* gather(table, inOrder, scope), keyColumns, index: { keys: index.keys }, coding };
}
