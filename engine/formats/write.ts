import { rowsIn, type Segment } from '../columns/column.ts';
import type { Execution } from '../scheduling/execution.ts';
import { onceThereIsRoom } from '../scheduling/room.ts';
import type { Field } from '../types/data-type.ts';
import { arrowWriter } from './arrow/writer.ts';
import { joinBytes } from './bytes.ts';
import type { Dialect } from './output/cells.ts';
import { type ODataEnvelope, odataWriter } from './output/odata-writer.ts';
import type { ResultWriter } from './output/result-writer.ts';
import { slicesOf } from './output/slices.ts';
import { textWriter } from './output/text-writer.ts';
import { parquetWriter } from './parquet/writer.ts';
import { runAhead } from './run-ahead.ts';

interface FormatDefinition {
  readonly name: string;
  readonly mediaType: string;
  /** A terminal can show it, and it is worth compressing. */
  readonly isText: boolean;
  readonly writer: (fields: readonly Field[], options: WriteOptions) => ResultWriter<unknown>;
}

/** The formats of a result. The first is the default. The API, its description and the command all read this. */
export const RESULT_FORMATS = [
  { name: 'json', mediaType: 'application/json', isText: true, writer: asText('json') },
  { name: 'arrow', mediaType: 'application/vnd.apache.arrow.stream', isText: false, writer: asArrow('stream') },
  { name: 'feather', mediaType: 'application/vnd.apache.arrow.file', isText: false, writer: asArrow('file') },
  { name: 'ndjson', mediaType: 'application/x-ndjson', isText: true, writer: asText('ndjson') },
  { name: 'csv', mediaType: 'text/csv', isText: true, writer: asText('csv') },
  { name: 'tsv', mediaType: 'text/tab-separated-values', isText: true, writer: asText('csv', '\t') },
  { name: 'parquet', mediaType: 'application/vnd.apache.parquet', isText: false, writer: parquetWriter },
] as const satisfies readonly FormatDefinition[];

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
  /** Makes a JSON result an OData collection. */
  readonly odata?: ODataEnvelope;
}

/** Parts smaller than this are joined before they go out. */
const CHUNK_BYTES = 64 * 2 ** 10;

/**
 * Encodes a result, in chunks of unshared bytes that the caller may keep. Nothing is given before the first rows are
 * computed, and a small result is one chunk, given once `batches` has ended. Rows are encoded one step ahead, so a
 * caller that stops early awaits `return` before it closes `execution`.
 */
export async function* writeResult(
  format: ResultFormat,
  { fields, batches }: Result,
  options: WriteOptions,
  execution: Execution,
): AsyncGenerator<Uint8Array> {
  const { pool } = execution.runtime;
  const writer = (RESULT_FORMATS.find(({ name }) => name === format) as FormatDefinition).writer(fields, options);
  let held = writer.start(execution.scope);
  let [heldBytes, rowCount] = [0, 0];
  // Only the first step ends before anything has been given.
  let steps = 0;
  const encode: typeof writer.encode = (slices, scope) =>
    steps++ > 0 ? onceThereIsRoom((own) => writer.encode(slices, own), execution, scope) : writer.encode(slices, scope);
  const flush = (): Uint8Array => {
    const parts = held;
    [held, heldBytes] = [[], 0];
    return parts.length === 1 ? parts[0] : joinBytes(parts);
  };

  for await (const segments of batches) {
    rowCount += rowsIn(segments);
    execution.allowance?.addResultRows(rowsIn(segments));
    const runs = slicesOf(execution.scope, fields, segments, pool?.size ?? 1, writer.sliceBytes);
    for await (const encoded of runAhead(runs, encode, execution)) {
      for (const parts of encoded.map(writer.add)) {
        for (const part of parts) {
          held.push(part);
          heldBytes += part.length;
          if (heldBytes >= CHUNK_BYTES) yield flush();
        }
      }
    }
  }
  yield joinBytes([...held, ...writer.finish(rowCount)]);
}

function asText(format: Dialect['format'], separator?: Dialect['separator']): FormatDefinition['writer'] {
  return (fields, { numbersAsStrings = false, odata, trailer }) =>
    odata
      ? odataWriter(fields, odata, numbersAsStrings)
      : textWriter(fields, { format, separator, numbersAsStrings }, trailer);
}

function asArrow(form: 'stream' | 'file'): FormatDefinition['writer'] {
  return (fields) => arrowWriter(fields, form === 'file');
}
