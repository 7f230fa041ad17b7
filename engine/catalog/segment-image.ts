import type { Arena } from '../columns/arena.ts';
import { BLOCK_ROWS, blockCount, type Column, type Segment, ZONE_LENGTH } from '../columns/column.ts';
import { LANE_BYTES } from '../columns/lane.ts';
import { digestOf } from './digest.ts';
import { type StoredColumn, type StoredSegment, storeEncoding } from './manifest.ts';
import type { ByteRange } from './store.ts';

const ZONE_BYTES = ZONE_LENGTH * Float64Array.BYTES_PER_ELEMENT;

/** A segment as an object of the store: its columns' parts end to end, exactly as they lie in an arena. */
export interface SegmentImage {
  readonly segment: StoredSegment;
  /** The columns, and views of their parts, which last only as long as the columns are held. */
  readonly resident: Segment;
  readonly parts: readonly Uint8Array[];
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

/** Views of a column's parts, in the order in which they are stored. */
export function partsOf(arena: Arena, column: Column, rows: number): Uint8Array[] {
  const { dictionary } = column;
  return [
    ...ROW_PARTS.flatMap((part) =>
      column[part] ? [arena.view(Uint8Array, column[part], partBytes(part, column, rows))] : [],
    ),
    ...(dictionary ? [arena.view(Uint8Array, dictionary.address, dictionary.byteLength)] : []),
  ];
}

export async function imageOf(
  arena: Arena,
  resident: Segment,
  id: string = crypto.randomUUID(),
): Promise<SegmentImage> {
  const { rows, columns } = resident;
  const parts = columns.map((column) => partsOf(arena, column, rows));
  let end = 0;
  const stored = columns.map(async (column, index): Promise<StoredColumn> => {
    const ranges = parts[index].map(({ length }): ByteRange => {
      end += length;
      return [end - length, length];
    });
    const [data, validity, zones] = ROW_PARTS.map((part) => (column[part] ? ranges.shift() : undefined));
    const placed = { encoding: storeEncoding(column.encoding), data: data as ByteRange, validity, zones };
    if (!column.dictionary) return placed;
    const digest = await digestOf(parts[index][parts[index].length - 1].slice());
    return { ...placed, dictionary: { range: ranges[0], size: column.dictionary.size, digest } };
  });
  return { segment: { id, rows, byteLength: end, columns: await Promise.all(stored) }, resident, parts: parts.flat() };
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
