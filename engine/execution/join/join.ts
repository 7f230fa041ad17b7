import { columnsOf } from '../../columns/column.ts';
import { type ColumnRef, columnsRead, literal } from '../../plan/expression.ts';
import type { Definition, JoinNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { collect, collectTogether } from '../collect.ts';
import { gather } from '../gather.ts';
import { reachesRegistered } from '../materialize.ts';
import { extended, pipelineOver, type Relation, relationOver } from '../relation.ts';
import { indexRows } from './build.ts';
import { keepsUnmatched } from './match.ts';
import { Probe } from './probe.ts';

/** The right side is indexed in memory. The left streams through it, a wave at a time, and keeps its order. */
export function* join(left: Relation, right: Relation, node: JoinNode, execution: Execution): Work<Relation> {
  const keys = [...node.keys, ...(node.nearest ? [node.nearest] : [])];
  const wanted = columnsRead(node.condition ? [...node.output, node.condition] : node.output);
  const [leftColumns, rightColumns] = [node.left, node.right].map(({ output }) =>
    output.filter(({ id }) => wanted.has(id)),
  );
  const columns = [...leftColumns, ...rightColumns];
  const leftFormulas = [...keys.map((key) => key.left), ...leftColumns];
  const table = yield* collectTogether(
    right,
    [...keys.map((key) => key.right), ...rightColumns],
    execution,
    execution.scope,
  );
  if (table.rows === 0) {
    return keepsUnmatched(node.how) ? left.map((branch) => extended(branch, { definitions: nulls(rightColumns) })) : [];
  }

  const keyColumns = { types: keys.map((key) => key.left.type), keyCount: node.keys.length };
  const probe = new Probe(
    node,
    leftFormulas,
    columns,
    table,
    keyColumns,
    yield* indexRows(table, keyColumns, execution, execution.scope),
    execution,
  );
  const joined = left.map((branch) => ({
    ...branch,
    feeds: [...branch.feeds, { pipeline: branch.pipeline, pass: probe.pass.bind(probe) }],
    pipeline: pipelineOver(columns),
  }));
  if (!probe.matched && !reachesRegistered(left, leftFormulas, execution)) return joined;

  const stored = relationOver(columns, yield* collect(joined, columns, execution, execution.scope));
  if (!probe.matched) return stored;
  const unmatched = yield* gather(columnsOf(table, keys.length), probe.unmatchedRows(), execution, execution.scope);
  return [...stored, extended(relationOver(rightColumns, [unmatched])[0], { definitions: nulls(leftColumns) })];
}

function nulls(columns: readonly ColumnRef[]): Definition[] {
  return columns.map((column) => ({ column, formula: literal(column.type, null) }));
}
