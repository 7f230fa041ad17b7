import type { Arena } from '../columns/arena.ts';
import type { Scope } from '../columns/scope.ts';
import type { Registry } from '../functions/registry.ts';
import type { KernelInstances } from '../kernels/instances.ts';

/** What a task has on the thread where it runs. */
export interface TaskContext {
  readonly arena: Arena;
  /** Outlives the task: for what it returns. */
  readonly scope: Scope;
  /** Ends with the task: for its working memory. */
  readonly scratch: Scope;
  readonly registry: Registry;
  readonly kernels: KernelInstances;
  /** Below `Runtime.seats`. Runs of a job with the same seat never overlap, so one may go on from another's state. */
  readonly seat: number;
  /** The units of work that fall to this run. They end early if the query is cancelled or others need the thread. */
  units(): Iterable<number>;
}

/**
 * Synchronous work that any thread can do. It must draw its work from `context.units()`, even if there is one unit.
 * Its input and output are plain data, and it is listed in `engine/tasks.ts`.
 */
export interface Task<Input, Output> {
  readonly name: string;
  run(input: Input, context: TaskContext): Output;
}

/** A task with its input. It runs on as many threads as help, each of which gives one output. */
export interface Job<Input = unknown, Output = unknown> {
  readonly task: Task<Input, Output>;
  readonly input: Input;
  readonly units: number;
  /** Roughly the work, counted in rows of a simple scan (about a nanosecond each). Small jobs skip the pool. */
  readonly cost: number;
  /** Where the task's results are allocated. */
  readonly scope: Scope;
  /** It calls a registered function, so it stays on the calling thread. */
  readonly local?: boolean;
}

/**
 * Coordination, written once for callers that can wait and those that cannot. It yields what it waits for, and is
 * driven by `Execution.run` or `Execution.runSync`.
 */
export type Work<Result> = Generator<Job | Promise<unknown>, Result, unknown>;

/** Runs a job, and gives the output of each run, in no particular order. There is none if there are no units. */
export function* perform<Input, Output>(job: Job<Input, Output>): Work<Output[]> {
  return job.units === 0 ? [] : ((yield job) as Output[]);
}

/** A task whose units are the items of a list. */
export type ItemTask<Item, Result> = Task<readonly Item[], [number, Result][]>;

export function itemTask<Item, Result>(
  name: string,
  process: (item: Item, context: TaskContext) => Result,
): ItemTask<Item, Result> {
  return {
    name,
    run(items, context) {
      const results: [number, Result][] = [];
      for (const unit of context.units()) results.push([unit, process(items[unit], context)]);
      return results;
    },
  };
}

/** Processes items side by side, and gives their results in order. Every thread gets a copy of all the items. */
export function* performEach<Item, Result>(
  task: ItemTask<Item, Result>,
  items: readonly Item[],
  options: Pick<Job, 'cost' | 'scope' | 'local'>,
): Work<Result[]> {
  const results = new Array<Result>(items.length);
  for (const output of yield* perform({ task, input: items, units: items.length, ...options })) {
    for (const [unit, result] of output) results[unit] = result;
  }
  return results;
}

/** Waits for loading. Only `Execution.run` can. */
export function* waitFor<Result>(promise: Promise<Result>): Work<Result> {
  return (yield promise) as Result;
}

/** Cuts some parts into units of work. For each chunk: its part, and its first row. */
export function chunksOf(parts: readonly { readonly rows: number }[], chunkRows: number): Int32Array {
  const chunks: number[] = [];
  for (const [part, { rows }] of parts.entries()) {
    for (let first = 0; first < rows; first += chunkRows) chunks.push(part, first);
  }
  return Int32Array.from(chunks);
}
