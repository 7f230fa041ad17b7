import type { Address } from '../../columns/arena.ts';
import type { Segment } from '../../columns/column.ts';
import { Tie } from '../../columns/ordered-rows.ts';
import type { Scope } from '../../columns/scope.ts';
import { forEach } from '../../kernels/control.ts';
import { type ArenaArray, arrayAt } from '../../kernels/memory.ts';
import { choose, type Scalar, variable } from '../../kernels/scalar.ts';
import { type Key, keyWords, type Ordered, orderedOf } from '../../lowering/key-words.ts';
import type { SortKey } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import type { DataType } from '../../types/data-type.ts';
import { columnsTyped, groupByLayout, lowerGroup, piecesOf } from '../scan/layouts.ts';
import { writeInt32s } from '../write.ts';

/** How one column of a segment sorts. */
export interface Direction extends Pick<SortKey, 'descending' | 'nullsFirst'> {
  readonly type: DataType;
}

/** The keys of some rows, as `keyWords` makes them. */
export interface Words {
  readonly rows: number;
  /** For each word, its int32s. */
  readonly arrays: readonly Address[];
  /** The same addresses in the arena, for routines. */
  readonly table: Address;
  /** For each word, what it is below. */
  readonly sizes: readonly number[];
  /** How many of the words belong to the keys that form groups. */
  readonly grouping: number;
}

export const WORD_BYTES = 4;

/** The words of a segment's first columns, of which `groupKeys` get words of their own. It has rows. */
export function* writeWords(
  segment: Segment,
  directions: readonly Direction[],
  groupKeys: number,
  execution: Execution,
  scope: Scope,
): Work<Words> {
  if (directions.length === 0) return { rows: segment.rows, arrays: [], table: 0, sizes: [], grouping: 0 };
  const inputs = columnsTyped(directions.map(({ type }) => type));
  const [group] = groupByLayout(piecesOf(inputs, [{ ...segment, columns: segment.columns.slice(0, inputs.length) }]));
  const { builder, formulas } = lowerGroup(group, execution, scope);
  const keys = directions.map(
    (direction, n): Key => ({ ...direction, value: orderedOf(formulas, formulas.lower(inputs[n])) as Ordered }),
  );
  const grouping = keyWords(builder.graph, keys.slice(0, groupKeys));
  const words = [...grouping, ...keyWords(builder.graph, keys.slice(groupKeys))];
  const [written] = yield* writeInt32s(
    builder,
    words.map(({ node }) => node),
    group.pieces,
    scope,
  );
  const arrays = written.map((array) => array.byteOffset);
  const sizes = words.map(({ size }) => size ?? 2 ** 32);
  return { rows: segment.rows, arrays, table: tableOf(arrays, scope), sizes, grouping: grouping.length };
}

export function tableOf(arrays: readonly Address[], scope: Scope): Address {
  const table = scope.array(Uint32Array, arrays.length);
  table.set(arrays);
  return table.byteOffset;
}

/** In a routine, one of the arrays that a table lists. */
export function arrayIn(table: Scalar, word: Scalar | number): ArenaArray {
  return arrayAt('i32', arrayAt('i32', table).get(word));
}

/** In a routine, how many of the first `depth` words two rows share, and whether `a` sorts after `b`. */
export function compareRows(
  table: Scalar,
  depth: Scalar,
  a: Scalar,
  b: Scalar,
  tableOfB: Scalar = table,
): { shared: Scalar; isAfter: Scalar } {
  const [shared, isAfter] = [variable(0), variable(0)];
  forEach(depth, (word, { leave }) => {
    const [ofA, ofB] = [arrayIn(table, word).get(a), arrayIn(tableOfB, word).get(b)];
    isAfter.set(ofA.above(ofB, 'unsigned'));
    leave(ofA.differs(ofB));
    shared.advance();
  });
  return { shared, isAfter };
}

/** In a routine, the `Tie` of rows that share so many of their `depth` words. */
export function tieOf(shared: Scalar, grouping: Scalar, depth: Scalar): Scalar {
  return choose(shared.equals(depth), Tie.allKeys, shared.atLeast(grouping));
}
