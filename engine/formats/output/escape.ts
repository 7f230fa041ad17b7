import type { Entries } from '../../columns/entries.ts';
import { ASCII } from '../text/ascii.ts';

/** Writes the bytes from `start` up to `end` as one cell at `at`, and gives the position after it. */
export type Escape = (bytes: Uint8Array, start: number, end: number, out: Uint8Array, at: number) => number;

/** Cells as they are written. There is room after the last, so that they can be copied eight bytes at a time. */
export interface CellTable {
  readonly offsets: Int32Array;
  readonly view: DataView;
}

/** A control character becomes `\u0000`. */
const MAX_GROWTH = 6;
const ROOM_BYTES = 16;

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

export const verbatim: Escape = (bytes, start, end, out, at) => {
  let to = at;
  for (let from = start; from < end; from++) out[to++] = bytes[from];
  return to;
};

export const jsonString: Escape = (bytes, start, end, out, at) => {
  let to = at;
  out[to++] = QUOTE;
  for (let from = start; from < end; from++) {
    const byte = bytes[from];
    if (NEEDS_JSON_ESCAPE[byte] === 0) out[to++] = byte;
    else to = verbatim(JSON_ESCAPES[byte], 0, JSON_ESCAPES[byte].length, out, to);
  }
  out[to++] = QUOTE;
  return to;
};

function csvCell(guard: boolean): Escape {
  return (bytes, start, end, out, at) => {
    let first = start;
    while (first < end && bytes[first] === SPACE) first++;
    const isFormula = guard && first < end && STARTS_FORMULA[bytes[first]] === 1;
    // Quotes tell empty text from null, and keep a reader from trimming spaces.
    let quoted = start === end || first > start || bytes[end - 1] === SPACE ? 1 : 0;
    for (let from = start; from < end; from++) quoted |= NEEDS_QUOTES[bytes[from]];
    let to = at;
    if (quoted) out[to++] = QUOTE;
    if (isFormula) out[to++] = APOSTROPHE;
    for (let from = start; from < end; from++) {
      out[to++] = bytes[from];
      if (bytes[from] === QUOTE) out[to++] = QUOTE;
    }
    if (quoted) out[to++] = QUOTE;
    return to;
  };
}

/** For what Bodkin spelled itself, such as a negative number. */
export const csvValue = csvCell(false);

/** For users' text. What a spreadsheet would run as a formula gets an apostrophe in front. */
export const csvText = csvCell(true);

/** Escapes the entries that `picks` names, or all. A negative pick gives an empty cell. */
export function escapeEntries({ offsets, bytes }: Entries, write: Escape, picks?: Int32Array): CellTable {
  const count = picks ? picks.length : offsets.length - 1;
  const ends = new Int32Array(count + 1);
  let out = new Uint8Array(64);
  let at = 0;
  for (let cell = 0; cell < count; cell++) {
    const entry = picks ? picks[cell] : cell;
    if (entry >= 0) {
      const needed = at + (offsets[entry + 1] - offsets[entry]) * MAX_GROWTH + ROOM_BYTES;
      if (needed > out.length) {
        const larger = new Uint8Array(Math.max(needed, out.length * 4));
        larger.set(out.subarray(0, at));
        out = larger;
      }
      at = write(bytes, offsets[entry], offsets[entry + 1], out, at);
    }
    ends[cell + 1] = at;
  }
  return { offsets: ends, view: new DataView(out.buffer) };
}

/** It may write up to seven bytes too many. No eight bytes of UTF-8 are a NaN, so a float carries them unchanged. */
export function copyCell({ offsets, view }: CellTable, cell: number, out: DataView, at: number): number {
  const start = offsets[cell];
  const length = offsets[cell + 1] - start;
  for (let n = 0; n < length; n += 8) out.setFloat64(at + n, view.getFloat64(start + n, true), true);
  return at + length;
}
