import { ArenaFullError } from '../columns/arena.ts';
import type { Scope } from '../columns/scope.ts';
import type { Execution } from './execution.ts';
import { sleep } from './sleep.ts';
import { type Work, waitFor } from './task.ts';

const POLL_MILLIS = 50;
const MAX_WAIT_MILLIS = 10_000;

/**
 * Does work that may be repeated, and waits for memory while other queries hold it. It is for a result that is already
 * on its way out, where it is too late for a 503.
 */
export function* onceThereIsRoom<Result>(
  work: (scope: Scope) => Work<Result>,
  execution: Execution,
  scope: Scope,
): Work<Result> {
  const { allowance, runtime, stats } = execution;
  const before = { ...stats };
  for (let waited = 0; ; waited += POLL_MILLIS) {
    let own: Scope | undefined;
    try {
      own = scope.child();
      return yield* work(own);
    } catch (error) {
      own?.release();
      const isHopeless = waited >= MAX_WAIT_MILLIS || (waited > 0 && (allowance?.isAlone ?? true));
      if (!(error instanceof ArenaFullError) || isHopeless) throw error;
    }
    // A thread of the pool cannot make the caches give way.
    for (const steps = runtime.arena.reclaim(); !steps.next().done; );
    Object.assign(stats, before);
    yield* waitFor(sleep(POLL_MILLIS));
  }
}
