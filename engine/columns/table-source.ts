import type { RemoteTable } from '../cluster/remote-table.ts';
import type { Field } from '../types/data-type.ts';
import { type Column, type Encoding, ownersOf, rowsIn, type Segment } from './column.ts';
import type { Scope } from './scope.ts';

/** A table as a query reads it: fixed rows, which may not be in memory yet. */
export interface TableSource {
  readonly fields: readonly Field[];
  readonly segments: readonly SegmentSource[];
  /** Tables with the same lineage have the same row at each position: the longer one had rows appended. */
  readonly lineage?: string;
  /** Its rows are on the cluster, and not in `segments`. */
  readonly remote?: RemoteTable;
}

export interface SegmentSource {
  /** Names just these rows within the process, so that what is computed from them can be kept. */
  readonly id?: string;
  readonly rows: number;
  /** What is known of a column before it is loaded. It lets a filter rule the segment out. */
  encoding(column: number): Encoding | undefined;
  /** Roughly the arena memory that loading these columns takes, whether or not they are cached. */
  byteLength(columns: readonly number[]): number;
  /** The columns, held by `scope`, if all are in memory. */
  resident(columns: readonly number[], scope: Scope): readonly Column[] | undefined;
  /** The columns, held by `scope`. `bytesLoaded` counts what had to be fetched. */
  load(columns: readonly number[], scope: Scope): Promise<{ columns: readonly Column[]; bytesLoaded: number }>;
}

/** A segment that is in memory already, and that its owner keeps alive at least until a query holds it. */
export function residentSegment(segment: Segment): SegmentSource {
  const resident = (indexes: readonly number[], scope: Scope): Column[] => {
    const columns = indexes.map((index) => segment.columns[index]);
    scope.hold(ownersOf([{ rows: segment.rows, columns }]));
    return columns;
  };
  return {
    rows: segment.rows,
    encoding: (index) => segment.columns[index].encoding,
    byteLength: () => 0,
    resident,
    load: async (indexes, scope) => ({ columns: resident(indexes, scope), bytesLoaded: 0 }),
  };
}

export function residentTable(fields: readonly Field[], segments: readonly Segment[]): TableSource {
  return { fields, segments: segments.map(residentSegment) };
}

export function rowCountOf(table: TableSource): number {
  return rowsIn(table.segments);
}

/** For planning. A table on the cluster is taken to be larger than any local one. */
export function expectedRowsOf(table: TableSource): number {
  return table.remote ? 1e10 : rowCountOf(table);
}
