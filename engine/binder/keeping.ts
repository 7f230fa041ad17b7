import { checkLimit } from '../limits.ts';
import { isRegistered } from '../optimizer/formulas.ts';
import { nodesOf } from '../plan/expression.ts';
import type { AggregateNode, PlanNode } from '../plan/node.ts';
import { depthOf, formulasOf, inputsOf, mapInputs, withOutput } from '../plan/tree.ts';
import type { Binding } from './binding.ts';
import type { Relation } from './relation.ts';

// What a saved view keeps between reads. Keeping changes the time that a read takes, and never its rows.

/** Steps after which a table's new rows still come after its old ones, and leave those as they were. */
const ROW_BY_ROW: ReadonlySet<PlanNode['kind']> = new Set(['filter', 'compute', 'number', 'union']);

/** Marks the columns that a `select` or `update` step computed from `input`. */
export function withKeptColumns(result: Relation, input: Relation): Relation {
  const { node } = result;
  if (node.kind !== 'compute' || !growsAtEnd(node)) return result;
  const given = new Set(input.node.output.map(({ id }) => id));
  const shown = new Set(node.output.map(({ id }) => id));
  const columns = node.definitions
    .filter(({ column, formula }) => formula.kind !== 'column' && shown.has(column.id) && !given.has(column.id))
    .map(({ column }) => column);
  return columns.length > 0 ? { ...result, node: { kind: 'keep', input: node, columns, output: node.output } } : result;
}

/** Marks the aggregate that a step made, if it can be continued with more rows. */
export function withKeptAggregate(result: Relation, binding: Binding): Relation {
  checkLimit('planDepth', depthOf(result.node));
  const { registry } = binding.runtime;
  const canContinue = ({ aggregates }: AggregateNode): boolean =>
    aggregates.every(({ formula }) =>
      ['accumulator', 'distinct', 'moments'].some((way) => way in registry.overloadOf(formula)),
    );
  const callsHost = (node: PlanNode): boolean =>
    [...nodesOf(formulasOf(node))].some((expr) => isRegistered(expr, registry));
  // The aggregate meets each row once anyway, so columns that only it reads are fused into it, and take no memory.
  const fused = (node: PlanNode): PlanNode => {
    if (node.kind === 'keep' && !callsHost(node.input)) return withOutput(fused(node.input), node.output);
    return node.kind === 'compute' ? mapInputs(node, fused) : node;
  };
  const mark = (node: PlanNode): PlanNode => {
    if (node.kind === 'compute') return mapInputs(node, mark);
    return node.kind === 'aggregate' && canContinue(node) ? { ...node, input: fused(node.input), kept: true } : node;
  };
  return { ...result, node: mark(result.node) };
}

/** Whether some table reaches the node row by row. It uses no recursion, since the plan's depth is not checked yet. */
function growsAtEnd(root: PlanNode): boolean {
  const waiting = [root];
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    if ((node.kind === 'scan' && !node.table.remote) || node.kind === 'keep') return true;
    if (ROW_BY_ROW.has(node.kind)) for (const input of inputsOf(node)) waiting.push(input);
  }
  return false;
}
