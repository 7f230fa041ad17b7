import { columnsOf, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { SortNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { collectTogether } from '../collect.ts';
import { gather } from '../gather.ts';
import type { Relation } from '../relation.ts';
import { directionOf, orderRows } from './order-rows.ts';

/** The node's output columns in order, held by the execution's scope. */
export function* sort(input: Relation, node: SortNode, execution: Execution): Work<Segment> {
  const formulas = [...node.keys.map((key) => key.formula), ...node.output];
  const working = execution.scope.child();
  const rows = yield* collectTogether(input, formulas, execution, working);
  const sorted = yield* sortSegment(rows, node, node.keys.length, execution, execution.scope);
  working.release();
  return sorted;
}

/** Sorts by the first columns, and gives those from `firstKept` on. */
export function* sortSegment(
  segment: Segment,
  { keys, limit }: SortNode,
  firstKept: number,
  execution: Execution,
  scope: Scope,
): Work<Segment> {
  const working = scope.child();
  const { order } =
    segment.rows > 0
      ? yield* orderRows(segment, keys.map(directionOf), { limit }, execution, working)
      : { order: working.array(Int32Array, 0) };
  const sorted = yield* gather(columnsOf(segment, firstKept), order, execution, scope);
  working.release();
  return sorted;
}
