import type { Segment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import type { TableSource } from '../columns/table-source.ts';
import { BodkinError } from '../errors.ts';
import type { Execution } from '../scheduling/execution.ts';
import type { Field } from '../types/data-type.ts';
import type { ByteSource, ReadOptions, TableReader } from './reader.ts';

export { type ByteSource, MAX_SEGMENT_ROWS, type ReadOptions, sourceOfBytes, type TableReader } from './reader.ts';

/** Reads a body in any format, recognized by its first bytes and then by its content type. */
export async function readTable(
  _body: ReadableStream<Uint8Array>,
  _options: ReadOptions,
  _execution: Execution,
): Promise<TableReader> {
  throw new BodkinError('unsupported', 'No format can be read yet.');
}

/**
 * Opens a file that stays where it is. Parquet and Arrow files are read by range, when a query needs their columns.
 * Any other is read now, and kept in `execution.scope`. Either way the table is valid until `execution` is closed.
 */
export async function openTable(_source: ByteSource, _options: ReadOptions, _execution: Execution): Promise<TableSource> {
  throw new BodkinError('unsupported', 'No format can be read yet.');
}

/** Reads an Arrow file or stream on the calling thread. */
export function readArrowSync(_bytes: Uint8Array, _scope: Scope): { fields: readonly Field[]; segments: Segment[] } {
  throw new BodkinError('unsupported', 'No format can be read yet.');
}
