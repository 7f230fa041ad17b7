import { inArena, zero } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { SECONDS_PER_DAY } from '../../types/calendar.ts';
import type { Cells, Grid } from './cells.ts';
import { floatPrintedAs, POWERS_OF_TEN } from './long-float.ts';
import { SAFE_DIGITS } from './number-spelling.ts';
import { FOUND, readDates, readNumbers } from './plain-routines.ts';

export const DAY_MICROS = SECONDS_PER_DAY * 1e6;

/**
 * Nearly every cell is spelled as programs do it, like `-12.50` or `2024-03-01T09:30:00`. A column of those is read in
 * one tight loop, many times as fast as by `NumberSpelling` and `TimeSpelling`, which take the cells that are left.
 */
export interface PlainCells {
  readonly kind: PlainKind;
  /** 1 where the cell is plain. */
  readonly flags: Uint8Array;
  /** A number, which prints as its digits again; or a date's microseconds since 1970. It is 0 for an empty cell. */
  readonly numbers: Float64Array;
  /** How many digits follow a number's point, or 1 for a date with a time. */
  readonly fractions: Uint8Array;
  /** How many cells are neither plain nor empty. */
  others: number;
  /** The most digits before a point, and the greatest of `fractions`. */
  wholeDigits: number;
  scale: number;
  readonly hasOffset: boolean;
}

export type PlainKind = 'numbers' | 'dates';

let last: { cells: Cells; plain: PlainCells; scope: Scope } | undefined;

/** The result lasts until the next call for other cells. Asking twice for the same costs nothing. */
export function readPlain(kind: PlainKind, grid: Grid, cells: Cells): PlainCells {
  if (last?.cells === cells && last.plain.kind === kind) return last.plain;
  last?.scope.release();
  const scope = grid.scratch.child();
  last = { cells, plain: read(kind, grid, cells, scope), scope };
  return last.plain;
}

function read(kind: PlainKind, { bytes, lines }: Grid, cells: Cells, scratch: Scope): PlainCells {
  const rows = lines.length;
  const [kinds, starts, ends] = [cells.kinds, cells.starts, cells.ends].map(
    (array) => inArena(scratch, array.subarray(0, rows)).byteOffset,
  );
  const floats = scratch.array(Float64Array, POWERS_OF_TEN.length + rows);
  floats.set(POWERS_OF_TEN);
  const numbers = floats.subarray(POWERS_OF_TEN.length);
  const [marks, found] = [scratch.array(Uint8Array, 3 * rows), scratch.array(Int32Array, FOUND.WORDS)];
  const [flags, fractions, tails] = [0, 1, 2].map((part) => marks.subarray(part * rows, (part + 1) * rows));
  for (const output of [numbers, marks, found]) zero(scratch.arena, output);
  (kind === 'dates' ? readDates : readNumbers)(scratch.arena)({
    ...{ text: bytes.byteOffset, kinds, starts, ends, rows, powers: floats.byteOffset, numbers: numbers.byteOffset },
    ...{ flags: flags.byteOffset, fractions: fractions.byteOffset, tails: tails.byteOffset, found: found.byteOffset },
  });
  const counts = { others: found[FOUND.OTHERS], wholeDigits: found[FOUND.WHOLE_DIGITS], scale: found[FOUND.SCALE] };
  const plain = { kind, flags, numbers, fractions, ...counts, hasOffset: found[FOUND.HAS_OFFSET] > 0 };
  if (found[FOUND.LONG_FLOATS] > 0) finishLongFloats(plain, tails);
  return plain;
}

function finishLongFloats(plain: PlainCells, tails: Uint8Array): void {
  const { numbers, fractions, flags } = plain;
  for (let row = 0; row < tails.length; row++) {
    if (tails[row] === 0) continue;
    const extraDigits = tails[row] < 100 ? 1 : 2;
    const [shift, fraction] = [POWERS_OF_TEN[extraDigits], fractions[row]];
    const magnitude = floatPrintedAs(Math.abs(numbers[row]), shift, tails[row] - shift, POWERS_OF_TEN[fraction]);
    if (Number.isNaN(magnitude)) continue;
    numbers[row] = Math.sign(numbers[row]) * magnitude;
    flags[row] = 1;
    plain.others--;
    plain.scale = Math.max(plain.scale, fraction);
    plain.wholeDigits = Math.max(plain.wholeDigits, 1, SAFE_DIGITS + extraDigits - fraction);
  }
}
