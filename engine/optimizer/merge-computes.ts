import type { ColumnId, ColumnRef } from '../plan/expression.ts';
import type { AggregateNode, ComputeNode, PlanNode } from '../plan/node.ts';
import { mapInputs } from '../plan/tree.ts';

/** Joins compute nodes that follow each other, and drops one that only names the results of an aggregate. */
export function mergeComputes(root: PlanNode): PlanNode {
  const node = mapInputs(root, mergeComputes);
  if (node.kind !== 'compute') return node;
  const { input } = node;
  if (input.kind === 'compute')
    return { ...node, input: input.input, definitions: [...input.definitions, ...node.definitions] };
  return (input.kind === 'aggregate' && namedDirectly(input, node)) || node;
}

/** The aggregate with the names that `naming` gives its results, if that is all it does. */
function namedDirectly(aggregate: AggregateNode, naming: ComputeNode): AggregateNode | undefined {
  const unnamed = new Set(aggregate.aggregates.map(({ column }) => column.id));
  for (const { id } of naming.output) unnamed.delete(id);
  const names = new Map<ColumnId, ColumnRef>();
  for (const { column, formula } of naming.definitions) {
    if (formula.kind !== 'column' || !unnamed.delete(formula.id)) return undefined;
    names.set(formula.id, column);
  }
  const aggregates = aggregate.aggregates.map(({ column, formula }) => ({
    column: names.get(column.id) ?? column,
    formula,
  }));
  return { ...aggregate, aggregates, output: naming.output };
}
