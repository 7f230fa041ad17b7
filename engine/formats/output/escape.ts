import type { Entries } from '../../columns/entries.ts';
import { copyBytes, viewOf } from '../bytes.ts';
import { ASCII } from '../text/ascii.ts';

/** Writes the bytes from `start` up to `end` as one cell at `at`, and gives the position after it. */
export type Escape = (source: DataView, start: number, end: number, out: DataView, at: number) => number;

/** Cells as they are written. There is room after the last, so that they can be copied eight bytes at a time. */
export interface CellTable {
  readonly offsets: Int32Array;
  readonly view: DataView;
}

/** The most that text of this length becomes. A control character in JSON takes six bytes. */
export function escapedBound(length: number): number {
  return length * 6 + 3;
}

const ROOM_BYTES = 8;

const { SPACE, QUOTE, APOSTROPHE } = ASCII;

const utf8 = new TextEncoder();

function marked(characters: string): Uint8Array {
  const marks = new Uint8Array(256);
  for (const byte of utf8.encode(characters)) marks[byte] = 1;
  return marks;
}

const JSON_ESCAPES = Array.from({ length: 128 }, (_, byte) =>
  utf8.encode(JSON.stringify(String.fromCharCode(byte)).slice(1, -1)),
);
const NEEDS_JSON_ESCAPE = Uint8Array.from({ length: 256 }, (_, byte) => (JSON_ESCAPES[byte]?.length > 1 ? 1 : 0));

/** Semicolons and tabs are among them because a spreadsheet may split on those. */
const NEEDS_QUOTES = marked('",\r\n;\t');
const STARTS_FORMULA = marked('=+-@\t\r');

/** Copies four bytes at a time, and tells whether none of them is marked. */
function copyIsPlain(
  source: DataView,
  start: number,
  end: number,
  out: DataView,
  at: number,
  marks: Uint8Array,
): boolean {
  let found = 0;
  if (end - start < 4) {
    for (let from = start; from < end; from++) {
      found |= marks[source.getUint8(from)];
      out.setUint8(at + from - start, source.getUint8(from));
    }
    return found === 0;
  }
  for (let next = start; next < end; next += 4) {
    // The last word overlaps the one before it.
    const from = Math.min(next, end - 4);
    const word = source.getInt32(from, true);
    found |= marks[word & 0xff] | marks[(word >> 8) & 0xff] | marks[(word >> 16) & 0xff] | marks[word >>> 24];
    out.setInt32(at + from - start, word, true);
  }
  return found === 0;
}

export const verbatim: Escape = (source, start, end, out, at) => {
  copyBytes(source, start, end, out, at);
  return at + end - start;
};

export const jsonString: Escape = (source, start, end, out, at) => {
  let to = at + 1;
  if (copyIsPlain(source, start, end, out, to, NEEDS_JSON_ESCAPE)) to += end - start;
  else {
    for (let from = start; from < end; from++) {
      const byte = source.getUint8(from);
      if (NEEDS_JSON_ESCAPE[byte] === 0) out.setUint8(to++, byte);
      else for (const escaped of JSON_ESCAPES[byte]) out.setUint8(to++, escaped);
    }
  }
  out.setUint8(at, QUOTE);
  out.setUint8(to, QUOTE);
  return to + 1;
};

function csvCell(guard: boolean): Escape {
  return (source, start, end, out, at) => {
    let first = start;
    while (first < end && source.getUint8(first) === SPACE) first++;
    const isFormula = guard && first < end && STARTS_FORMULA[source.getUint8(first)] === 1;
    // Quotes tell empty text from null, and keep a reader from trimming spaces.
    const isPadded = start === end || first > start || source.getUint8(end - 1) === SPACE;
    const quoted = isPadded || !copyIsPlain(source, start, end, out, at, NEEDS_QUOTES);
    if (!quoted && !isFormula) return at + end - start;
    let to = at;
    if (quoted) out.setUint8(to++, QUOTE);
    if (isFormula) out.setUint8(to++, APOSTROPHE);
    for (let from = start; from < end; from++) {
      out.setUint8(to++, source.getUint8(from));
      if (source.getUint8(from) === QUOTE) out.setUint8(to++, QUOTE);
    }
    if (quoted) out.setUint8(to++, QUOTE);
    return to;
  };
}

/** For what Bodkin spelled itself, such as a negative number. */
export const csvValue = csvCell(false);

/** For users' text. What a spreadsheet would run as a formula gets an apostrophe in front. */
export const csvText = csvCell(true);

export function escapeEntries({ offsets, bytes }: Entries, write: Escape): CellTable {
  const count = offsets.length - 1;
  const source = viewOf(bytes);
  const ends = new Int32Array(count + 1);
  const view = new DataView(new ArrayBuffer(escapedBound(bytes.length) + count * escapedBound(0) + ROOM_BYTES));
  for (let cell = 0; cell < count; cell++)
    ends[cell + 1] = write(source, offsets[cell], offsets[cell + 1], view, ends[cell]);
  return { offsets: ends, view };
}

/** It may write up to seven bytes too many. No eight bytes of UTF-8 are a NaN, so a float carries them unchanged. */
export function copyCell({ offsets, view }: CellTable, cell: number, out: DataView, at: number): number {
  const start = offsets[cell];
  const length = offsets[cell + 1] - start;
  for (let n = 0; n < length; n += 8) out.setFloat64(at + n, view.getFloat64(start + n, true), true);
  return at + length;
}
