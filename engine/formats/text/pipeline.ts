import type { Scope } from '../../columns/scope.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { type ItemTask, performEach } from '../../scheduling/task.ts';

/** Roughly the nanoseconds that a pass takes over one byte. */
const COST_PER_BYTE = 4;
/** Work under way takes at most this share of the arena. */
const MEMORY_SHARE = 1 / 4;

/** A cell of a segment that is being built is a float64. */
export const CELL_BYTES = 8;

/** Runs a task once, over so many bytes of text. */
export async function runOnce<Item, Result>(
  task: ItemTask<Item, Result>,
  item: Item,
  { bytes, scope, execution }: { bytes: number; scope: Scope; execution: Execution },
): Promise<Result> {
  const [result] = await execution.run(performEach(task, [item], { cost: bytes * COST_PER_BYTE, scope }));
  return result;
}

/** How many jobs of this size to have under way: one more than there are threads, so that none of those waits. */
export function jobsAtOnce({ runtime }: Execution, bytesEach: number): number {
  const fitting = Math.floor((runtime.arena.capacityBytes * MEMORY_SHARE) / bytesEach);
  return Math.max(1, Math.min((runtime.pool?.size ?? 0) + 1, fitting));
}

/**
 * Starts work on several items at once, and gives the results in order, so that the first fault in a file is the one
 * reported. However it ends, it waits for all that it started, so that the memory can be released.
 */
export async function* inOrder<Item, Result>(
  items: AsyncIterable<Item>,
  atOnce: number,
  start: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  const running: Promise<Result>[] = [];
  const oldest = (): Promise<Result> => running.splice(0, 1)[0];
  try {
    for await (const item of items) {
      const job = start(item);
      // Its failure is raised in its turn.
      job.catch(() => {});
      if (running.push(job) >= atOnce) yield await oldest();
    }
    while (running.length > 0) yield await oldest();
  } finally {
    await Promise.allSettled(running);
  }
}
