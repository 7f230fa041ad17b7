import { openFetched, streamedStatement, streamRows } from '../cluster/fetch.ts';
import type { Segment } from '../columns/column.ts';
import type { BoundPlan } from '../plan/node.ts';
import type { Execution } from '../scheduling/execution.ts';
import type { Work } from '../scheduling/task.ts';
import { collect, collectWave } from './collect.ts';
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
