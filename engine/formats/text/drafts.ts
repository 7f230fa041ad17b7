import type { Column, Segment } from '../../columns/column.ts';
import { LANE_BYTES } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import type { Cells, Grid } from './cells.ts';
import { type ColumnBuilder, columnBuilder } from './column-builders.ts';
import { type Evidence, Shows } from './evidence.ts';
import { type InferenceOptions, inferReadings, type Reading } from './inference.ts';

/**
 * A segment that the first pass built with the types that its first rows suggested. Where the whole file bears those
 * out, it spares the second pass, which is a third of the time for CSV and about half for JSON and xlsx.
 */
export interface Draft {
  readonly rows: number;
  /** Without the columns that are empty in these rows. */
  readonly columns: ReadonlyMap<string, { readonly reading: Reading; readonly column: Column }>;
}

/** Follows the survey of a block, and gives up at anything unusual: the second pass is there for that. */
export class Drafter {
  readonly #evidence: ReadonlyMap<string, Evidence>;
  readonly #options: InferenceOptions;
  readonly #capacity: number;
  readonly #maxCells: number;
  readonly #scratch: Scope;
  #builders: Map<string, { reading: Reading; builder: ColumnBuilder }> | undefined = new Map();
  #rows = 0;

  /** `evidence` is that of the block, which grows as it is surveyed. */
  constructor(
    evidence: ReadonlyMap<string, Evidence>,
    options: InferenceOptions,
    room: { rows: number; cells: number },
    scratch: Scope,
  ) {
    this.#evidence = evidence;
    this.#options = options;
    this.#capacity = room.rows;
    this.#maxCells = room.cells;
    this.#scratch = scratch;
  }

  /** Takes a column that was just observed, while its plain cells are still at hand. */
  continueColumn(grid: Grid, name: string, cells: Cells): void {
    if (this.#rows + grid.lines.length > this.#capacity) this.#builders = undefined;
    this.#attempt((builders) => builders.get(name)?.builder.fill(grid, cells, this.#rows));
  }

  /** Starts the columns whose first values are in this grid. */
  endGrid(grid: Grid): void {
    const evidence = [...this.#evidence];
    // Observing what is nested overwrites its bytes.
    const isNested = evidence.some(([, { children }]) => children.size > 0);
    if (isNested || evidence.length * this.#capacity > this.#maxCells) this.#builders = undefined;
    this.#attempt((builders) => {
      const isNew = (name: string, shows: number): boolean => (shows & Shows.content) !== 0 && !builders.has(name);
      if (!evidence.some(([name, { shows }]) => isNew(name, shows))) return;
      for (const [index, reading] of inferReadings(this.#evidence, this.#options).entries()) {
        const cells = grid.columns.get(reading.name);
        if (!cells || !isNew(reading.name, evidence[index][1].shows)) continue;
        const builder = columnBuilder(reading, this.#capacity, this.#scratch);
        builders.set(reading.name, { reading, builder });
        builder.fill(grid, cells, this.#rows);
      }
    });
    this.#rows += grid.lines.length;
  }

  finish(scope: Scope): Draft | undefined {
    const rows = this.#rows;
    return this.#attempt((builders) => {
      const built = [...builders.values()].map(({ reading, builder }) => ({
        reading,
        column: builder.finish(scope, rows),
      }));
      return { rows, columns: new Map(built.map((entry) => [entry.reading.name, entry])) };
    });
  }

  #attempt<Result>(
    step: (builders: Map<string, { reading: Reading; builder: ColumnBuilder }>) => Result,
  ): Result | undefined {
    try {
      return this.#builders && step(this.#builders);
    } catch (error) {
      if (!(error instanceof BodkinError)) throw error;
      this.#builders = undefined;
      return undefined;
    }
  }
}

export function byteLengthOf({ rows, columns }: Draft): number {
  let bytes = 0;
  for (const { column } of columns.values()) {
    bytes +=
      rows * (LANE_BYTES[column.encoding.lane] + (column.validity ? 1 : 0)) + (column.dictionary?.byteLength ?? 0);
  }
  return bytes;
}

export function isBorneOut({ columns }: Draft, readings: readonly Reading[]): boolean {
  return readings.every((reading) => {
    const drafted = columns.get(reading.name)?.reading ?? reading;
    return JSON.stringify(drafted) === JSON.stringify(reading);
  });
}

export function segmentOf({ rows, columns }: Draft, readings: readonly Reading[], scope: Scope): Segment {
  const nulls = (reading: Reading): Column => {
    const scratch = scope.child();
    const column = columnBuilder(reading, rows, scratch).finish(scope, rows);
    scratch.release();
    return column;
  };
  return { rows, columns: readings.map((reading) => columns.get(reading.name)?.column ?? nulls(reading)) };
}
