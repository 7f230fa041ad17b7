import type { Scope } from '../columns/scope.ts';
import type { Execution } from '../scheduling/execution.ts';
import type { Work } from '../scheduling/task.ts';

/**
 * Does the work for each item in turn, while the next item is fetched and the last result is used. A result's scope
 * lasts until the next result is asked for.
 */
export async function* runAhead<Item, Result>(
  items: AsyncIterable<Item> | Iterable<Item>,
  work: (item: Item, scope: Scope) => Work<Result>,
  execution: Execution,
): AsyncGenerator<Result> {
  const steps: { scope: Scope; result: Promise<Result>; settled: Promise<unknown> }[] = [];
  try {
    for await (const item of items) {
      const previous = steps.length > 0 ? [await steps[0].result] : [];
      const scope = execution.scope.child();
      const result = execution.run(work(item, scope));
      steps.push({ scope, result, settled: result.catch(() => {}) });
      for (const finished of previous) {
        yield finished;
        steps.shift()?.scope.release();
      }
    }
    if (steps.length > 0) yield await steps[0].result;
  } finally {
    for (const { scope, settled } of steps) {
      await settled;
      scope.release();
    }
  }
}
