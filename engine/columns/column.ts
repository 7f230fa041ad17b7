import type { Address, Arena } from './arena.ts';
import { type FloatLane, type IntLane, LANE_ARRAY, LANE_BYTES, type LaneArray } from './lane.ts';

/** The rows that a kernel takes in one call, and that one zone describes. */
export const BLOCK_ROWS = 16_384;

/** A zone is three float64s: the least and greatest stored number of a block, and its count of nulls and NaNs. */
export const ZONE_LENGTH = 3;

/** Numbers kept as integers: counted types, bools as 0 and 1, and floats that equal `stored / 10 ** scale`. */
export interface WholeEncoding {
  readonly form: 'whole';
  readonly lane: IntLane;
  readonly low: bigint;
  readonly high: bigint;
  /** 0 unless the column's type is a float. */
  readonly scale: number;
}

export interface FloatEncoding {
  readonly form: 'float';
  readonly lane: FloatLane;
  readonly low: number;
  readonly high: number;
  readonly hasNaN: boolean;
}

/** Positions in a dictionary: text, binary, lists, structs, and counted values that pass 64 bits. */
export interface CodedEncoding {
  readonly form: 'coded';
  readonly lane: IntLane;
}

/** How one segment stores one column. `low` and `high` bound the stored numbers of the rows present, maybe loosely. */
export type Encoding = WholeEncoding | FloatEncoding | CodedEncoding;

/**
 * Distinct byte strings in byte order, so that codes compare as their values do. An allocation of its own holds
 * `size + 1` int32 offsets, then the bytes that they count into. It may have entries that no row uses.
 */
export interface Dictionary {
  readonly address: Address;
  readonly size: number;
  readonly byteLength: number;
}

/** An immutable column in an arena. It is plain data, so it passes to other threads. */
export interface Column {
  readonly encoding: Encoding;
  /** One stored number a row. That of a null row may be anything. */
  readonly data: Address;
  /** One byte a row, 1 where the value is present; or 0 if no row is null. */
  readonly validity: Address;
  /** One zone a block; or 0 if there are none. */
  readonly zones: Address;
  readonly dictionary?: Dictionary;
  /** The allocations that the addresses above point into. A scope that holds these keeps the column alive. */
  readonly owners: readonly Address[];
}

/** Consecutive rows of a table, with one encoding for each column. */
export interface Segment {
  readonly rows: number;
  readonly columns: readonly Column[];
}

export function blockCount(rows: number): number {
  return Math.ceil(rows / BLOCK_ROWS);
}

/** A column whose parts each start an allocation of their own. */
export function columnOf({ encoding, data, validity, zones, dictionary }: Omit<Column, 'owners'>): Column {
  const owners = [data, validity, zones, dictionary?.address ?? 0].filter(Boolean);
  return { encoding, data, validity, zones, dictionary, owners };
}

export function ownersOf(segments: readonly Segment[]): Address[] {
  const owners: Address[] = [];
  for (const { columns } of segments) for (const column of columns) owners.push(...column.owners);
  return owners;
}

/** The rows of a segment, with only some of its columns. */
export function columnsOf({ rows, columns }: Segment, from: number, to?: number): Segment {
  return { rows, columns: columns.slice(from, to) };
}

export function rowsIn(segments: readonly { readonly rows: number }[]): number {
  return segments.reduce((rows, segment) => rows + segment.rows, 0);
}

export function dataOf(arena: Arena, column: Column, rows: number): LaneArray {
  return arena.view(LANE_ARRAY[column.encoding.lane], column.data, rows);
}

export function validityOf(arena: Arena, column: Column, rows: number): Uint8Array | undefined {
  return column.validity ? arena.view(Uint8Array, column.validity, rows) : undefined;
}

/** The rows from `from` up to `to`, without copying. */
export function sliceSegment(segment: Segment, from: number, to: number): Segment {
  if (from === 0 && to === segment.rows) return segment;
  const firstZone = (from / BLOCK_ROWS) * ZONE_LENGTH * Float64Array.BYTES_PER_ELEMENT;
  const columns = segment.columns.map((column) => ({
    ...column,
    data: column.data + from * LANE_BYTES[column.encoding.lane],
    validity: column.validity && column.validity + from,
    zones: column.zones && from % BLOCK_ROWS === 0 ? column.zones + firstZone : 0,
  }));
  return { rows: to - from, columns };
}

/** The columns of both, which have as many rows, without copying. A segment ends wherever one of theirs does. */
export function sideBySide(left: readonly Segment[], right: readonly Segment[]): Segment[] {
  const segments: Segment[] = [];
  const unpaired = right.toReversed();
  for (const segment of left) {
    for (let from = 0; from < segment.rows; ) {
      const other = unpaired.pop() as Segment;
      const rows = Math.min(segment.rows - from, other.rows);
      if (rows < other.rows) unpaired.push(sliceSegment(other, rows, other.rows));
      const columns = [...sliceSegment(segment, from, from + rows).columns, ...sliceSegment(other, 0, rows).columns];
      if (rows > 0) segments.push({ rows, columns });
      from += rows;
    }
  }
  return segments;
}
