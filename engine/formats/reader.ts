import type { Arena } from '../columns/arena.ts';
import type { Column, Segment } from '../columns/column.ts';
import { copyInto } from '../columns/copy.ts';
import type { Field } from '../types/data-type.ts';
import type { Gunzip } from './compression/gzip.ts';
import { damaged } from './input/faults.ts';
import type { TextOptions } from './text/index.ts';

/** The most rows that a reader puts in one segment. */
export const MAX_SEGMENT_ROWS = 1_048_576;

/** A file that can be read by range. */
export interface ByteSource {
  readonly size: number;
  /** Exactly these bytes, which lie within `size`. The caller does not change them. */
  read(offset: number, length: number): Promise<Uint8Array>;
  /** The same without a copy, where the source can fill shared memory. */
  readInto?(offset: number, target: Uint8Array): Promise<void>;
}

export interface ReadOptions {
  /** Decides the format when the first bytes do not. */
  readonly contentType?: string;
  /** The columns of the table that the rows are appended to. Text is parsed with their types. */
  readonly fields?: readonly Field[];
  readonly text?: TextOptions;
  /** Roughly how much raw data goes into one segment. */
  readonly segmentBytes: number;
  /** Keeps a body whose format cannot be read as it arrives. The caller cleans it up. */
  spool(chunks: AsyncIterable<Uint8Array>): Promise<ByteSource>;
  /** Hears of a segment that is built a column at a time, and may give a function that gets each column in order. */
  readonly onSegment?: (rows: number, columnCount: number) => ((column: Column) => void) | undefined;
  /** Hears that a chunk of the body is no longer needed. */
  readonly releaseChunk?: (chunk: Uint8Array) => void;
  /** A platform's own way to undo gzip, as the result is read. */
  readonly gunzip?: Gunzip;
  /** Is told how far a gzip body has expanded, and may refuse it. */
  readonly onExpanded?: (bytes: number) => void;
}

export interface TableReader {
  readonly fields: readonly Field[];
  /** None is empty, and each is alive until the next is asked for. A file is only known to be sound once they end. */
  readonly segments: AsyncIterable<Segment>;
}

export function sourceOfBytes(bytes: Uint8Array): ByteSource {
  return { size: bytes.length, read: async (offset, length) => bytes.subarray(offset, offset + length) };
}

/** Fills arena memory, or any other, from a source. */
export async function readInto(source: ByteSource, offset: number, target: Uint8Array, arena?: Arena): Promise<void> {
  if (source.readInto) return source.readInto(offset, target);
  const bytes = await source.read(offset, target.length);
  if (bytes.length !== target.length) throw damaged('it changed size while it was read');
  if (arena) copyInto(arena, target, bytes);
  else target.set(bytes);
}

const CHUNK_BYTES = 2 ** 20;

export async function* chunksOf(source: ByteSource): AsyncGenerator<Uint8Array> {
  for (let offset = 0; offset < source.size; offset += CHUNK_BYTES) {
    yield source.read(offset, Math.min(CHUNK_BYTES, source.size - offset));
  }
}
