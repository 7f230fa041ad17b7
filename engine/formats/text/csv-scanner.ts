import { ASCII, endsLine } from './ascii.ts';
import { type Cells, EMPTY, LOOSE } from './cells.ts';
import { findMarks, isPadding } from './csv-marks.ts';
import { MAX_COLUMNS, PIECE_BYTES } from './limits.ts';

const { LINE_FEED, QUOTE, RETURN, SPACE } = ASCII;

const [FILLED, UNFILLED] = [LOOSE, EMPTY];

/** The cells of `width` columns, one column after another, each with room for `capacity` rows. */
export interface CellTable {
  readonly cells: Cells;
  readonly capacity: number;
  readonly width: number;
  readonly lines: number[];
}

/**
 * Splits CSV a row at a time, into ranges of its bytes. A quote counts only at the start of a cell, and spaces around a
 * cell are dropped. Doubled quotes are undone in place. A thread uses one scanner at a time.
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
  readonly #marks: Int32Array;
  #marksTaken = 0;
  #at = 0;
  #nextLine = 0;

  constructor(bytes: Uint8Array, separator: number, line: number) {
    this.#bytes = bytes;
    this.#separator = separator;
    this.#marks = findMarks(bytes, separator);
    this.#nextLine = line;
  }

  get isAtEnd(): boolean {
    return this.#at >= this.#bytes.length;
  }

  nextRow(): void {
    const bytes = this.#bytes;
    const separator = this.#separator;
    const marks = this.#marks;
    const { length } = bytes;
    let { starts, ends } = this;
    let at = this.#at - 1;
    let taken = this.#marksTaken;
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
      at = marks[taken++];
      while (start < at && isPadding(bytes[start], separator)) start++;
      mark = at < length ? bytes[at] : LINE_FEED;
      if (mark === QUOTE) {
        this.#marksTaken = taken;
        at = start === at ? this.#takeQuoted(start + 1, count) : this.#takeWithQuotes(start, count);
        taken = this.#marksTaken;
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
    this.#at = (mark === RETURN && !endsLine(bytes, at) ? marks[taken++] : at) + 1;
    this.#marksTaken = taken;
  }

  /**
   * Adds rows to the table for as long as they are plain: as wide as the table, not empty, and with no space around a
   * cell and nothing special within quotes. That takes half the time of `nextRow`, which is left the first that is not.
   */
  takePlainRows({ cells, capacity, width, lines }: CellTable, lastRow: number): void {
    const { kinds, starts, ends } = cells;
    const bytes = this.#bytes;
    const marks = this.#marks;
    const separator = this.#separator;
    // Reading a little past a mark is safe short of the end, and so long a row need not be measured.
    const limit = Math.min(bytes.length - 2, this.#at + 2 * PIECE_BYTES);
    for (let row = lines.length; row < capacity && this.#nextLine <= lastRow; row++) {
      let taken = this.#marksTaken;
      let at = this.#at - 1;
      let mark = separator;
      let sizes = 0;
      let cell = 0;
      for (let to = row; cell < width && mark === separator; cell++, to = (to + capacity) | 0) {
        let start = (at + 1) | 0;
        let end = marks[taken];
        if (end >= limit) return;
        at = end;
        mark = bytes[at];
        if (mark === QUOTE && end === start) {
          start++;
          end = marks[++taken];
          if (end >= limit || bytes[end] !== QUOTE) return;
          at = marks[++taken];
          if (at !== end + 1) return;
          mark = bytes[at];
        } else if (end > start && (bytes[start] <= SPACE || bytes[end - 1] <= SPACE)) return;
        taken = (taken + 1) | 0;
        starts[to] = start;
        ends[to] = end;
        kinds[to] = end > start ? FILLED : UNFILLED;
        sizes |= end - start;
      }
      if (mark === RETURN && bytes[at + 1] === LINE_FEED) at = marks[taken++];
      else if (mark !== LINE_FEED) return;
      if (cell < width || sizes === 0) return;
      lines.push(this.#nextLine++);
      this.#marksTaken = taken;
      this.#at = at + 1;
    }
  }

  #nextMark(): number {
    return this.#marks[this.#marksTaken++];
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

/** Gives the new end. */
function undouble(bytes: Uint8Array, start: number, end: number): number {
  let to = start;
  for (let at = start; at < end; at += bytes[at] === QUOTE ? 2 : 1) bytes[to++] = bytes[at];
  return to;
}
