import { endsLine, LINE_FEED, QUOTE, RETURN, SPACE, TAB } from './ascii.ts';
import type { Cut } from './cells.ts';
import { MAX_COLUMNS, PIECE_BYTES } from './limits.ts';

/** Finds the first end of a row that makes a full piece. It must see quotes exactly as `CsvScanner` does. */
export function cutCsv(bytes: Uint8Array, separator: number): Cut | undefined {
  let lines = 0;
  let rowEnds = 0;
  // The last byte is left for later, since what a return or a quote means depends on the byte after it.
  const end = bytes.length - 1;
  for (let at = 0; at < end; at++) {
    const byte = bytes[at];
    if (byte > QUOTE) continue;
    if (byte === QUOTE) {
      if (!startsCell(bytes, at, separator)) continue;
      for (at++; at < end && (bytes[at] !== QUOTE || bytes[++at] === QUOTE); at++) {
        if (bytes[at] <= RETURN && endsLine(bytes, at)) lines++;
      }
      at--;
    } else if (endsLine(bytes, at)) {
      lines++;
      rowEnds++;
      if (at >= PIECE_BYTES) return { end: at + 1, lines, rowEnds };
    }
  }
  return undefined;
}

function startsCell(bytes: Uint8Array, quote: number, separator: number): boolean {
  let at = quote - 1;
  while (at >= 0 && isPadding(bytes[at], separator)) at--;
  return at < 0 || endsCell(bytes[at], separator);
}

function isPadding(byte: number, separator: number): boolean {
  return (byte === SPACE || byte === TAB) && byte !== separator;
}

function endsCell(byte: number, separator: number): boolean {
  return byte === separator || byte === LINE_FEED || byte === RETURN;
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
  #at = 0;
  #nextLine: number;
  /** Where the content of the last quoted cell ends. */
  #quotedEnd = 0;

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
    let at = this.#at;
    let count = 0;
    let extent = 0;
    this.line = this.#nextLine;
    this.hasQuotes = false;
    this.fault = undefined;
    for (;;) {
      while (at < length && isPadding(bytes[at], separator)) at++;
      let start = at;
      let end: number;
      if (at < length && bytes[at] === QUOTE) {
        start++;
        at = this.#passQuoted(start, count);
        end = this.#quotedEnd;
      } else {
        while (at < length && !endsCell(bytes[at], separator)) at++;
        end = at;
        while (end > start && isPadding(bytes[end - 1], separator)) end--;
      }
      if (count === this.starts.length) count = this.#makeRoom();
      this.starts[count] = start;
      this.ends[count++] = end;
      if (end > start) extent = count;
      if (at === length || bytes[at] !== separator) break;
      at++;
    }
    this.count = count;
    this.extent = extent;
    this.byteLength = at - this.#at;
    this.#nextLine++;
    this.#at = at === length || endsLine(bytes, at) ? at + 1 : at + 2;
  }

  /** From just after an opening quote, to the end of the cell. */
  #passQuoted(start: number, cell: number): number {
    const bytes = this.#bytes;
    const line = this.#nextLine;
    let to = start;
    let at = start;
    for (; at < bytes.length; at++, to++) {
      const byte = bytes[at];
      if (byte === QUOTE) {
        if (at + 1 === bytes.length || bytes[at + 1] !== QUOTE) break;
        at++;
      } else if (byte <= RETURN && endsLine(bytes, at)) this.#nextLine++;
      bytes[to] = byte;
    }
    this.hasQuotes = true;
    this.#quotedEnd = to;
    if (at === bytes.length) {
      this.fault = { kind: 'unclosed', cell, line };
      return at;
    }
    for (at++; at < bytes.length && !endsCell(bytes[at], this.#separator); at++) {
      if (!isPadding(bytes[at], this.#separator)) this.fault ??= { kind: 'stray', cell, line };
    }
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
