import type { Segment } from '../columns/column.ts';
import type { Field } from '../types/data-type.ts';
import type { TextOptions } from './text/index.ts';

/** The most rows that a reader puts in one segment. */
export const MAX_SEGMENT_ROWS = 1_048_576;

/** A file that can be read by range. */
export interface ByteSource {
  readonly size: number;
  /** Exactly these bytes, which lie within `size`. The caller does not change them. */
  read(offset: number, length: number): Promise<Uint8Array>;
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
  spool(stream: ReadableStream<Uint8Array>): Promise<ByteSource>;
}

export interface TableReader {
  readonly fields: readonly Field[];
  /** None is empty, and each is alive until the next is asked for. A file is only known to be sound once they end. */
  readonly segments: AsyncIterable<Segment>;
}

export function sourceOfBytes(bytes: Uint8Array): ByteSource {
  return { size: bytes.length, read: async (offset, length) => bytes.subarray(offset, offset + length) };
}
