import { Arena } from '../columns/arena.ts';
import type { Registry } from '../functions/registry.ts';
import { KernelInstances } from '../kernels/instances.ts';
import { KernelLibrary } from '../kernels/library.ts';
import type { ThreadState } from './run-job.ts';
import type { ThreadPool } from './thread-pool.ts';
import { Turns } from './turns.ts';

export interface RuntimeOptions {
  /** Bounds cached columns and running queries together. Only the cache uses what is beyond the arena. */
  readonly memoryBytes: number;
  readonly registry: Registry;
  /** Starts threads over the arena's memory. Without it, everything runs on the calling thread. */
  readonly startThreads?: (memory: WebAssembly.Memory) => ThreadPool;
  /** The module that `compileOperatorKernels` wrote, for a platform that cannot compile. */
  readonly operatorKernels?: WebAssembly.Module;
  readonly tuning?: Partial<Tuning>;
}

/** Choices that change speed and never answers. Tests move them to reach every path with small tables. */
export interface Tuning {
  /** A scan of at least this many rows repays compiling a fused kernel. */
  readonly fuseFromRows: number;
  /** A job of at least this cost repays the trip to the pool. */
  readonly poolFromCost: number;
  /** A sort or a grouping deals more rows than this into buckets of about so many, which fit a core's cache. */
  readonly bucketRows: number;
  /**
   * A sort of at least this many rows repays moving columns into its buckets before reading them in order.
   * A join's index of so many keys is sorted rather than counted.
   */
  readonly slotsFromRows: number;
  /** With at least this many groups, hashing may give way to dealing the rows into buckets. */
  readonly dealFromGroups: number;
  readonly optimize: boolean;
  /** The most that the arena takes of the memory. It ends at 4 GiB anyway. */
  readonly arenaBytes: number;
}

const DEFAULT_TUNING: Tuning = {
  fuseFromRows: 8192,
  poolFromCost: 400_000,
  bucketRows: 32_768,
  slotsFromRows: 1_000_000,
  dealFromGroups: 20_000,
  optimize: true,
  arenaBytes: 2 ** 32,
};

/** What queries share: memory, functions, kernels and threads. */
export class Runtime implements ThreadState {
  readonly arena: Arena;
  /** The memory that it may use beyond the arena. */
  readonly spareBytes: number;
  readonly registry: Registry;
  readonly library: KernelLibrary;
  readonly kernels: KernelInstances;
  readonly pool: ThreadPool | undefined;
  readonly turns: Turns;
  readonly tuning: Tuning;

  constructor(options: RuntimeOptions) {
    this.tuning = { ...DEFAULT_TUNING, ...options.tuning };
    this.arena = Arena.create(Math.min(options.memoryBytes, this.tuning.arenaBytes));
    this.spareBytes = Math.max(0, options.memoryBytes - this.tuning.arenaBytes);
    this.registry = options.registry;
    this.library = new KernelLibrary(options.operatorKernels);
    this.kernels = new KernelInstances(this.arena, options.operatorKernels);
    this.pool = options.startThreads?.(this.arena.memory);
    this.turns = new Turns(this.seats);
  }

  /** How many threads can share a job. */
  get seats(): number {
    return this.pool?.size ?? 1;
  }

  async close(): Promise<void> {
    await this.pool?.close();
  }
}
