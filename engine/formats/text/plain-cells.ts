import { SECONDS_PER_DAY } from '../../types/calendar.ts';
import { ASCII } from './ascii.ts';
import type { Cells, Grid } from './cells.ts';
import { floatPrintedAs, POWERS_OF_TEN } from './long-float.ts';
import { SAFE_DIGITS } from './number-spelling.ts';
import { daysIfValid } from './time-spelling.ts';

const { COLON, LETTER_T, LETTER_Z, MINUS, POINT, SPACE, ZERO } = ASCII;
const LONGEST_NUMBER = POWERS_OF_TEN.length;
/** From here a number has all the digits that are safe. A float may have two more. */
const FULL_HEAD = 10 ** (SAFE_DIGITS - 1);
const LONGEST_SHIFT = 100;
const DATE_LENGTH = 10;
export const DAY_MICROS = SECONDS_PER_DAY * 1e6;
/** Between these years a float64 counts microseconds exactly, and an int64 nanoseconds. */
const [FIRST_YEAR, LAST_YEAR] = [1700, 2200];

/**
 * Nearly every cell is spelled as programs do it, like `-12.50` or `2024-03-01T09:30:00`. A column of those is read in
 * one tight loop, several times as fast as by `NumberSpelling` and `TimeSpelling`, which take the cells that are left.
 */
export interface PlainCells {
  /** A number, which prints as its digits again; or a date's microseconds since 1970. */
  readonly numbers: Float64Array;
  /** How many digits follow a number's point, or 1 for a date with a time; -1 where the cell is not plain. */
  readonly fractions: Int8Array;
  count: number;
  /** The most digits before and after a point. */
  wholeDigits: number;
  scale: number;
  hasTime: boolean;
  hasOffset: boolean;
}

export type PlainKind = 'numbers' | 'dates';

let sharedNumbers = new Float64Array(0);
let sharedFractions = new Int8Array(0);

function roomFor(rows: number): PlainCells {
  if (sharedNumbers.length < rows) [sharedNumbers, sharedFractions] = [new Float64Array(rows), new Int8Array(rows)];
  return {
    numbers: sharedNumbers,
    fractions: sharedFractions.fill(-1, 0, rows),
    count: 0,
    wholeDigits: 0,
    scale: 0,
    hasTime: false,
    hasOffset: false,
  };
}

let last: { cells: Cells; kind: PlainKind; plain: PlainCells } | undefined;

/** The result lasts until the next call for other cells. Asking twice for the same costs nothing. */
export function readPlain(kind: PlainKind, { bytes, lines }: Grid, cells: Cells): PlainCells {
  if (last?.cells !== cells || last.kind !== kind) {
    last = { cells, kind, plain: (kind === 'dates' ? readDates : readNumbers)(bytes, cells, lines.length) };
  }
  return last.plain;
}

function readNumbers(bytes: Uint8Array, { starts, ends }: Cells, rows: number): PlainCells {
  const plain = roomFor(rows);
  const { numbers, fractions } = plain;
  const powers = POWERS_OF_TEN;
  for (let row = 0; row < rows; row++) {
    const end = ends[row];
    let at = starts[row];
    if (at === end || end - at > LONGEST_NUMBER) continue;
    const isNegative = bytes[at] === MINUS;
    if (isNegative) at++;
    const first = at;
    let head = 0;
    let tail = 0;
    let shift = 1;
    let point = end;
    for (; at < end; at++) {
      const digit = bytes[at] - ZERO;
      if (digit >>> 0 > 9) {
        if (digit !== POINT - ZERO || point !== end) break;
        point = at;
      } else if (head < FULL_HEAD) head = head * 10 + digit;
      else {
        tail = tail * 10 + digit;
        shift *= 10;
      }
    }
    if (at < end || point === first || point === end - 1 || (point > first + 1 && bytes[first] === ZERO)) continue;
    const fraction = point === end ? 0 : end - point - 1;
    let magnitude = fraction === 0 ? head : head / powers[fraction];
    if (shift > 1) {
      magnitude =
        fraction === 0 || shift > LONGEST_SHIFT ? Number.NaN : floatPrintedAs(head, shift, tail, powers[fraction]);
      if (Number.isNaN(magnitude)) continue;
    }
    numbers[row] = isNegative ? -magnitude : magnitude;
    fractions[row] = fraction;
    plain.count++;
    if (fraction > plain.scale) plain.scale = fraction;
    if (point - first > plain.wholeDigits) plain.wholeDigits = point - first;
  }
  return plain;
}

function readDates(bytes: Uint8Array, { starts, ends }: Cells, rows: number): PlainCells {
  const plain = roomFor(rows);
  const { numbers, fractions } = plain;
  for (let row = 0; row < rows; row++) {
    const at = starts[row];
    const end = ends[row];
    if (end - at < DATE_LENGTH || bytes[at + 4] !== MINUS || bytes[at + 7] !== MINUS) continue;
    const year = twoDigits(bytes, at) * 100 + twoDigits(bytes, at + 2);
    if (year < FIRST_YEAR || year > LAST_YEAR) continue;
    const hasTime = end - at > DATE_LENGTH;
    const isUtc = bytes[end - 1] === LETTER_Z;
    const days = daysIfValid(year, twoDigits(bytes, at + 5), twoDigits(bytes, at + 8));
    const micros = days * DAY_MICROS + (hasTime ? microsOfDay(bytes, at + DATE_LENGTH, isUtc ? end - 1 : end) : 0);
    if (Number.isNaN(micros)) continue;
    numbers[row] = micros;
    fractions[row] = hasTime ? 1 : 0;
    plain.count++;
    if (hasTime) plain.hasTime = true;
    if (isUtc) plain.hasOffset = true;
  }
  return plain;
}

/** Of `T09:30:00` or ` 09:30:00.123456`, and NaN for anything else. */
function microsOfDay(bytes: Uint8Array, at: number, end: number): number {
  const decimals = end - at - 10;
  if (decimals !== -1 && (decimals < 1 || decimals > 6 || bytes[at + 9] !== POINT)) return Number.NaN;
  if ((bytes[at] !== LETTER_T && bytes[at] !== SPACE) || bytes[at + 3] !== COLON || bytes[at + 6] !== COLON) {
    return Number.NaN;
  }
  const hour = twoDigits(bytes, at + 1);
  const minute = twoDigits(bytes, at + 4);
  const second = twoDigits(bytes, at + 7);
  if ((hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 59) return Number.NaN;
  let micros = 0;
  for (let place = 0; place < 6; place++) {
    const digit = place < decimals ? bytes[at + 10 + place] - ZERO : 0;
    if (digit >>> 0 > 9) return Number.NaN;
    micros = micros * 10 + digit;
  }
  return (hour * 3600 + minute * 60 + second) * 1e6 + micros;
}

/** Far below zero unless both are digits. */
function twoDigits(bytes: Uint8Array, at: number): number {
  const tens = bytes[at] - ZERO;
  const ones = bytes[at + 1] - ZERO;
  return (tens | ones | (9 - tens) | (9 - ones)) < 0 ? -10_000 : tens * 10 + ones;
}
