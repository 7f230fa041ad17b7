import { BodkinError } from '../errors.ts';
import type { DataType, Field, Value } from '../types/data-type.ts';

/** A cluster that holds tables and runs Trino's SQL. Its faults are BodkinErrors that show no address or credential. */
export interface Cluster {
  /** Looks up `catalog.schema.table`. */
  describe(name: string, options: ClusterCall): Promise<ClusterTable>;
  /** What a statement selects, so that a value of the type arrives exactly. */
  exported(sql: string, type: DataType): string;
  /** A statement's rows, in pages that may be empty. Returning early cancels it. */
  run(sql: string, types: readonly DataType[], options: ClusterCall): AsyncGenerator<ClusterPage, void>;
}

export interface ClusterCall {
  readonly signal: AbortSignal | undefined;
  /** Which of the cluster's own messages a fault may quote: all, those about a value, or none. */
  readonly quotes: 'all' | 'values' | 'none';
}

export interface ClusterTable {
  /** Its name, quoted. */
  readonly sql: string;
  /** With the SQL that reads each, as `functions/sql/values.ts` holds its type. */
  readonly fields: readonly (Field & { readonly sql: string })[];
}

export interface ClusterPage {
  readonly rows: number;
  readonly columns: readonly (readonly Value[])[];
}

/** The cluster, or a gateway before it, did not answer in time. */
export class ClusterTimeoutError extends BodkinError {
  constructor(message: string) {
    super('source_unavailable', message);
  }
}
