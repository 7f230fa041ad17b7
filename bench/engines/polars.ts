import type pl from 'nodejs-polars';
import type { DataFrame, LazyDataFrame } from 'nodejs-polars';
import type { Entrant, Row } from '../benchmark.ts';
import { DIGEST_HEAD_ROWS, type DigestOptions, totalsOf } from './digest.ts';

/** Polars in this process. Each query is entered twice, for its in-memory and its streaming engine. */
export class Polars {
  readonly pl: typeof pl;
  readonly #frames = new Map<string, DataFrame>();

  constructor(module: typeof pl) {
    this.pl = module;
  }

  static async open(threads: number): Promise<Polars> {
    process.env.POLARS_MAX_THREADS = String(threads);
    return new Polars((await import('nodejs-polars')).default);
  }

  addTable(name: string, parquet: string, categorical: readonly string[]): DataFrame {
    const casts = categorical.map((column) => this.pl.col(column).cast(this.pl.Categorical));
    const frame = this.pl
      .readParquet(parquet)
      .withColumns(...casts)
      .rechunk();
    this.#frames.set(name, frame);
    return frame;
  }

  table(name: string): DataFrame {
    return this.#frames.get(name) as DataFrame;
  }

  sql(select: string, tables: readonly string[]): LazyDataFrame {
    return this.pl.SQLContext(Object.fromEntries(tables.map((name) => [name, this.table(name)]))).execute(select);
  }

  query(plan: () => LazyDataFrame): Entrant[] {
    return this.#entrants(plan, (frame) => frame.toRecords());
  }

  collect(plan: () => LazyDataFrame, options: DigestOptions = {}): Entrant[] {
    return this.#entrants(plan, (frame) => this.#digest(frame, options));
  }

  #entrants(plan: () => LazyDataFrame, answerOf: (frame: DataFrame) => Row[]): Entrant[] {
    return [false, true].map((streaming) => ({
      engine: 'Polars',
      run: async () => {
        const frame = await plan().collect({ streaming });
        return { answer: async () => answerOf(frame), release: () => this.#collectGarbage() };
      },
    }));
  }

  /** A frame is freed only by the collector, which does not see its size. Left alone, each run would need new pages. */
  async #collectGarbage(): Promise<void> {
    globalThis.gc?.();
    await new Promise(setImmediate);
  }

  #digest(frame: DataFrame, { unordered }: DigestOptions): Row[] {
    const columns = frame.getColumns().map((column) => ({ name: column.name, numeric: column.isNumeric() }));
    const totals = totalsOf(columns).map(({ label, aggregate, column }) => {
      const type = frame.getColumn(column).isNumeric() ? this.pl.Float64 : this.pl.String;
      return this.pl.col(column).cast(type)[aggregate]().alias(label);
    });
    return [...frame.select(...totals).toRecords(), ...(unordered ? [] : frame.head(DIGEST_HEAD_ROWS).toRecords())];
  }
}
