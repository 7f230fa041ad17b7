import { type Column, columnsOf, dataOf, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Call } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { INT32 } from '../../types/data-type.ts';
import { aggregate, varyingArguments } from '../aggregate/aggregate.ts';
import { columnOfRows, gather } from '../gathering/gather.ts';
import { relationOver } from '../relation.ts';
import { columnsTyped } from '../scan/layouts.ts';
import { groupsOf, labelRows } from '../sort/groups.ts';
import { orderWords, type RowOrder } from '../sort/order-rows.ts';
import { type Direction, writeWords } from '../sort/words.ts';
import type { WindowCall } from './frames.ts';

/** How a window's rows fall into groups. */
export interface Partitioning {
  /** Its first columns are the keys that `directions` describes. */
  readonly keys: Segment;
  readonly directions: readonly Direction[];
  /** The window's order, if something needed it. If it has slots, the calls' arguments lie in those. */
  readonly sorted: RowOrder | undefined;
  readonly picksInOrder: boolean;
}

/** Aggregates each group of a window, and gives every row its group's results. */
export function* overGroups(
  calls: readonly WindowCall[],
  partitioning: Partitioning,
  execution: Execution,
  scope: Scope,
): Work<readonly Column[]> {
  const { labels, size } = yield* labelsOf(partitioning, execution, scope);
  const formulas = calls.flatMap(({ call }) => varyingArguments(call, execution));
  const [group, ...args] = columnsTyped([INT32, ...formulas.map(({ type }) => type)]);
  const overArgs = calls.map(
    ({ call }): Call => ({ ...call, args: call.args.map((arg) => args[formulas.indexOf(arg)] ?? arg) }),
  );
  const { sorted, picksInOrder } = partitioning;
  let rows: Segment = {
    rows: labels.length,
    columns: [columnOfRows(labels, size - 1), ...calls.flatMap((call) => call.args.columns)],
  };
  if (picksInOrder && sorted && !sorted.inOrder) rows = yield* gather(rows, sorted.order, scope);
  let results = yield* aggregate(relationOver([group, ...args], [rows]), [group], overArgs, execution, scope);
  if (results.rows < size) {
    const present = dataOf(scope.arena, results.columns[0], results.rows);
    const byLabel = scope.array(Int32Array, size).fill(0);
    for (let row = 0; row < present.length; row++) byLabel[Number(present[row])] = row;
    results = yield* gather(results, byLabel, scope);
  }
  return (yield* gather(columnsOf(results, 1), labels, scope)).columns;
}

/** For each row, a number below `size` for its group. Keys of few values are such a number, with no sort. */
function* labelsOf(
  { keys, directions, sorted }: Partitioning,
  execution: Execution,
  scope: Scope,
): Work<{ labels: Int32Array; size: number }> {
  const { rows } = keys;
  if (directions.length === 0) return { labels: scope.array(Int32Array, rows).fill(0), size: 1 };
  let order = sorted;
  if (!order) {
    const working = scope.child();
    const words = yield* writeWords(keys, directions, directions.length, execution, working);
    const [size] = words.sizes;
    if (words.arrays.length === 1 && size <= rows)
      return { labels: scope.arena.view(Int32Array, words.arrays[0], rows), size };
    order = yield* orderWords(words, working, { groupKeys: directions.length }, execution, scope);
  }
  const groups = yield* groupsOf(order, scope);
  return { labels: yield* labelRows(groups, scope), size: groups.starts.length - 1 };
}
