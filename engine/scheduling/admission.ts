import { BodkinError } from '../errors.ts';
import type { Runtime } from './runtime.ts';
import { sleep } from './sleep.ts';

/** Whoever asks, such as a request. Its signal is costly to make, so work that never waits does not read it. */
export interface Origin {
  readonly signal?: AbortSignal;
}

/** What one query may use. */
export interface Budget {
  /** Of work. Waiting in the queue or for a slow reader does not count. */
  readonly millis: number;
  /** Of the arena, without the columns that the cache keeps. */
  readonly memoryBytes: number;
  readonly scannedRows: number;
  readonly resultRows: number;
}

export interface LoadLimits extends Budget {
  /** How many heavy queries run at once. */
  readonly concurrency: number;
  /** How many more may wait. */
  readonly queue: number;
  /** How many live results may be open. */
  readonly subscribers: number;
}

export function limitsOf(given: Partial<LoadLimits>, { arena, seats }: Runtime): LoadLimits {
  const { millis = 120_000, scannedRows = Infinity, resultRows = Infinity, queue = 32, subscribers = 2000 } = given;
  // The rest keeps light queries going beside the greediest one.
  const { memoryBytes = arena.capacityBytes * 0.9, concurrency = Math.max(4, seats) } = given;
  return { millis, memoryBytes, scannedRows, resultRows, concurrency, queue, subscribers };
}

/** A query turns heavy once its jobs have taken this long, or are expected to cost this much. */
const HEAVY_MILLIS = 200;
const HEAVY_COST = 100_000_000;
/** Light queries do not queue, but only so many of all kinds may be open. */
const MAX_OPEN = 1024;
const MAX_WAIT_MILLIS = 30_000;
/** A query whose reader is this slow gives its place to another. */
const IDLE_MILLIS = 500;
const MAX_POLL_MILLIS = 50;

/** Lets light queries through, and makes heavy ones take turns. */
export class Admission {
  readonly limits: LoadLimits;
  readonly #open = new Set<Allowance>();
  readonly #running = new Set<Allowance>();
  readonly #waiting: Allowance[] = [];
  readonly #subscribers = new Set<() => void>();

  constructor(limits: LoadLimits) {
    this.limits = limits;
  }

  get counts(): { open: number; running: number; waiting: number } {
    return { open: this.#open.size, running: this.#running.size, waiting: this.#waiting.length };
  }

  get subscribers(): number {
    return this.#subscribers.size;
  }

  /** Takes a place for a live result, and gives the function that frees it. */
  subscribe(): () => void {
    const most = this.limits.subscribers;
    if (this.subscribers >= most) {
      const message = `The server has its most live results open, ${most}. Try again later, or raise --subscribers.`;
      throw new BodkinError('overloaded', message);
    }
    const leave = (): void => void this.#subscribers.delete(leave);
    this.#subscribers.add(leave);
    return leave;
  }

  /** A query's allowance, which must be closed. */
  admit(): Allowance {
    if (this.#open.size >= MAX_OPEN + this.limits.queue) throw overloaded();
    const allowance = new Allowance(this);
    this.#open.add(allowance);
    return allowance;
  }

  /** Waits for a place. It polls, because on Workers one request cannot wake another. */
  async enter(query: Allowance, mayRefuse: boolean, signal: AbortSignal | undefined): Promise<void> {
    const { concurrency, queue } = this.limits;
    if (mayRefuse && this.#running.size + this.#waiting.length >= concurrency + queue) throw overloaded();
    const deadline = mayRefuse ? Date.now() + MAX_WAIT_MILLIS : Infinity;
    const ahead = (): number => this.#waiting.indexOf(query) + this.#running.size - concurrency + 1;
    this.#waiting.push(query);
    try {
      while (ahead() > 0) {
        await sleep(Math.min(MAX_POLL_MILLIS, 2 * ahead()));
        signal?.throwIfAborted();
        if (Date.now() > deadline) throw overloaded();
      }
      this.#running.add(query);
    } finally {
      this.#waiting.splice(this.#waiting.indexOf(query), 1);
    }
  }

  leave(query: Allowance): void {
    this.#running.delete(query);
  }

  close(query: Allowance): void {
    this.#running.delete(query);
    this.#open.delete(query);
  }
}

/** One query's standing: what it has used of its budget, and whether it has a place among the heavy ones. */
export class Allowance {
  readonly budget: Budget;
  readonly #admission: Admission;
  #cost = 0;
  #jobMillis = 0;
  #millis = 0;
  #resultRows = 0;
  #runs = 0;
  #since = 0;
  #entering: Promise<void> | undefined;
  #hasPlace = false;
  #idle: ReturnType<typeof setTimeout> | undefined;

  constructor(admission: Admission) {
    this.#admission = admission;
    this.budget = admission.limits;
  }

  get isHeavy(): boolean {
    return this.#jobMillis >= HEAVY_MILLIS || this.#cost >= HEAVY_COST;
  }

  get isAlone(): boolean {
    return this.#admission.counts.open === 1;
  }

  /** The query's clock goes while any of its runs does. */
  startRun(now: number): void {
    if (this.#runs++ > 0) return;
    this.#since = now;
    clearTimeout(this.#idle);
  }

  endRun(): void {
    if (--this.#runs > 0) return;
    this.#millis += Date.now() - this.#since;
    if (this.#hasPlace) this.#idle = setTimeout(() => this.#givePlace(), IDLE_MILLIS);
  }

  expect(cost: number): void {
    this.#cost += cost;
  }

  /** Counts a slice of a job. Where the clock stands still during work, as on Workers, its cost stands in. */
  spend(millis: number, cost: number): void {
    const unseen = millis === 0 ? cost / 1e6 : 0;
    this.#jobMillis += millis + unseen;
    this.#millis += unseen;
  }

  /** Throws if the query is over its budget. */
  check(scannedRows: number, now: number): void {
    const { millis, scannedRows: most } = this.budget;
    if (scannedRows > most) throw overBudget(`scans more than ${most} rows`, '--max-scan-rows');
    if (!this.#entering && this.#millis + now - this.#since > millis) {
      throw overBudget(`takes more than ${millis / 1000} s`, '--query-time');
    }
  }

  /** Gives something to wait for, if the query has to queue before its next slice. */
  place(origin: Origin): Promise<void> | undefined {
    if (this.isHeavy && !this.#hasPlace) this.#entering ??= this.#enter(origin.signal);
    return this.#entering;
  }

  addResultRows(rows: number): void {
    this.#resultRows += rows;
    const most = this.budget.resultRows;
    if (this.#resultRows > most) throw overBudget(`gives more than ${most} rows`, '--max-result-rows');
  }

  close(): void {
    clearTimeout(this.#idle);
    this.#admission.close(this);
  }

  async #enter(signal: AbortSignal | undefined): Promise<void> {
    const start = Date.now();
    // Once rows are on their way out, it is too late for a 503.
    await this.#admission.enter(this, this.#resultRows === 0, signal);
    this.#millis -= Date.now() - start;
    this.#hasPlace = true;
    this.#entering = undefined;
  }

  #givePlace(): void {
    this.#hasPlace = false;
    this.#admission.leave(this);
  }
}

function overloaded(): BodkinError {
  return new BodkinError('overloaded', 'The server has too many queries just now. Try again shortly.');
}

function overBudget(what: string, flag: string): BodkinError {
  return new BodkinError('limit_exceeded', `The query ${what}. Filter or aggregate earlier, or raise ${flag}.`);
}
