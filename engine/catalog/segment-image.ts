import type { Address, Arena } from '../columns/arena.ts';
import { BLOCK_ROWS, blockCount, type Column, type Segment, ZONE_LENGTH } from '../columns/column.ts';
import { LANE_BYTES } from '../columns/lane.ts';
import { digestOf } from './digest.ts';
import { type StoredColumn, type StoredSegment, storeEncoding } from './manifest.ts';
import type { ByteRange } from './store.ts';

const ZONE_BYTES = ZONE_LENGTH * Float64Array.BYTES_PER_ELEMENT;

/** A segment as an object of the store: its columns' parts end to end, exactly as they lie in an arena. */
export interface SegmentImage {
  readonly segment: StoredSegment;
  readonly bytes: Uint8Array;
}

/** The parts of a column that grow with its rows. */
export type RowPart = 'data' | 'validity' | 'zones';
export const ROW_PARTS: readonly RowPart[] = ['data', 'validity', 'zones'];

/** The bytes that a part takes for so many rows. */
export function partBytes(part: RowPart, { encoding }: Column | StoredColumn, rows: number): number {
  if (part === 'data') return rows * LANE_BYTES[encoding.lane];
  return part === 'validity' ? rows : blockCount(rows) * ZONE_BYTES;
}

/** The bytes of a column without its dictionary. */
export function rowBytes(column: Column | StoredColumn, rows: number): number {
  return ROW_PARTS.reduce((bytes, part) => bytes + (column[part] ? partBytes(part, column, rows) : 0), 0);
}

export function columnBytes(column: Column, rows: number): number {
  return rowBytes(column, rows) + (column.dictionary?.byteLength ?? 0);
}

export async function imageOf(arena: Arena, { rows, columns }: Segment): Promise<SegmentImage> {
  const bytes = new Uint8Array(columns.reduce((sum, column) => sum + columnBytes(column, rows), 0));
  let end = 0;
  const write = (address: Address, length: number): ByteRange => {
    bytes.set(arena.view(Uint8Array, address, length), end);
    end += length;
    return [end - length, length];
  };
  const stored = columns.map(async (column): Promise<StoredColumn> => {
    const writePart = (part: RowPart): ByteRange => write(column[part], partBytes(part, column, rows));
    const parts = {
      encoding: storeEncoding(column.encoding),
      data: writePart('data'),
      validity: column.validity ? writePart('validity') : undefined,
      zones: column.zones ? writePart('zones') : undefined,
    };
    if (!column.dictionary) return parts;
    const { address, size, byteLength } = column.dictionary;
    const range = write(address, byteLength);
    return { ...parts, dictionary: { range, size, digest: await digestOf(cut(bytes, range)) } };
  });
  const segment = { id: crypto.randomUUID(), rows, byteLength: bytes.length, columns: await Promise.all(stored) };
  return { segment, bytes };
}

/** Whether each part is as long as the segment's rows need. Kernels trust these lengths. */
export function isSound({ rows, columns }: StoredSegment): boolean {
  return columns.every(
    (column) =>
      ROW_PARTS.every((part) => !column[part] || column[part][1] === partBytes(part, column, rows)) &&
      (column.dictionary ? column.dictionary.range[1] > column.dictionary.size * 4 : column.encoding.form !== 'coded'),
  );
}

/** Where a part holds the rows from `from`, which starts a block. */
export function partRange(part: RowPart, column: StoredColumn, from: number, rows: number): ByteRange | undefined {
  const whole = column[part];
  return whole && [whole[0] + partBytes(part, column, from), partBytes(part, column, rows)];
}

/** The rows, in whole blocks, of which a segment's columns take about `bytes`. */
export function rowsWithin({ rows, byteLength }: StoredSegment, bytes: number): number {
  return byteLength <= bytes ? rows : blockCount((rows * bytes) / byteLength) * BLOCK_ROWS;
}

export function cut(bytes: Uint8Array, [offset, length]: ByteRange): Uint8Array {
  return bytes.subarray(offset, offset + length);
}
