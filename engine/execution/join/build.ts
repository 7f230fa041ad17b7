import type { Address } from '../../columns/arena.ts';
import { isAlwaysCoded } from '../../columns/codec.ts';
import { columnsOf, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { gatherValues } from '../../kernels/arrays.ts';
import type { JoinNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { itemTask, perform, performEach, type Task, type Work } from '../../scheduling/task.ts';
import { gather } from '../gathering/gather.ts';
import { ascending, orderRows } from '../sort/order-rows.ts';
import { keepUsedEntries } from '../unify.ts';
import { dealKeys } from './dealt-keys.ts';
import { chunkOf, type HashedKeys, hashedSize, hashKeys, writePlaces } from './hashed-keys.ts';
import { type KeyRows, placeRows, roomForRows, rowRanges, type Wanted } from './key-rows.ts';
import { CHUNK_ROWS, inChunks, type KeySet, keySetOf, numberKeys } from './key-set.ts';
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
}

/** Hashed keys leave their numbers in their `data`, or in that of those dealt. */
export const INDEX_KEYS = itemTask<Indexing, RowIndex['keys']>('indexKeys', ({ keys, size, dealt }, context) => {
  if (keys.words.length === 0) return keySetOf([keys], size, false, context);
  if (!dealt) inChunks(keys.rows, (from, to) => writePlaces(chunkOf(keys, from, to), size, context));
  return hashKeys(dealt ?? keys, size, context);
});

interface Numbering extends Omit<Indexing, 'size'> {
  readonly indexed: RowIndex['keys'];
  readonly numbers: Address;
  /** Takes each row at its number, if it is not 0. */
  readonly rows: Address;
}

export const NUMBER_ROWS: Task<Numbering, void> = {
  name: 'numberRows',
  run({ keys: { data, lane, low, rows: length }, dealt, indexed, numbers, rows }, { arena, units }) {
    for (const unit of units()) {
      const [first, count] = [unit * CHUNK_ROWS, Math.min(CHUNK_ROWS, length - unit * CHUNK_ROWS)];
      const own = numbers + first * Int32Array.BYTES_PER_ELEMENT;
      if (dealt) gatherValues(arena, 'i32')({ from: dealt.data, rows: own, count, to: own });
      else if ('cells' in indexed) {
        const { cells, size } = indexed;
        numberKeys(arena, lane)({ cells, size, low, data, first, count, numbers: own, absent: 0 });
      }
      if (rows) placeRows(arena)({ numbers, rows, from: first, to: first + count });
    }
  },
};

/** Roughly the nanoseconds that each pass of indexing takes for a row. */
const INDEX_COST = 2;

/** The rows of each key, in `order` if there is one. They last as long as the query. */
function* rowsOfKeys(
  { keys, dealt, indexed }: Omit<Numbering, 'numbers' | 'rows'>,
  wanted: Wanted,
  order: Int32Array | undefined,
  execution: Execution,
  working: Scope,
): Work<KeyRows> {
  const { scope } = execution;
  const [isDirect, isOrdered] = ['cells' in indexed, 'cells' in indexed && indexed.ordered];
  const isOneEach = wanted === 'rows' && indexed.count === keys.rows;
  if (wanted === 'presence' || (isOneEach && isOrdered)) return {};
  const numbers = isDirect ? working.array(Int32Array, keys.rows) : scope.arena.view(Int32Array, keys.data, keys.rows);
  const rows = isOneEach ? roomForRows(keys.rows, scope) : undefined;
  const input = { keys, dealt, indexed, numbers: numbers.byteOffset, rows: rows?.byteOffset ?? 0 };
  const [units, cost] = [Math.ceil(keys.rows / CHUNK_ROWS), keys.rows * INDEX_COST];
  yield* perform({ task: NUMBER_ROWS, input, units, cost, scope: working });
  if (rows) return { rows };
  const ranges = yield* rowRanges({ numbers, keyCount: indexed.count, isOrdered, order }, execution);
  return wanted === 'rows' && ranges.starts[indexed.count + 1] === indexed.count + 1 ? { rows: ranges.rows } : ranges;
}

/** A table with more rows than this is put in the order of its keys' numbers, if it has this many probes for each. */
const CACHED_ROWS = 131_072;
const PROBES_PER_ROW = 2;

/** A key's dictionary with this many more entries than the table has rows is worth thinning. */
const SPARE_ENTRIES = 4096;
const ENTRIES_PER_ROW = 4;

/** The same rows. The left side's entries are sought among those of its keys, so these lose the unused ones. */
function* withThinKeys({ rows, columns }: Segment, { keys }: JoinNode, scope: Scope): Work<Segment> {
  const isSparse = (n: number): boolean => (columns[n].dictionary?.size ?? 0) > rows * ENTRIES_PER_ROW + SPARE_ENTRIES;
  const sparse = keys.flatMap(({ left }, n) => (isAlwaysCoded(left.type) && isSparse(n) ? n : []));
  const thinned = yield* keepUsedEntries(
    sparse.map((n) => ({ column: columns[n], rows })),
    scope,
  );
  return { rows, columns: columns.map((column, n) => thinned[sparse.indexOf(n)] ?? column) };
}

/** A join's right side, ready for its left. Both sides' columns start with their keys. */
export interface Indexed {
  readonly table: Segment;
  readonly keyColumns: KeyColumns;
  readonly index: RowIndex;
  readonly coding: KeyCoding;
}

/** Indexes the right side, which has rows. For an as-of join, each key's rows are in order of their value. */
export function* indexRight(given: Segment, node: JoinNode, execution: Execution): Work<Indexed> {
  const { how, keys, nearest, condition } = node;
  const { scope } = execution;
  const table = yield* withThinKeys(given, node, scope);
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
  const item = { keys: arrays[0], size, dealt };
  const [indexed] = yield* performEach(INDEX_KEYS, [item], { cost: table.rows * INDEX_COST, scope });
  const index = {
    keys: indexed,
    ...(yield* rowsOfKeys({ ...item, indexed }, wanted, sorted?.order, execution, working)),
  };
  working.release();

  const { starts, rows } = index;
  const isWorthMoving = table.rows > CACHED_ROWS && testedRows >= table.rows * PROBES_PER_ROW;
  if (!rows || starts || !isWorthMoving || keepsRight(how)) return { table, keyColumns, index, coding };
  const inOrder = rows.subarray(1, 1 + index.keys.count);
  return { table: yield* gather(table, inOrder, scope), keyColumns, index: { keys: index.keys }, coding };
}
