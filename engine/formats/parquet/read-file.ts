import { type FileMetaData, parquetMetadata, type RowGroup } from 'hyparquet';
import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import { performEach, type Work } from '../../scheduling/task.ts';
import type { DataType } from '../../types/data-type.ts';
import { textReader } from '../../types/parse-value.ts';
import { readFramedMessage } from '../arrow/message.ts';
import { readSchema } from '../arrow/read-schema.ts';
import { isCodec } from '../compression/codecs.ts';
import { cutShort, damaged, decoding } from '../input/faults.ts';
import { DECODE_COST, type FileSegment, type FileTable, withScratch } from '../input/file-table.ts';
import { COLUMNAR_EXPANSION, checkExpansion, checkMetadataSize, NESTED_VALUE_BYTES } from '../input/limits.ts';
import { type RangedFile, totalLength } from '../input/ranged-file.ts';
import { type Batch, cutSegments, type Piece, rowsIn } from '../input/segment-cutter.ts';
import { type ColumnPages, decodeParquetColumn, type PageRun } from './decode-column.ts';
import { type Chunk, choosePages, type PageChoice } from './page-index.ts';
import { type Leaf, leavesOf, type ParquetColumn, readColumns } from './schema.ts';
import { checkThrift, cursorOver } from './thrift.ts';

/** Starts and ends a Parquet file. */
export const PARQUET_MAGIC = new TextEncoder().encode('PAR1');

/** The key under which Arrow's writers keep their own schema. */
export const ARROW_SCHEMA_KEY = 'ARROW:schema';

/** The metadata's length, and the magic. */
const TRAILER_BYTES = 8;

interface Group extends Batch {
  readonly chunks: readonly Chunk[];
}

export function* openParquetFile(file: RangedFile, segmentBytes: number): Work<FileTable> {
  const trailerAt = Math.max(0, file.size - TRAILER_BYTES);
  const [trailer] = yield* file.read([{ offset: trailerAt, length: file.size - trailerAt }]);
  if (!PARQUET_MAGIC.every((byte, n) => trailer[4 + n] === byte))
    throw cutShort('Parquet file', 'it does not end with a footer');
  const length = cursorOver(trailer).view.getUint32(0, true);
  checkMetadataSize(length);
  const [footer] = yield* file.read([{ offset: trailerAt - length, length: length + TRAILER_BYTES }]);

  const { columns, groups } = decoding('its Parquet metadata', () => {
    checkThrift(cursorOver(footer));
    return readMetadata(parquetMetadata(footer, { geoparquet: false }), file);
  });
  checkExpansion(
    file.size,
    groups.reduce((sum, group) => sum + group.bytes, 0),
    COLUMNAR_EXPANSION,
  );
  return {
    fields: columns.map(({ name, shape }) => ({ name, type: shape.type })),
    segments: cutSegments(groups, segmentBytes, columns.length).map((pieces) => parquetSegment(file, columns, pieces)),
  };
}

function readMetadata(metadata: FileMetaData, file: RangedFile): { columns: ParquetColumn[]; groups: Group[] } {
  const notes = metadata.key_value_metadata ?? [];
  const hint = arrowHint(notes.find((note) => note.key === ARROW_SCHEMA_KEY)?.value);
  const columns = readColumns(
    metadata.schema,
    hint,
    notes.some((note) => note.key?.startsWith('org.apache.spark')),
  );
  const leaves = columns.flatMap((column) => leavesOf(column.shape));
  const groups = metadata.row_groups.map((group) => readGroup(group, leaves, file));
  if (groups.reduce((sum, group) => sum + group.rows, 0) !== Number(metadata.num_rows)) {
    throw damaged('its row groups do not add up to its row count');
  }
  if (totalLength(groups.flatMap((group) => group.chunks)) > file.size) throw damaged('its column chunks overlap');
  return { columns, groups };
}

function arrowHint(base64: string | undefined): DataType | undefined {
  const bytes = base64 && textReader({ kind: 'binary' })(base64);
  if (!(bytes instanceof Uint8Array)) return undefined;
  const message = readFramedMessage(bytes);
  try {
    return message.kind === 'schema' ? { kind: 'struct', fields: readSchema(message.schema).fields } : undefined;
  } catch (error) {
    // Parquet keeps a list view as a plain list, which can be read.
    if (error instanceof BodkinError && error.code === 'unsupported') return undefined;
    throw error;
  }
}

