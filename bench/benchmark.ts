import type { Engines } from './engines/engines.ts';

export type Row = Readonly<Record<string, unknown>>;

export const ENGINE_NAMES = ['Bodkin', 'DuckDB', 'Polars', 'Trino'] as const;
export type EngineName = (typeof ENGINE_NAMES)[number];

/** What a timed call leaves behind. Neither method is timed. */
export interface Outcome {
  /** The result, or a digest of a large one, to compare between engines. */
  answer(): Promise<readonly Row[]>;
  release?(): Promise<unknown>;
}

/** One way in which an engine does the job. An engine with several is credited with its fastest. */
export interface Entrant {
  readonly engine: EngineName;
  run(): Promise<Outcome>;
}

export interface Benchmark {
  readonly name: string;
  readonly entrants: readonly Entrant[];
  /** The entrants share a server that speeds up as it runs, so they alternate. */
  readonly takesTurns?: boolean;
  /** For milliseconds that are not the median of an entrant's runs. */
  ownFigures?(): Promise<Partial<Record<EngineName, number>>>;
}

export interface Suite {
  readonly defaultRows: number;
  /** Loads the suite's tables into the engines, and gives its benchmarks. Only those with a `wanted` name will run. */
  prepare(engines: Engines, rows: number, wanted: RegExp): Promise<Benchmark[]>;
}
