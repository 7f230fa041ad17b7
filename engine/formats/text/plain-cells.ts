import { ASCII } from './ascii.ts';
import type { Cells, Grid } from './cells.ts';
import { SAFE_DIGITS } from './number-spelling.ts';
import { daysIfValid } from './time-spelling.ts';

const { MINUS, POINT, ZERO } = ASCII;
const LONGEST_PLAIN = SAFE_DIGITS;
/** A plain date is one that every unit of timestamps reaches. */
const [FIRST_YEAR, LAST_YEAR] = [1700, 2200];

/**
 * Nearly every cell is spelled as programs do it, like `-12.50` or `2024-03-01`. A column of those is read in one tight
 * loop, several times as fast as by `NumberSpelling` and `TimeSpelling`, which take the cells that are left.
 */
export interface PlainCells {
  /** A number's digits with their sign, or a date's days since 1970. */
  readonly numbers: Float64Array;
  /** How many digits follow the point, or -1 where the cell is not plain. */
  readonly fractions: Int8Array;
  count: number;
  /** The most digits before and after a point. */
  wholeDigits: number;
  scale: number;
}

type PlainKind = 'numbers' | 'dates';

let sharedNumbers = new Float64Array(0);
let sharedFractions = new Int8Array(0);

function roomFor(rows: number): PlainCells {
  if (sharedNumbers.length < rows) [sharedNumbers, sharedFractions] = [new Float64Array(rows), new Int8Array(rows)];
  return { numbers: sharedNumbers, fractions: sharedFractions.fill(-1, 0, rows), count: 0, wholeDigits: 0, scale: 0 };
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
  for (let row = 0; row < rows; row++) {
    const end = ends[row];
    let at = starts[row];
    if (at === end || end - at > LONGEST_PLAIN) continue;
    const isNegative = bytes[at] === MINUS;
    if (isNegative) at++;
    const first = at;
    let digits = 0;
    let point = end;
    for (; at < end; at++) {
      const digit = bytes[at] - ZERO;
      if (digit >>> 0 <= 9) digits = digits * 10 + digit;
      else if (digit === POINT - ZERO && point === end) point = at;
      else break;
    }
    if (at < end || point === first || point === end - 1 || (point > first + 1 && bytes[first] === ZERO)) continue;
    const fraction = point === end ? 0 : end - point - 1;
    numbers[row] = isNegative ? -digits : digits;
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
    if (ends[row] - at !== 10 || bytes[at + 4] !== MINUS || bytes[at + 7] !== MINUS) continue;
    const year = twoDigits(bytes, at) * 100 + twoDigits(bytes, at + 2);
    if (year < FIRST_YEAR || year > LAST_YEAR) continue;
    const days = daysIfValid(year, twoDigits(bytes, at + 5), twoDigits(bytes, at + 8));
    if (Number.isNaN(days)) continue;
    numbers[row] = days;
    fractions[row] = 0;
    plain.count++;
  }
  return plain;
}

/** Far below zero unless both are digits. */
function twoDigits(bytes: Uint8Array, at: number): number {
  const tens = bytes[at] - ZERO;
  const ones = bytes[at + 1] - ZERO;
  return (tens | ones | (9 - tens) | (9 - ones)) < 0 ? -10_000 : tens * 10 + ones;
}
