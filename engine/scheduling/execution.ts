import { Scope } from '../columns/scope.ts';
import type { Kept, SegmentCache } from '../columns/segment-cache.ts';
import type { Allowance, Origin } from './admission.ts';
import { ALL_SENT, type Assignment, boardLength, hurryOf, NEXT_UNIT, runAssignment, scratchOf } from './run-job.ts';
import type { Runtime } from './runtime.ts';
import { sleep } from './sleep.ts';
import type { Job, Work } from './task.ts';
import { outputOf, type ThreadPool } from './thread-pool.ts';

const POOL_SLICE_MILLIS = 250;
const LOCAL_SLICE_MILLIS = 10;
const LOCAL_SLICE_COST = 100_000_000;
const SHORT_SEAT_COST = 10_000_000;
const SHORT_UNIT_COST = 500_000;

export interface QueryStats {
  rowsScanned: number;
  blocksSkipped: number;
  bytesLoaded: number;
  /** Under a view: the rows that were read to compute its kept columns. */
  rowsComputed?: number;
  /** Under a view: the rows that kept columns and partial results stood in for. */
  rowsReused?: number;
}

/** One query or upload: its memory, its counts and its cancellation. `close` it once no `run` is under way. */
export class Execution {
  readonly runtime: Runtime;
  readonly scope: Scope;
  /** Without one, it has no budget and never queues. */
  readonly allowance: Allowance | undefined;
  readonly stats: QueryStats = { rowsScanned: 0, blocksSkipped: 0, bytesLoaded: 0 };
  /** Where views keep what they compute, and how much of that this query holds. */
  kept: SegmentCache<Kept> | undefined;
  keptBytes = 0;
  readonly #origin: Origin;
  readonly #cancelled: Int32Array;
  /** Until it has, its caller cannot have left. */
  #hasWaited = false;

  constructor(runtime: Runtime, origin: Origin = {}, allowance?: Allowance, scope?: Scope) {
    this.runtime = runtime;
    this.allowance = allowance;
    this.scope = scope ?? new Scope(runtime.arena, runtime.arena.createOwner(allowance?.budget.memoryBytes));
    this.#origin = origin;
    this.#cancelled = this.scope.array(Int32Array, 1).fill(0);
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
    let [busySince, busyCost] = [Date.now(), 0];
    let now = busySince;
    this.allowance?.startRun(now);
    try {
      let step = work.next();
      while (!step.done) {
        let answer: unknown;
        try {
          const awaited = step.value;
          if (awaited instanceof Promise) {
            answer = await awaited;
            now = this.#resumed();
          } else if (awaited.cost < this.runtime.tuning.poolFromCost && !awaited.local) {
            if (busyCost > LOCAL_SLICE_COST || now - busySince > LOCAL_SLICE_MILLIS) {
              await sleep();
              now = this.#resumed();
              [busySince, busyCost] = [now, 0];
            }
            const start = now;
            answer = this.#runAtOnce(awaited);
            now = Date.now();
            this.allowance?.spend(now - start, awaited.cost);
            busyCost += awaited.cost;
          } else {
            answer = await this.#runInSlices(awaited);
            now = this.#resumed();
            [busySince, busyCost] = [now, 0];
          }
          this.#check(now);
        } catch (error) {
          step = work.throw(error);
          continue;
        }
        step = work.next(answer);
      }
      return step.value;
    } finally {
      this.allowance?.endRun();
    }
  }

  /** For work on the query's behalf that must not count in its stats. It shares the budget. Close it first. */
  aside(): Execution {
    return new Execution(this.runtime, this.#origin, this.allowance, this.scope.child());
  }

  close(): void {
    this.scope.release();
  }

  /** Gives the time. */
  #resumed(): number {
    this.#hasWaited = true;
    return Date.now();
  }

  #check(now: number): void {
    if (this.#hasWaited) this.#origin.signal?.throwIfAborted();
    this.allowance?.check(this.stats.rowsScanned, now);
  }

