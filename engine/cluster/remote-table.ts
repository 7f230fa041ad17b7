import type { RowFilter } from '../catalog/row-filter.ts';
import type { Segment } from '../columns/column.ts';
import type { SegmentSource } from '../columns/table-source.ts';
import type { PlanNode } from '../plan/node.ts';
import { inputsOf } from '../plan/tree.ts';
import type { Field } from '../types/data-type.ts';
import type { Cluster, ClusterTable } from './port.ts';

/** One request's way to the cluster. */
export interface ClusterLink {
  readonly cluster: Cluster;
  readonly signal: AbortSignal | undefined;
  /** Puts rows outside the arena until the request ends, for steps that must see them all. */
  store(segments: AsyncIterable<Segment>): Promise<SegmentSource[]>;
}

/** A table whose rows are on the cluster. They have no order. */
export interface RemoteTable extends ClusterTable {
  readonly link: ClusterLink;
  /** The caller sees only the rows that pass it. */
  readonly filter?: RowFilter;
}

/** What a scan asks of the cluster, in place of the steps that were below it. */
export interface Statement {
  readonly sql: string;
  readonly link: ClusterLink;
  /** What it selects. */
  readonly fields: readonly Field[];
  /** It reads a table of which the caller may see only some rows. */
  readonly isFiltered: boolean;
  /** A token's filter that has no SQL form, and so has to be applied to the rows as they arrive. */
  readonly filter?: RowFilter;
}

export function readsCluster(node: PlanNode): boolean {
  return node.kind === 'scan' ? Boolean(node.table.remote ?? node.statement) : inputsOf(node).some(readsCluster);
}

/** What follows a statement's columns in `explain`. */
export function explainStatement({ sql, filter }: Statement, indent: string): string {
  const newLine = `\n${indent}    `;
  // Only the line breaks between steps are indented, so that the SQL can be copied and run.
  const lines = sql.replace(/'[^']*'|"[^"]*"|\n/g, (token) => (token === '\n' ? newLine : token));
  return `${filter ? ", then the token's filter" : ''}${newLine}${lines}`;
}
