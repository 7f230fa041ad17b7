import type { ArrayType } from '../../columns/arena.ts';
import { zero } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';

// What a format says of a cell. Inference decides the rest.
export const EMPTY = 0;
/** Text that may spell anything, as every cell of a CSV file does. */
export const LOOSE = 1;
/** Stated to be text. It may still spell a date, since JSON has no other way to write one. */
export const TEXT = 2;
/** Stated to be a number, so it has a decimal point whatever the file's other cells have. */
export const NUMBER = 3;
/** The JSON of an object or an array. */
export const OBJECT = 4;
export const ARRAY = 5;

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

export function textOf(bytes: Uint8Array, start: number, end: number): string {
  return utf8.decode(bytes.subarray(start, end));
}

/** One column of a `Grid`: for each row, a kind and a range of the grid's bytes. Rows that are not set are empty. */
export class Cells {
  kinds: Uint8Array;
  starts: Int32Array;
  ends: Int32Array;

  /** With `scratch`, they are in the arena until they outgrow their capacity, so routines can fill them. */
  constructor(capacity: number, scratch?: Scope) {
    const make = <View extends Uint8Array | Int32Array>(
      type: ArrayType<View> & (new (length: number) => View),
    ): View => (scratch ? zero(scratch.arena, scratch.array(type, capacity)) : new type(capacity));
    this.kinds = make<Uint8Array>(Uint8Array);
    this.starts = make<Int32Array>(Int32Array);
    this.ends = make<Int32Array>(Int32Array);
  }

  /** A part that shares these cells. */
  range(from: number, to: number): Cells {
    const part = new Cells(0);
    part.kinds = this.kinds.subarray(from, to);
    part.starts = this.starts.subarray(from, to);
    part.ends = this.ends.subarray(from, to);
    return part;
  }

  set(row: number, kind: number, start: number, end: number): void {
    if (row >= this.kinds.length) this.reserve(row * 2 + 1);
    this.kinds[row] = kind;
    this.starts[row] = start;
    this.ends[row] = end;
  }

  reserve(capacity: number): void {
    if (capacity <= this.kinds.length) return;
    const grown = new Cells(capacity);
    grown.kinds.set(this.kinds);
    grown.starts.set(this.starts);
    grown.ends.set(this.ends);
    this.kinds = grown.kinds;
    this.starts = grown.starts;
    this.ends = grown.ends;
  }
}

/** Some rows, split into cells. Every format is brought to this form, and all that follows is shared. */
export interface Grid {
  /** Ends with the grid. */
  readonly scratch: Scope;
  /** UTF-8 in the arena, with quotes and escapes undone. */
  readonly bytes: Uint8Array;
  /** The line on which each row starts. */
  readonly lines: readonly number[];
  readonly columns: ReadonlyMap<string, Cells>;
}

export function gridOf(
  { bytes, scratch }: Pick<Grid, 'bytes' | 'scratch'>,
  lines: readonly number[],
  columns: ReadonlyMap<string, Cells>,
): Grid {
  for (const cells of columns.values()) cells.reserve(lines.length);
  return { scratch, bytes, lines, columns };
}

/** Whole rows of a file. Splitting them may overwrite `bytes`. */
export interface Piece {
  /** For the grid that is made of it. */
  readonly scratch: Scope;
  readonly bytes: Uint8Array;
  /** The number of its first line. */
  readonly line: number;
  /** At least as many as its rows, unless it is damaged XML. */
  readonly rowEnds: number;
  readonly isFirst: boolean;
  readonly isLast: boolean;
}

/** Where a piece ends, with the lines and rows that end in it. */
export interface Cut {
  readonly end: number;
  readonly lines: number;
  readonly rowEnds: number;
}

/** The lines on which a row of data may start. */
export interface LineRange {
  readonly firstRow: number;
  readonly lastRow: number;
}
