import { openFetched, streamedStatement, streamRows } from '../cluster/fetch.ts';
import type { Segment } from '../columns/column.ts';
import { readValues } from '../columns/read.ts';
import type { Expr } from '../plan/expression.ts';
import type { BoundPlan } from '../plan/node.ts';
import { Execution } from '../scheduling/execution.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import type { Work } from '../scheduling/task.ts';
import type { Value } from '../types/data-type.ts';
import { collect, collectWave } from './collect.ts';
import { relationOver } from './relation.ts';
import { wavesOf } from './waves.ts';

/** The whole result, held by the execution's scope. */
export function* collectPlan({ root }: BoundPlan, execution: Execution): Work<Segment[]> {
  return yield* collect(yield* openFetched(root, execution), root.output, execution, execution.scope);
}

/** A batch's cells take about this share of the arena at most. */
const BATCH_SHARE = 1 / 16;
const CELL_BYTES = 9;

/** The result in batches, which may be empty. Each lasts until the next is asked for, so memory stays bounded. */
export async function* streamPlan({ root }: BoundPlan, execution: Execution): AsyncGenerator<Segment[]> {
  const statement = streamedStatement(root);
  if (statement) return yield* streamRows(root, statement, execution);
  const relation = await execution.run(openFetched(root, execution));
  const batchRows = (execution.runtime.arena.capacityBytes * BATCH_SHARE) / (CELL_BYTES * root.output.length);
  for (const wave of wavesOf(relation, execution, () => batchRows)) {
    const scope = execution.scope.child();
    yield await execution.run(collectWave(wave, root.output, execution, scope));
    scope.release();
  }
}

/** The value of a formula that reads no column. */
export function evaluateConstant(formula: Expr, runtime: Runtime): Value {
  const execution = new Execution(runtime);
  try {
    const oneRow = relationOver([], [{ rows: 1, columns: [] }]);
    const [{ columns }] = execution.runSync(collect(oneRow, [formula], execution, execution.scope));
    return readValues(runtime.arena, formula.type, columns[0], 1)[0];
  } finally {
    execution.close();
  }
}
