import type { Arena } from '../../columns/arena.ts';
import { ASCII, endsLine } from './ascii.ts';
import type { Cells } from './cells.ts';
import { splitPlainRows } from './csv-routines.ts';
import { MAX_COLUMNS, PIECE_BYTES } from './limits.ts';

const { LINE_FEED, QUOTE, RETURN, SPACE, TAB } = ASCII;

/** The cells of `width` columns, one column after another, each with room for `capacity` rows. */
export interface CellTable {
  readonly cells: Cells;
  readonly capacity: number;
  readonly width: number;
  readonly lines: number[];
}

/**
 * Splits CSV a row at a time, into ranges of its bytes. A quote counts only at the start of a cell, and spaces around a
 * cell are dropped. Doubled quotes are undone in place.
 */
export class CsvScanner {
  /** The row's cells. There is room for one more than `MAX_COLUMNS`, and any further ones share that place. */
  starts = new Int32Array(64);
  ends = new Int32Array(64);
  count = 0;
  /** The count of cells up to the last that is not empty. */
  extent = 0;
  /** The line on which the row starts, and its size. */
  line = 0;
  byteLength = 0;
  hasQuotes = false;
  /** A quote that is never closed, or text after a closing quote, with the cell where it is. */
  fault: { readonly kind: 'unclosed' | 'stray'; readonly cell: number; readonly line: number } | undefined;

  readonly #bytes: Uint8Array;
  readonly #separator: number;
  /** The place of the last separator, quote or line end that was taken. */
  #mark = -1;
  #at = 0;
  #nextLine = 0;

  constructor(bytes: Uint8Array, separator: number, line: number) {
    this.#bytes = bytes;
    this.#separator = separator;
    this.#nextLine = line;
  }

  get isAtEnd(): boolean {
    return this.#at >= this.#bytes.length;
  }

  nextRow(): void {
    const bytes = this.#bytes;
    const separator = this.#separator;
    const { length } = bytes;
    let { starts, ends } = this;
    let at = this.#at - 1;
    this.#mark = at;
    let count = 0;
    let extent = 0;
    let mark = 0;
    this.line = this.#nextLine;
    this.hasQuotes = false;
    this.fault = undefined;
    do {
      if (count === starts.length) {
        count = this.#makeRoom();
        ({ starts, ends } = this);
      }
      let start = at + 1;
      at = this.#nextMark();
      while (start < at && isPadding(bytes[start], separator)) start++;
      mark = at < length ? bytes[at] : LINE_FEED;
      if (mark === QUOTE) {
        at = start === at ? this.#takeQuoted(start + 1, count) : this.#takeWithQuotes(start, count);
        mark = at < length ? bytes[at] : LINE_FEED;
        if (ends[count] > starts[count]) extent = count + 1;
      } else {
        let end = at;
        while (end > start && isPadding(bytes[end - 1], separator)) end--;
        starts[count] = start;
        ends[count] = end;
        if (end > start) extent = count + 1;
      }
      count++;
    } while (mark === separator);
    this.count = count;
    this.extent = extent;
    this.byteLength = at - this.#at;
    this.#nextLine++;
    this.#at = (mark === RETURN && !endsLine(bytes, at) ? at + 1 : at) + 1;
  }

  /** Adds rows to a table in the arena for as long as they are plain. `nextRow` is left the first that is not. */
  takePlainRows({ cells, capacity, width, lines }: CellTable, lastRow: number, cursor: Int32Array, arena: Arena): void {
    cursor[0] = this.#at;
    const stop = splitPlainRows(arena)({
      text: this.#bytes.byteOffset,
      // What a return means depends on the byte after it, and so long a row need not be measured.
      limit: Math.min(this.#bytes.length - 1, this.#at + 2 * PIECE_BYTES),
      cursor: cursor.byteOffset,
      separator: this.#separator,
      from: lines.length,
      to: Math.min(capacity, lines.length + lastRow + 1 - this.#nextLine),
      kinds: cells.kinds.byteOffset,
      starts: cells.starts.byteOffset,
      ends: cells.ends.byteOffset,
      capacity,
      size: capacity * width,
    });
    while (lines.length < stop) lines.push(this.#nextLine++);
    this.#at = cursor[0];
  }

  /** Or the length of the bytes, if there is none. */
  #nextMark(): number {
    const bytes = this.#bytes;
    const separator = this.#separator;
    let at = this.#mark + 1;
    for (; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte === separator || (byte <= QUOTE && (byte === QUOTE || byte === LINE_FEED || byte === RETURN))) break;
    }
    this.#mark = Math.min(at, bytes.length);
    return this.#mark;
  }

  /** From just after an opening quote. Gives the place of the mark that ends the cell. */
  #takeQuoted(start: number, cell: number): number {
    const bytes = this.#bytes;
    const line = this.#nextLine;
    let isDoubled = false;
    let at = this.#nextMark();
    for (; at < bytes.length; at = this.#nextMark()) {
      if (bytes[at] !== QUOTE) {
        if (endsLine(bytes, at)) this.#nextLine++;
      } else if (at + 1 < bytes.length && bytes[at + 1] === QUOTE) {
        isDoubled = true;
        this.#nextMark();
      } else break;
    }
    this.hasQuotes = true;
    this.starts[cell] = start;
    this.ends[cell] = isDoubled ? undouble(bytes, start, at) : at;
    if (at === bytes.length) {
      this.fault = { kind: 'unclosed', cell, line };
      return at;
    }
    const end = this.#passQuotes();
    for (at++; at < end; at++) {
      if (!isPadding(bytes[at], this.#separator)) this.fault ??= { kind: 'stray', cell, line };
    }
    return end;
  }

  /** A cell such as `5" pipe`. */
  #takeWithQuotes(start: number, cell: number): number {
    const at = this.#passQuotes();
    let end = at;
    while (isPadding(this.#bytes[end - 1], this.#separator)) end--;
    this.starts[cell] = start;
    this.ends[cell] = end;
    return at;
  }

  #passQuotes(): number {
    let at = this.#nextMark();
    while (at < this.#bytes.length && this.#bytes[at] === QUOTE) at = this.#nextMark();
    return at;
  }

  /** Gives the place for the next cell. */
  #makeRoom(): number {
    const count = this.starts.length;
    if (count > MAX_COLUMNS) return MAX_COLUMNS;
    const grown = (cells: Int32Array): Int32Array<ArrayBuffer> => {
      const copy = new Int32Array(Math.min(count * 2, MAX_COLUMNS + 1));
      copy.set(cells);
      return copy;
    };
    this.starts = grown(this.starts);
    this.ends = grown(this.ends);
    return count;
  }
}

function isPadding(byte: number, separator: number): boolean {
  return byte <= SPACE && (byte === SPACE || byte === TAB) && byte !== separator;
}

/** Gives the new end. */
function undouble(bytes: Uint8Array, start: number, end: number): number {
  let to = start;
  for (let at = start; at < end; at += bytes[at] === QUOTE ? 2 : 1) bytes[to++] = bytes[at];
  return to;
}