function readGroup(group: RowGroup, leaves: readonly Leaf[], file: RangedFile): Group {
  const rows = countOf(group.num_rows);
  if (group.columns.length !== leaves.length) throw damaged('a row group does not match the schema');
  if (rows === 0) return { rows, bytes: 0, chunks: [] };
  const chunks = group.columns.map(({ meta_data: chunk, file_path: path, crypto_metadata: crypto }, n): Chunk => {
    const leaf = leaves[n];
    const refuse = (trait: string): BodkinError =>
      new BodkinError('unsupported', `The column "${leaf.path[0]}" ${trait}, so it cannot be read.`, {
        column: leaf.path[0],
      });
    if (path || crypto) throw refuse(path ? 'is kept in another file' : 'is encrypted');
    if (chunk?.type !== leaf.physical || !chunk.codec) throw damaged('a row group does not match the schema');
    if (chunk.codec !== 'UNCOMPRESSED' && !isCodec(chunk.codec)) throw refuse(`is compressed with ${chunk.codec}`);
    const starts = [chunk.data_page_offset, chunk.dictionary_page_offset ?? 0n]
      .map(countOf)
      .filter((start) => start > 0);
    const extent = { offset: Math.min(...starts), length: countOf(chunk.total_compressed_size) };
    file.check(extent);
    const levels = countOf(chunk.num_values);
    if (leaf.repeated > 0 ? levels < rows : levels !== rows)
      throw damaged('a column chunk does not hold the rows that it declares');
    const valueBytes = leaf.path.length > 1 || leaf.repeated > 0 ? NESTED_VALUE_BYTES * (1 + leaf.repeated) : 0;
    const bytes = Math.max(
      countOf(chunk.total_uncompressed_size),
      levels * (valueBytes + (Math.min(leaf.width, 32) || 4)),
    );
    return { ...extent, leaf, codec: isCodec(chunk.codec) ? chunk.codec : undefined, levels, rows, bytes };
  });
  return {
    rows,
    chunks,
    bytes: Math.max(
      rows,
      chunks.reduce((sum, chunk) => sum + chunk.bytes, 0),
    ),
  };
}

function countOf(declared: bigint): number {
  const count = Number(declared);
  if (Number.isSafeInteger(count) && count >= 0) return count;
  throw damaged(`its Parquet metadata declares a size of ${declared}`);
}

function parquetSegment(file: RangedFile, all: readonly ParquetColumn[], pieces: readonly Piece<Group>[]): FileSegment {
  const rows = rowsIn(pieces);
  const chunkNumbers = (column: number): number[] => leavesOf(all[column].shape).map((leaf) => leaf.chunk);
  const byteLength = (columns: readonly number[]): number =>
    columns
      .flatMap(chunkNumbers)
      .flatMap((n) => pieces.map(({ batch, from, to }) => (batch.chunks[n].bytes * (to - from)) / batch.rows))
      .reduce((sum, bytes) => sum + bytes, 0);

  function* loadPages(columns: readonly number[], scope: Scope): Work<{ items: ColumnPages[]; bytesLoaded: number }> {
    const choices: PageChoice[] = [];
    for (const n of columns.flatMap(chunkNumbers)) {
      for (const { batch, from, to } of pieces)
        choices.push(yield* choosePages(file, batch.chunks[n], from, to, scope));
    }
    const extents = choices.flatMap((choice) => choice.extents);
    const addresses = yield* file.load(extents, scope);
    let [nextChoice, nextAddress] = [0, 0];
    const runOf = ({ codec }: Chunk): PageRun => {
      const { extents: pages, ...wanted } = choices[nextChoice++];
      return { ...wanted, codec, spans: pages.map(({ length }) => ({ address: addresses[nextAddress++], length })) };
    };
    const items = columns.map((column) => ({
      ...all[column],
      runs: chunkNumbers(column).map((n) => pieces.map(({ batch }) => runOf(batch.chunks[n]))),
    }));
    return { items, bytesLoaded: totalLength(extents) };
  }

  return {
    rows,
    byteLength,
    load: (columns, scope) =>
      withScratch(scope, function* (scratch) {
        const { items, bytesLoaded } = yield* loadPages(columns, scratch);
        const cost = (byteLength(columns) / 4) * DECODE_COST;
        return { columns: yield* performEach(decodeParquetColumn, items, { cost, scope }), bytesLoaded };
      }),
  };
}
