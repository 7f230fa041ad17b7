import { checkLimit } from '../limits.ts';
import type { ColumnRef } from '../plan/expression.ts';
import type { UnpivotNode } from '../plan/node.ts';
import type { Execution } from '../scheduling/execution.ts';
import type { Work } from '../scheduling/task.ts';
import { rereadable } from './materialize.ts';
import { type Branch, columnsNeeded, extended, type Relation } from './relation.ts';

/** Copies nothing: the input's branches are read once for each column, as a merge of as many tables would be. */
export function* unpivot(input: Relation, node: UnpivotNode, execution: Execution): Work<Relation> {
  checkLimit('unpivoted', input.length * node.copies.length, node.place);
  const branches = yield* rereadable(input, node.input.output, execution);
  return node.copies.flatMap((definitions) =>
    branches.map((branch) => narrowed(extended(branch, { definitions }), node.output)),
  );
}

/** A branch with no feeds, which loads and defines only what it takes to give these columns. */
function narrowed(branch: Branch, output: readonly ColumnRef[]): Branch {
  const { inputs, definitions, positions, filters } = branch.pipeline;
  const read = columnsNeeded(definitions, [...output, ...filters]);
  const pipeline = {
    inputs: inputs.filter(({ id }) => read.has(id)),
    definitions: definitions.filter(({ column }) => read.has(column.id)),
    positions,
    filters,
  };
  return { ...branch, pipeline, indexes: branch.indexes.filter((_, n) => read.has(inputs[n].id)) };
}
