import { openFetched, streamedStatement, streamRows } from '../cluster/fetch.ts';
import type { Segment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import type { Expr } from '../plan/expression.ts';
import type { BoundPlan } from '../plan/node.ts';
import type { Execution } from '../scheduling/execution.ts';
import { onceThereIsRoom } from '../scheduling/room.ts';
import type { Work } from '../scheduling/task.ts';
import { collect, collectWave } from './collect.ts';
import { reachesRegistered } from './materialize.ts';
import type { Relation } from './relation.ts';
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
  let waves = 0;
  let mayRepeat: boolean | undefined;
  for (const wave of wavesOf(relation, execution, () => batchRows)) {
    const scope = execution.scope.child();
    const work = (own: Scope): Work<Segment[]> => collectWave(wave, root.output, execution, own);
    if (waves++ > 0) mayRepeat ??= mayRepeatWaves(relation, root.output, execution);
    yield await execution.run(mayRepeat ? onceThereIsRoom(work, execution, scope) : work(scope));
    scope.release();
  }
}

/** Feeds and sieves keep state from one wave to the next, and a registered function is called once for a row. */
function mayRepeatWaves(relation: Relation, formulas: readonly Expr[], execution: Execution): boolean {
  const isPlain = relation.every(({ feeds, sift }) => feeds.length === 0 && !sift);
  return isPlain && !reachesRegistered(relation, formulas, execution);
}
