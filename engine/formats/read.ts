import { ownersOf, type Segment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import { residentTable, type SegmentSource, type TableSource } from '../columns/table-source.ts';
import { BodkinError } from '../errors.ts';
import { Execution } from '../scheduling/execution.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import type { Work } from '../scheduling/task.ts';
import type { Field } from '../types/data-type.ts';
import { openArrowFile } from './arrow/read-file.ts';
import { ArrowStream, findInnerStream } from './arrow/read-stream.ts';
import { gunzipBody } from './compression/gzip.ts';
import { ByteQueue } from './input/byte-queue.ts';
import type { FileSegment } from './input/file-table.ts';
import { RangedFile } from './input/ranged-file.ts';
import { type InputFormat, isReadByRange, OPENERS } from './input-formats.ts';
import { type ByteSource, chunksOf, type ReadOptions, type TableReader } from './reader.ts';
import { HEAD_BYTES, recognize } from './recognize.ts';
import { runAhead } from './run-ahead.ts';
import { readText } from './text/index.ts';

export { type ByteSource, MAX_SEGMENT_ROWS, type ReadOptions, sourceOfBytes, type TableReader } from './reader.ts';

const LIBRARY_SEGMENT_BYTES = 64 * 2 ** 20;

/**
 * Reads a body in any format, recognized by its first bytes and then by its content type. Its segments are decoded one
 * ahead, so a caller that stops early awaits the iterator's `return` before it closes `execution`.
 */
export async function readTable(
  body: AsyncIterable<Uint8Array>,
  options: ReadOptions,
  execution: Execution,
): Promise<TableReader> {
  let queue = new ByteQueue(body, options.releaseChunk);
  const formatAtFront = async (): Promise<InputFormat> =>
    recognize(await execution.run(queue.peek(HEAD_BYTES)), options.contentType);
  let format = await formatAtFront();
  if (format === 'gzip') {
    queue = new ByteQueue(gunzipBody(queue.stream(), options.gunzip, options.onExpanded));
    format = await formatAtFront();
  }
  if (format === 'gzip') throw new BodkinError('invalid_file', 'The file is compressed with gzip twice. Undo one.');

  const inFile = format === 'arrowFile';
  const start = inFile ? await execution.run(findInnerStream(queue)) : undefined;
  if (format === 'arrowStream' || start !== undefined) {
    await execution.run(queue.take(start ?? 0));
    const stream = await execution.run(ArrowStream.open(queue, { ...options, inFile }, execution.scope));
    return readerOf(stream.fields, arrivingSegments(stream, execution), execution);
  }

  const source = await options.spool(queue.stream());
  if (!isReadByRange(format)) return readText(format, source, options, execution);
  const table = await execution.run(OPENERS[format](new RangedFile(source), options.segmentBytes, execution.scope));
  return readerOf(table.fields, table.segments, execution);
}

async function* arrivingSegments(stream: ArrowStream, execution: Execution): AsyncGenerator<FileSegment> {
  const next = (): Promise<FileSegment | undefined> => execution.run(stream.nextSegment());
  for (let segment = await next(); segment; segment = await next()) yield segment;
}

function readerOf(
  fields: readonly Field[],
  found: AsyncIterable<FileSegment> | Iterable<FileSegment>,
  execution: Execution,
): TableReader {
  return { fields, segments: runAhead(found, (segment, scope) => loadWhole(segment, fields, scope), execution) };
}

function* loadWhole(segment: FileSegment, fields: readonly Field[], scope: Scope): Work<Segment> {
  const { columns } = yield* segment.load([...fields.keys()], scope);
  return { rows: segment.rows, columns };
}

/**
 * Opens a file that stays where it is. Parquet and Arrow files are read by range, when a query needs their columns.
 * Any other is read now, and kept in `execution.scope`. Either way the table is valid until `execution` is closed.
 */
export async function openTable(source: ByteSource, options: ReadOptions, execution: Execution): Promise<TableSource> {
  const file = new RangedFile(source);
  const [head] = await execution.run(file.read([{ offset: 0, length: Math.min(HEAD_BYTES, file.size) }]));
  const format = recognize(head, options.contentType);
  if (isReadByRange(format)) {
    const table = await execution.run(OPENERS[format](file, options.segmentBytes, execution.scope));
    return {
      fields: table.fields,
      segments: table.segments.map((segment) => rangedSegment(segment, execution.runtime)),
    };
  }
  const reader = await (format === 'gzip' || format === 'arrowStream'
    ? readTable(chunksOf(source), options, execution)
    : readText(format, source, options, execution));
  const segments: Segment[] = [];
  for await (const segment of reader.segments) {
    execution.scope.hold(ownersOf([segment]));
    segments.push(segment);
  }
  return residentTable(reader.fields, segments);
}

function rangedSegment(segment: FileSegment, runtime: Runtime): SegmentSource {
  return {
    rows: segment.rows,
    encoding: () => undefined,
    byteLength: (columns) => Math.ceil(segment.byteLength(columns)),
    resident: (columns) => (columns.length === 0 ? [] : undefined),
    async load(columns, scope) {
      const loading = new Execution(runtime);
      try {
        return await loading.run(segment.load(columns, scope));
      } finally {
        loading.close();
      }
    },
  };
}

/** Reads an Arrow file or stream into `scope`, on the calling thread. */
export function readArrowSync(
  bytes: Uint8Array,
  scope: Scope,
  runtime: Runtime,
): { fields: readonly Field[]; segments: Segment[] } {
  const format = recognize(bytes.subarray(0, HEAD_BYTES), 'application/vnd.apache.arrow.stream');
  if (format !== 'arrowFile' && format !== 'arrowStream') {
    throw new BodkinError('invalid_file', `The bytes are no Arrow file or stream: they start as ${format} does.`);
  }
  function* readAll(scratch: Scope): Work<{ fields: readonly Field[]; segments: Segment[] }> {
    const segments: Segment[] = [];
    if (format === 'arrowFile') {
      const table = yield* openArrowFile(new RangedFile(bytes), LIBRARY_SEGMENT_BYTES, scratch);
      for (const segment of table.segments) segments.push(yield* loadWhole(segment, table.fields, scope));
      return { fields: table.fields, segments };
    }
    const stream = yield* ArrowStream.open(new ByteQueue(bytes), { segmentBytes: LIBRARY_SEGMENT_BYTES }, scratch);
    for (let segment = yield* stream.nextSegment(); segment; segment = yield* stream.nextSegment()) {
      segments.push(yield* loadWhole(segment, stream.fields, scope));
    }
    return { fields: stream.fields, segments };
  }
  const execution = new Execution(runtime);
  try {
    return execution.runSync(readAll(execution.scope));
  } finally {
    execution.close();
  }
}
