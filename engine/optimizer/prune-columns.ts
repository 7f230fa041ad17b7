import { type ColumnId, type ColumnRef, columnsRead, type Expr } from '../plan/expression.ts';
import type { Definition, PlanNode } from '../plan/node.ts';
import { formulasOf, inputsOf, mapInputs, withOutput } from '../plan/tree.ts';

/**
 * Gives each node only the columns that are read above it, and drops the definitions and nodes that this leaves idle.
 */
export function pruneColumns(node: PlanNode, output: readonly ColumnRef[] = node.output): PlanNode {
  if (node.kind === 'scan' || node.kind === 'values') return withOutput(node, output);
  if (node.kind === 'union') return mapInputs(withOutput(node, output), pruneColumns);

  const needed = new Set(output.map(({ id }) => id));
  const trimmed = withoutIdleWork(node, needed);
  if (!trimmed) return pruneColumns(inputsOf(node)[0], output);
  if (trimmed.kind !== 'compute') addReads(needed, formulasOf(trimmed));
  return mapInputs({ ...trimmed, output }, (input) =>
    pruneColumns(
      input,
      input.output.filter(({ id }) => needed.has(id)),
    ),
  );
}

/** Gives undefined if the node does nothing that is needed. For a compute node, it adds what the rest reads. */
function withoutIdleWork(node: PlanNode, needed: Set<ColumnId>): PlanNode | undefined {
  const isNeeded = ({ column }: Definition): boolean => needed.has(column.id);
  switch (node.kind) {
    case 'compute': {
      const definitions: Definition[] = [];
      for (const definition of node.definitions.toReversed()) {
        if (!isNeeded(definition)) continue;
        definitions.push(definition);
        addReads(needed, [definition.formula]);
      }
      return definitions.length > 0 ? { ...node, definitions: definitions.reverse() } : undefined;
    }
    case 'keep':
      return node.columns.some(({ id }) => needed.has(id)) ? node : undefined;
    case 'number':
      return needed.has(node.position.id) ? node : undefined;
    case 'window': {
      const calls = node.calls.filter(isNeeded);
      return calls.length > 0 ? { ...node, calls } : undefined;
    }
    case 'aggregate':
      return { ...node, aggregates: node.aggregates.filter(isNeeded) };
    case 'fillGaps':
      return { ...node, fill: node.fill.filter(isNeeded) };
    case 'unpivot':
      return { ...node, copies: node.copies.map((definitions) => definitions.filter(isNeeded)) };
    default:
      return node;
  }
}

function addReads(needed: Set<ColumnId>, formulas: readonly Expr[]): void {
  for (const id of columnsRead(formulas)) needed.add(id);
}
