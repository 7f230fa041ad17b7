import type { Address } from '../../columns/arena.ts';
import type { Segment } from '../../columns/column.ts';
import { sortByWords, type WordReader } from '../../columns/radix-sort.ts';
import type { Scope } from '../../columns/scope.ts';
import { type Key, keyWords, type Ordered, orderedOf } from '../../lowering/key-words.ts';
import type { SortKey } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import type { DataType } from '../../types/data-type.ts';
import { columnsTyped, groupByLayout, lowerGroup, piecesOf } from '../scan/layouts.ts';
import { writeInt32s } from '../write.ts';
import { type Buckets, partitionRows } from './partition.ts';

/** How one column of a segment sorts. */
export interface Direction extends Pick<SortKey, 'descending' | 'nullsFirst'> {
  readonly type: DataType;
}

export function ascending(type: DataType): Direction {
  return { type, descending: false, nullsFirst: false };
}

export function directionOf({ formula, descending, nullsFirst }: SortKey): Direction {
  return { type: formula.type, descending, nullsFirst };
}

/** Arrays of int32s in the arena, one entry a row, as `keyWords` makes them. */
interface KeyWords {
  readonly arrays: readonly Int32Array[];
  /** Every first word is below this. */
  readonly firstSize: number;
  /** How many of the words belong to the keys that form groups. */
  readonly grouping: number;
}

/** The words of a segment's first columns, of which `groupKeys` get words of their own. It has rows. */
function* writeKeyWords(
  segment: Segment,
  directions: readonly Direction[],
  groupKeys: number,
  execution: Execution,
  scope: Scope,
): Work<KeyWords> {
  const inputs = columnsTyped(directions.map(({ type }) => type));
  const [group] = groupByLayout(piecesOf(inputs, [{ ...segment, columns: segment.columns.slice(0, inputs.length) }]));
  const { builder, formulas } = lowerGroup(group, execution, scope);
  const keys = directions.map(
    (direction, n): Key => ({ ...direction, value: orderedOf(formulas, formulas.lower(inputs[n])) as Ordered }),
  );
  const grouping = keyWords(builder.graph, keys.slice(0, groupKeys));
  const words = [...grouping, ...keyWords(builder.graph, keys.slice(groupKeys))];
  const [arrays] = yield* writeInt32s(
    builder,
    words.map(({ node }) => node),
    group.pieces,
    scope,
  );
  return { arrays, firstSize: words[0].size ?? 2 ** 32, grouping: grouping.length };
}

interface SortInput extends Buckets {
  readonly words: KeyWords;
  readonly rows: number;
  readonly order: Address;
  readonly continues: Address;
}

export const SORT_BUCKETS: Task<SortInput, void> = {
  name: 'sortBuckets',
  run({ words, rows, order, continues, bounds, uniform }, { arena, units }) {
    const { arrays } = words;
    for (const bucket of units()) {
      const [start, end] = [bounds[bucket], bounds[bucket + 1]];
      const ties = continues ? arena.view(Uint8Array, continues, rows).subarray(start, end).fill(0) : undefined;
      const items = arena.view(Int32Array, order, rows).subarray(start, end);
      const readWords: WordReader = (depth, _, from, to, into) => {
        if (depth === words.grouping) ties?.fill(1, from + 1, to);
        if (depth < arrays.length) gatherWords(arrays[depth], items, from, to, into);
        return depth < arrays.length;
      };
      sortByWords(items, readWords, uniform[bucket] ? 1 : 0);
    }
  },
};

function gatherWords(array: Int32Array, items: Int32Array, from: number, to: number, into: Int32Array): void {
  for (let at = from; at < to; at++) into[at] = array[items[at]];
}

export interface RowOrder {
  /** Row numbers, in the arena. */
  readonly order: Int32Array;
  /** With group keys: for each place in the order, 1 if its row is in the same group as the one before. */
  readonly continues: Address;
}

/** Roughly the nanoseconds that sorting takes for a row and a word. */
const SORT_COST = 20;

/**
 * The stable order of a segment's rows by its first columns, or the first `limit` places of it. It has rows and keys.
 */
export function* orderRows(
  segment: Segment,
  directions: readonly Direction[],
  { groupKeys = 0, limit = Infinity }: { groupKeys?: number; limit?: number },
  execution: Execution,
  scope: Scope,
): Work<RowOrder> {
  const { rows } = segment;
  const working = scope.child();
  const words = yield* writeKeyWords(segment, directions, groupKeys, execution, working);
  const order = scope.array(Int32Array, rows);
  const continues = groupKeys > 0 ? scope.allocate(rows) : 0;
  const { bounds, uniform } = yield* partitionRows(words, order, execution, working);
  const units = bounds.findIndex((bound) => bound >= Math.min(limit, rows));
  const input = { words, rows, order: order.byteOffset, continues, bounds, uniform };
  yield* perform({ task: SORT_BUCKETS, input, units, cost: bounds[units] * words.arrays.length * SORT_COST, scope });
  working.release();
  return { order: order.subarray(0, Math.min(limit, rows)), continues };
}
