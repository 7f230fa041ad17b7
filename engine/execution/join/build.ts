import { columnsOf, type Segment } from '../../columns/column.ts';
import type { JoinNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { itemTask, performEach, type Work } from '../../scheduling/task.ts';
import { gather } from '../gather.ts';
import { ascending, orderRows } from '../sort/order-rows.ts';
import { type HashedKeys, hashKeys } from './hashed-keys.ts';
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
  readonly directSize: number | undefined;
  readonly mostPlaces: number;
  readonly wanted: Wanted;
  /** The order that each key's rows are to have, if it is not their own. */
  readonly order: Int32Array | undefined;
}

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
    const isInRuns = set.ordered && (!order || set.count === 1);
    const listed = isInRuns
      ? rowsInRuns(numbers, set.count, order, context)
      : rowsByNumber(numbers, set.count, wanted, order, context);
    return { keys: set, ...listed };
  },
);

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
  return { table: yield* gather(table, inOrder, scope), keyColumns, index: { keys: index.keys }, coding };
}