  #assign(job: Job, board: Uint32Array, seat: number, sliceMillis: number, sliceUnits = Infinity): Assignment {
    const { input, units, scope } = job;
    const cancelled = this.#cancelled.byteOffset;
    return { input, units, seat, scope: scope.address, board: board.byteOffset, cancelled, sliceMillis, sliceUnits };
  }

  #runAtOnce(job: Job): unknown[] {
    const board = this.scope.array(Uint32Array, boardLength(1)).fill(0);
    const output = runAssignment(job.task, this.#assign(job, board, 0, Infinity), this.runtime);
    this.scope.free(board.byteOffset);
    return [output];
  }

  /** Runs are short and queue again for more, so that a long job does not starve other queries. */
  async #runInSlices(job: Job): Promise<unknown[]> {
    const pool = job.local ? undefined : this.runtime.pool;
    const seats = pool ? Math.min(pool.size, job.units) : 1;
    const board = this.scope.array(Uint32Array, boardLength(seats)).fill(0);
    const outputs: unknown[] = [];
    const unfinished = (): boolean => Atomics.load(board, NEXT_UNIT) < job.units;
    const work = async (seat: number, startsHere = false): Promise<void> => {
      try {
        if (startsHere) outputs.push(this.#sliceHere(job, board));
        while (unfinished()) {
          this.#check(Date.now());
          const queued = this.allowance?.place(this.#origin);
          if (queued) await queued;
          if (pool) await this.#sliceOn(pool, job, board, seat, outputs);
          else outputs.push(this.#sliceHere(job, board));
          if (!pool && unfinished()) await sleep();
        }
      } catch (error) {
        Atomics.store(board, NEXT_UNIT, job.units);
        throw error;
      }
    };
    this.allowance?.expect(job.cost);
    const helps = seats > 1 && this.#mayHelp(job, seats);
    const working = [...Array(seats).keys()].slice(helps ? 1 : 0).map((seat) => work(seat));
    Atomics.store(board, ALL_SENT, 1);
    if (pool) Atomics.notify(new Int32Array(board.buffer, board.byteOffset), ALL_SENT);
    if (helps) working.push(work(0, true));
    const { signal } = this.#origin;
    const cancel = (): void => void Atomics.store(this.#cancelled, 0, 1);
    this.#hasWaited = true;
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);
    const runs = await Promise.allSettled(working);
    signal?.removeEventListener('abort', cancel);
    this.scope.free(board.byteOffset);
    const failure = runs.find((run) => run.status === 'rejected');
    if (failure) throw failure.reason;
    return outputs;
  }

  /**
   * Waking a thread and hearing back from it takes a tenth of a short scan. So while the pool is idle, the calling
   * thread takes the first slice of one seat itself, if the job's units are small enough for a slice to end on time.
   */
  #mayHelp({ units, cost }: Job, seats: number): boolean {
    const isShort = cost <= seats * SHORT_SEAT_COST && cost <= units * SHORT_UNIT_COST;
    return isShort && units >= 4 * seats && this.runtime.turns.isIdle && !this.allowance?.isHeavy;
  }

  /** It is bounded in units too, for where the clock stands still during work. */
  #sliceHere(job: Job, board: Uint32Array): unknown {
    const units = Math.min(job.units, Math.ceil((job.units * LOCAL_SLICE_COST) / (job.cost + 1)));
    const start = Date.now();
    const output = runAssignment(job.task, this.#assign(job, board, 0, LOCAL_SLICE_MILLIS, units), this.runtime);
    this.allowance?.spend(Date.now() - start, (job.cost * units) / job.units);
    return output;
  }

  #sliceOn(pool: ThreadPool, job: Job, board: Uint32Array, seat: number, outputs: unknown[]): Promise<void> {
    const { allowance, runtime } = this;
    const request = { task: job.task.name, ...this.#assign(job, board, seat, POOL_SLICE_MILLIS) };
    const hurry = (): void => void Atomics.store(board, hurryOf(seat), 1);
    const isWanted = (): boolean => Atomics.load(board, NEXT_UNIT) < job.units;
    Atomics.store(board, hurryOf(seat), 0);
    // An upload has no allowance, and counts as heavy.
    return runtime.turns.take({ isHeavy: allowance?.isHeavy ?? true, hurry, isWanted }, async () => {
      const start = Date.now();
      try {
        outputs.push(outputOf(await pool.run(request)));
      } finally {
        allowance?.spend((Date.now() - start) / pool.size, 0);
        if (board[scratchOf(seat)]) runtime.arena.releaseAbandoned(Atomics.exchange(board, scratchOf(seat), 0));
      }
    });
  }
}
