import type { Segment } from '../columns/column.ts';
import { BodkinError } from '../errors.ts';
import type { Execution } from '../scheduling/execution.ts';
import type { Field } from '../types/data-type.ts';

/** The formats of a result. The first is the default. */
export const RESULT_FORMATS = [
  { name: 'json', mediaType: 'application/json' },
  { name: 'arrow', mediaType: 'application/vnd.apache.arrow.stream' },
  { name: 'feather', mediaType: 'application/vnd.apache.arrow.file' },
  { name: 'ndjson', mediaType: 'application/x-ndjson' },
  { name: 'csv', mediaType: 'text/csv' },
  { name: 'parquet', mediaType: 'application/vnd.apache.parquet' },
] as const;

export type ResultFormat = (typeof RESULT_FORMATS)[number]['name'];

export interface Result {
  readonly fields: readonly Field[];
  /** Each batch is alive until the next is asked for. */
  readonly batches: AsyncIterable<readonly Segment[]> | Iterable<readonly Segment[]>;
}

export interface WriteOptions {
  /** Writes int64, uint64 and decimal values as JSON strings. */
  readonly numbersAsStrings?: boolean;
  /** What follows `rowCount` in a JSON result. It is asked for after the last row. */
  readonly trailer?: () => object;
}

/**
 * Encodes a result, in chunks of unshared bytes that the caller may keep. Nothing is given before the first rows are
 * computed, and a small result is one chunk, given once `batches` has ended.
 */
export async function* writeResult(
  _format: ResultFormat,
  _result: Result,
  _options: WriteOptions,
  _execution: Execution,
): AsyncGenerator<Uint8Array> {
  yield Promise.reject(new BodkinError('unsupported', 'No format can be written yet.'));
}
