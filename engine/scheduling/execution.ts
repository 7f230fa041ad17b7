import { Scope } from '../columns/scope.ts';
import { type Assignment, runAssignment } from './run-job.ts';
import type { Runtime } from './runtime.ts';
import type { Job, Work } from './task.ts';
import { outputOf, type ThreadPool } from './thread-pool.ts';

const POOL_SLICE_MILLIS = 250;
const LOCAL_SLICE_MILLIS = 20;

export interface QueryStats {
  rowsScanned: number;
  blocksSkipped: number;
  bytesLoaded: number;
}

/** One query or upload: its memory, its counts and its cancellation. `close` it once no `run` is under way. */
export class Execution {
  readonly runtime: Runtime;
  readonly scope: Scope;
  readonly stats: QueryStats = { rowsScanned: 0, blocksSkipped: 0, bytesLoaded: 0 };
  readonly #signal: AbortSignal | undefined;
  readonly #cancelled: Int32Array;
  readonly #cancel = (): void => void Atomics.store(this.#cancelled, 0, 1);

  constructor(runtime: Runtime, signal?: AbortSignal) {
    this.runtime = runtime;
    this.scope = new Scope(runtime.arena);
    this.#signal = signal;
    this.#cancelled = this.scope.array(Int32Array, 1).fill(0);
    signal?.addEventListener('abort', this.#cancel);
  }

  /** Does the work on the calling thread. Everything that it reads must be in memory. */
  runSync<Result>(work: Work<Result>): Result {
    let step = work.next();
    while (!step.done) {
      let outputs: unknown[];
      try {
        if (step.value instanceof Promise) throw new Error('This table has to be loaded: use the Async call.');
        outputs = this.#runAtOnce(step.value);
      } catch (error) {
        step = work.throw(error);
        continue;
      }
      step = work.next(outputs);
    }
    return step.value;
  }

  /** Does the work on every thread. When it settles, no thread touches its memory any more. */
  async run<Result>(work: Work<Result>): Promise<Result> {
    let step = work.next();
    while (!step.done) {
      let answer: unknown;
      try {
        const awaited = step.value;
        if (awaited instanceof Promise) answer = await awaited;
        else if (awaited.cost < this.runtime.tuning.poolFromCost && !awaited.local) answer = this.#runAtOnce(awaited);
        else answer = await this.#runInSlices(awaited);
        this.#signal?.throwIfAborted();
      } catch (error) {
        step = work.throw(error);
        continue;
      }
      step = work.next(answer);
    }
    return step.value;
  }

  /** For work on the query's behalf that must not count in its stats. Close it first. */
  aside(): Execution {
    return new Execution(this.runtime, this.#signal);
  }

  close(): void {
    this.#signal?.removeEventListener('abort', this.#cancel);
    this.scope.release();
  }

  #assign(job: Job, counter: Int32Array, sliceMillis: number, seat = 0): Assignment {
    const { input, units, scope } = job;
    const cancelled = this.#cancelled.byteOffset;
    return { input, units, seat, scope: scope.address, counter: counter.byteOffset, cancelled, sliceMillis };
  }

  #runAtOnce(job: Job): unknown[] {
    const counter = this.scope.array(Int32Array, 1).fill(0);
    const output = runAssignment(job.task, this.#assign(job, counter, Infinity), this.runtime);
    this.scope.free(counter.byteOffset);
    return [output];
  }

  /** Runs are short and queue again for more, so that a long job does not starve other queries. */
  async #runInSlices(job: Job): Promise<unknown[]> {
    const pool = job.local ? undefined : this.runtime.pool;
    const counter = this.scope.array(Int32Array, 1).fill(0);
    const outputs: unknown[] = [];
    const unfinished = (): boolean => Atomics.load(counter, 0) < job.units && !this.#signal?.aborted;

    const runHere = async (): Promise<void> => {
      while (unfinished()) {
        outputs.push(runAssignment(job.task, this.#assign(job, counter, LOCAL_SLICE_MILLIS), this.runtime));
        if (unfinished()) await new Promise((resume) => setTimeout(resume));
      }
    };
    const runOn = async (threads: ThreadPool, seat: number): Promise<void> => {
      const request = { task: job.task.name, ...this.#assign(job, counter, POOL_SLICE_MILLIS, seat) };
      while (unfinished()) outputs.push(outputOf(await threads.run(request)));
    };

    const runs = pool
      ? Array.from({ length: Math.min(pool.size, job.units) }, (_, seat) => runOn(pool, seat))
      : [runHere()];
    const failure = (await Promise.allSettled(runs)).find((run) => run.status === 'rejected');
    this.scope.free(counter.byteOffset);
    if (failure) throw failure.reason;
    return outputs;
  }
}
