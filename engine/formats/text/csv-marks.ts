import { ASCII, endsLine, wordsOf } from './ascii.ts';
import type { Cut } from './cells.ts';
import { PIECE_BYTES } from './limits.ts';

const { LINE_FEED, QUOTE, RETURN, SPACE, TAB } = ASCII;

const EACH_BYTE = 0x0101_0101;

/** Finds the first end of a row that makes a full piece. It must see quotes exactly as `CsvScanner` does. */
export function cutCsv(bytes: Uint8Array, separator: number): Cut | undefined {
  const words = wordsOf(bytes);
  let lines = 0;
  let rowEnds = 0;
  let isQuoted = false;
  // The last bytes are left for later, since what a return or a quote means depends on the byte after it.
  for (let at = 0, end = bytes.length - 4; at < end; at++) {
    const skipped = bytesBeforeQuoteOrControl(words.getInt32(at, true));
    at += skipped < 4 ? skipped : 3;
    if (skipped === 4) continue;
    if (bytes[at] === QUOTE) {
      if (isQuoted && bytes[at + 1] === QUOTE) at++;
      else isQuoted = !isQuoted && startsCell(bytes, at, separator);
    } else if (endsLine(bytes, at)) {
      lines++;
      if (isQuoted) continue;
      rowEnds++;
      if (at >= PIECE_BYTES) return { end: at + 1, lines, rowEnds };
    }
  }
  return undefined;
}

/** Of the four in a word. Subtracting borrows from the top bit of just those bytes that are too small. */
function bytesBeforeQuoteOrControl(word: number): number {
  const zeroAtQuotes = word ^ (QUOTE * EACH_BYTE);
  const borrows = ((zeroAtQuotes - EACH_BYTE) & ~zeroAtQuotes) | ((word - (RETURN + 1) * EACH_BYTE) & ~word);
  const found = borrows & 0x8080_8080;
  return found === 0 ? 4 : (31 - Math.clz32(found & ~(found - 1))) >> 3;
}

function startsCell(bytes: Uint8Array, quote: number, separator: number): boolean {
  let at = quote - 1;
  while (at >= 0 && isPadding(bytes[at], separator)) at--;
  return at < 0 || bytes[at] === separator || bytes[at] === LINE_FEED || bytes[at] === RETURN;
}

export function isPadding(byte: number, separator: number): boolean {
  return byte <= SPACE && (byte === SPACE || byte === TAB) && byte !== separator;
}

let sharedPlaces = new Int32Array(0);

/**
 * The places of separators, quotes and line ends, then the length of the bytes. Listing them without a branch is twice
 * as fast as testing each byte. The list lasts until the next call.
 */
export function findMarks(bytes: Uint8Array, separator: number): Int32Array {
  const { length } = bytes;
  const places = sharedPlaces.length > length + 2 ? sharedPlaces : new Int32Array(length + PIECE_BYTES / 4);
  if (length < 2 * PIECE_BYTES) sharedPlaces = places;
  const isMark = new Uint8Array(256);
  for (const mark of [separator, QUOTE, LINE_FEED, RETURN]) isMark[mark] = 1;
  const wordBytes = length - (length % 4);
  let count = findMarksInWords(wordsOf(bytes), wordBytes, isMark, places);
  for (let at = wordBytes; at < length; at++) if (isMark[bytes[at]]) places[count++] = at;
  places[count] = length;
  return places;
}

function findMarksInWords(words: DataView, end: number, isMark: Uint8Array, places: Int32Array): number {
  let count = 0;
  for (let at = 0; at < end; at = (at + 4) | 0) {
    const word = words.getInt32(at, true);
    places[count] = at;
    count = (count + isMark[word & 0xff]) | 0;
    places[count] = (at + 1) | 0;
    count = (count + isMark[(word >> 8) & 0xff]) | 0;
    places[count] = (at + 2) | 0;
    count = (count + isMark[(word >> 16) & 0xff]) | 0;
    places[count] = (at + 3) | 0;
    count = (count + isMark[word >>> 24]) | 0;
  }
  return count;
}
