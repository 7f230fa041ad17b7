import { hasOrder } from '../cluster/order.ts';
import { expectedRowsOf } from '../columns/table-source.ts';
import type { Shape } from '../frontends/query.ts';
import type { ColumnRef } from '../plan/expression.ts';
import type { PlanNode } from '../plan/node.ts';
import { inputsOf } from '../plan/tree.ts';
import type { Relation } from './relation.ts';

/** A relation's fields, and estimates that take no data to make. */
export function shapeOf(relation: Relation | undefined): Shape {
  if (!relation) return { fields: [], rows: 0, distinct: () => undefined };
  const { node, columns } = relation;
  return {
    fields: Array.from(columns, ([name, { type }]) => ({ name, type })),
    rows: rowsOf(node),
    isUnordered: !hasOrder(node),
    distinct: (field) => spanOf(node, node.output[field]),
  };
}

function rowsOf(node: PlanNode): number {
  if (node.kind === 'scan') return expectedRowsOf(node.table);
  if (node.kind === 'values') return node.rows;
  const inputs = inputsOf(node).map(rowsOf);
  if (node.kind === 'union') return inputs.reduce((sum, rows) => sum + rows, 0);
  if (node.kind === 'unpivot') return inputs[0] * node.copies.length;
  if (node.kind === 'aggregate' && node.keys.length === 0) return 1;
  return Math.min(Math.max(...inputs), node.kind === 'limit' ? node.count : Infinity);
}

/** How many whole numbers lie between a stored column's least and greatest value. */
function spanOf(node: PlanNode, column: ColumnRef): number | undefined {
  if ('input' in node) return spanOf(node.input, column);
  const position = node.output.findIndex(({ id }) => id === column.id);
  if (node.kind !== 'scan' || position < 0) return undefined;
  let [low, high] = [Infinity, -Infinity];
  for (const segment of node.table.segments) {
    const encoding = segment.encoding(node.indexes[position]);
    if (encoding?.form !== 'whole') return undefined;
    [low, high] = [Math.min(low, Number(encoding.low)), Math.max(high, Number(encoding.high))];
  }
  return Math.max(1, high - low + 1);
}
