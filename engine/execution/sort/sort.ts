import { type Column, columnsOf, ownersOf, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { SortNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { collectTogether } from '../collect.ts';
import { gather } from '../gathering/gather.ts';
import type { Relation } from '../relation.ts';
import { directionOf, orderRows, type RowOrder } from './order-rows.ts';
import { moved } from './slots.ts';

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
  const kept = columnsOf(segment, firstKept);
  const working = scope.child();
  const sorted =
    segment.rows > 0
      ? yield* orderRows(segment, keys.map(directionOf), { limit, usesSlots: limit === undefined }, execution, working)
      : undefined;
  const isWhole = !sorted || (sorted.inOrder && sorted.order.length === kept.rows);
  const result = isWhole ? kept : yield* inOrder(kept, sorted, working);
  scope.hold(ownersOf([result]));
  working.release();
  return result;
}

function* inOrder(segment: Segment, { order, slots }: RowOrder, scope: Scope): Work<Segment> {
  if (!slots) return yield* gather(segment, order, scope);
  // A column at a time, so that only one is ever held twice.
  const columns: Column[] = [];
  for (const n of segment.columns.keys()) {
    const working = scope.child();
    const inSlots = yield* moved(columnsOf(segment, n, n + 1), slots, 'toSlots', working);
    columns.push(...(yield* moved(inSlots, order, 'fromSlots', scope)).columns);
    working.release();
  }
  return { rows: segment.rows, columns };
}
