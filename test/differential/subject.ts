import { columnFromValues } from '../../engine/columns/build.ts';
import type { Segment } from '../../engine/columns/column.ts';
import { readValues } from '../../engine/columns/read.ts';
import { Scope } from '../../engine/columns/scope.ts';
import { residentTable, type TableSource } from '../../engine/columns/table-source.ts';
import { collectPlan, streamPlan } from '../../engine/execution/execute.ts';
import { readPlan } from '../../engine/frontends/plan/index.ts';
import type { Plan } from '../../engine/frontends/plan/schema.ts';
import { createRegistry } from '../../engine/functions/builtins.ts';
import { compileOperatorKernels, KernelLibrary } from '../../engine/kernels/library.ts';
import { type Prepared, prepare } from '../../engine/prepare.ts';
import { Execution } from '../../engine/scheduling/execution.ts';
import { Runtime, type Tuning } from '../../engine/scheduling/runtime.ts';
import type { Field, Value } from '../../engine/types/data-type.ts';
import { startThreads } from '../../infra/node/thread-pool.ts';
import type { TestTable } from './tables.ts';

const MEMORY_BYTES = 2 ** 31;
export const REGISTRY = createRegistry({ halved: (x: number) => x / 2 });

export interface Mode {
  readonly name: string;
  readonly tuning: Tuning;
  /**
   * As in a service that is short of memory: segments are loaded one at a time, and the result comes in batches. Unfused,
   * it also has only the kernels that were compiled ahead of time, as on Workers.
   */
  readonly streamed: boolean;
}

/** Every combination of fusion, threads and the optimizer. Half of them stream. */
export const MODES: readonly Mode[] = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => {
  const [fused, threaded, optimize] = [1, 2, 4].map((bit) => (bits & bit) > 0);
  const streamed = (fused !== threaded) !== optimize;
  const words = [
    fused ? 'fused' : 'unfused',
    threaded ? 'threads' : 'one thread',
    optimize ? 'optimized' : 'unoptimized',
  ];
  return {
    name: [...words, streamed ? 'streamed' : 'collected'].join(', '),
    tuning: {
      fuseFromRows: fused ? 0 : Infinity,
      poolFromCost: threaded ? 0 : Infinity,
      bucketRows: threaded ? 4 : 32_768,
      slotsFromRows: fused ? 0 : Infinity,
      optimize,
    },
    streamed,
  };
});

export type Outcome = ({ fields: readonly Field[]; rows: Value[][] } | { error: unknown }) & { leakedBytes: number };

/** Bodkin, with three threads so that work does not divide evenly. */
export class Subject {
  readonly #runtime = new Runtime({
    memoryBytes: MEMORY_BYTES,
    registry: REGISTRY,
    startThreads: startThreads(3),
  });
  readonly #compiling = this.#runtime.library;
  readonly #precompiled = new KernelLibrary(new WebAssembly.Module(compileOperatorKernels()));

  /** Gives `use` a way to run plans over the tables. */
  async withTables<Result>(
    tables: readonly TestTable[],
    use: (run: (plan: Plan, mode: Mode) => Promise<Outcome>) => Promise<Result>,
  ): Promise<Result> {
    const { arena } = this.#runtime;
    const scope = new Scope(arena);
    const sources = new Map(tables.map((table) => [table.name, sourceOf(table, scope)]));
    try {
      return await use(async (plan, mode) => {
        const before = arena.usedBytes;
        const outcome = await this.#run(plan, sources, mode).catch((error) => ({ error }));
        return { ...outcome, leakedBytes: arena.usedBytes - before };
      });
    } finally {
      scope.release();
    }
  }

  close(): Promise<void> {
    return this.#runtime.close();
  }

  async #run(json: Plan, sources: ReadonlyMap<string, TableSource>, { tuning, streamed }: Mode) {
    const runtime = this.#runtime;
    Object.assign(runtime.tuning, tuning);
    Object.assign(runtime, { library: streamed && tuning.fuseFromRows > 0 ? this.#precompiled : this.#compiling });
    const { plan, fields } = prepare(readPlan(json), runtime, ({ name }) => {
      const source = sources.get(name) as TableSource;
      const unloaded = source.segments.map((segment) => ({
        ...segment,
        resident: () => undefined,
        byteLength: () => MEMORY_BYTES / 10,
      }));
      return streamed ? { ...source, segments: unloaded } : source;
    }) as Prepared;

    const rows: Value[][] = [];
    const take = (segments: readonly Segment[]): void => {
      for (const segment of segments) {
        const columns = fields.map(({ type }, n) => readValues(runtime.arena, type, segment.columns[n], segment.rows));
        for (let row = 0; row < segment.rows; row++) rows.push(columns.map((values) => values[row]));
      }
    };
    const execution = new Execution(runtime);
    try {
      if (streamed) for await (const batch of streamPlan(plan, execution)) take(batch);
      else take(await execution.run(collectPlan(plan, execution)));
      return { fields, rows };
    } finally {
      execution.close();
    }
  }
}

function sourceOf({ fields, segments }: TestTable, scope: Scope): TableSource {
  const built = segments.map((rows) => ({
    rows: rows.length,
    columns: fields.map(({ type }, index) =>
      columnFromValues(
        scope,
        type,
        rows.map((row) => row[index]),
      ),
    ),
  }));
  return residentTable(fields, built);
}
