import type { DataType } from '../../types/data-type.ts';
import { ARRAY, type Cells, EMPTY, type Grid, gridOf, LOOSE, NUMBER, OBJECT, TEXT, textOf } from './cells.ts';
import { splitItems, splitObjects } from './json-cells.ts';
import { MAX_COLUMNS, tooManyColumns } from './limits.ts';

import { NumberSpelling, SAFE_DIGITS } from './number-spelling.ts';
import { type PlainCells, readPlain } from './plain-cells.ts';
import { TimeSpelling } from './time-spelling.ts';
import { booleanOf, isMissing } from './words.ts';

/** The ways to read a cell, as bits. A column keeps those that suit every one of its cells. Any cell can be text. */
export const Fits = {
  bool: 1 << 0,
  /** A number whose decimal mark is a point. */
  point: 1 << 1,
  comma: 1 << 2,
  /** The same, and written without a fraction. */
  pointWhole: 1 << 3,
  commaWhole: 1 << 4,
  int64: 1 << 5,
  /** A float64 gives these digits back. */
  float64: 1 << 6,
  /** The digits are those of a float64, though it would give back fewer. */
  longFloat64: 1 << 7,
  decimal: 1 << 8,
  dmy: 1 << 9,
  mdy: 1 << 10,
  ymd: 1 << 11,
  /** Within the years that 64 bits of nanoseconds reach. */
  nanoseconds: 1 << 12,
  time: 1 << 13,
  list: 1 << 14,
  struct: 1 << 15,
} as const;

/** What some cell of a column has, as bits. */
export const Shows = {
  content: 1 << 0,
  /** A value that proves its column to be more than text. */
  proof: 1 << 1,
  timeOfDay: 1 << 2,
  offset: 1 << 3,
  nanoseconds: 1 << 4,
  /** A date whose order matters, written with points, or with other marks. */
  dottedDate: 1 << 5,
  slashedDate: 1 << 6,
  /** A number such as `1,234`, which is also a thousand times less. */
  unclearComma: 1 << 7,
  /** A date that is another one if its day and month change places. */
  swappableDate: 1 << 8,
} as const;

export const ANY_MARK = Fits.point | Fits.comma;
export const ANY_ORDER = Fits.dmy | Fits.mdy | Fits.ymd;
const ANY_WHOLE = Fits.pointWhole | Fits.commaWhole;
const ANY_FLOAT = Fits.float64 | Fits.longFloat64;
const ANYTHING = (1 << 16) - 1;
/** These rows of each piece are observed one by one. They mostly settle a column's kind and its decimal mark. */
const SETTLING_ROWS = 16;
const NANOSECOND_DAYS = 106_750;

export interface Example {
  readonly line: number;
  readonly text: string;
}

/** What the cells of a column allow. It is plain data, and that of two parts of a file merges into that of both. */
export interface Evidence {
  fits: number;
  shows: number;
  /** The most digits before and after a decimal mark. */
  wholeDigits: number;
  scale: number;
  /** The first cell whose value depends on the decimal mark or on the order of dates. */
  twoWays: Example | undefined;
  /** Of a struct's fields, or of a list's items under `ITEM`. */
  readonly children: Map<string, Evidence>;
}

export const ITEM = '';

export function noEvidence(): Evidence {
  return { fits: ANYTHING, shows: 0, wholeDigits: 0, scale: 0, twoWays: undefined, children: new Map() };
}

function entryOf(columns: Map<string, Evidence>, name: string): Evidence {
  const evidence = columns.get(name) ?? noEvidence();
  if (columns.set(name, evidence).size > MAX_COLUMNS) throw tooManyColumns();
  return evidence;
}

/** Adds what a later part of the file showed. */
export function mergeEvidence(columns: Map<string, Evidence>, later: ReadonlyMap<string, Evidence>): void {
  for (const [name, other] of later) {
    const evidence = entryOf(columns, name);
    evidence.fits &= other.fits;
    evidence.shows |= other.shows;
    evidence.wholeDigits = Math.max(evidence.wholeDigits, other.wholeDigits);
    evidence.scale = Math.max(evidence.scale, other.scale);
    evidence.twoWays ??= other.twoWays;
    mergeEvidence(evidence.children, other.children);
  }
}

/** The columns and the fields within them. */
export function countColumns(columns: ReadonlyMap<string, Evidence>): number {
  let count = columns.size;
  for (const { children } of columns.values()) count += countColumns(children);
  return count;
}

export function childTypes(type: DataType | undefined): Map<string, DataType> {
  if (type?.kind === 'list') return new Map([[ITEM, type.item]]);
  return new Map(type?.kind === 'struct' ? type.fields.map((field) => [field.name, field.type]) : []);
}

/** Adds the grid's cells to the evidence. `stated` has the types that the caller or the table has fixed. */
export function observeGrid(
  columns: Map<string, Evidence>,
  grid: Grid,
  stated: ReadonlyMap<string, DataType>,
  afterEach?: (name: string, cells: Cells) => void,
): void {
  for (const [name, cells] of grid.columns) {
    observeColumn(entryOf(columns, name), grid, cells, stated.get(name));
    afterEach?.(name, cells);
  }
}

/** A stated type leaves open only how it is spelled. */
const OPEN_QUESTIONS: Partial<Record<DataType['kind'], number>> = {
  int: ANY_MARK,
  float: ANY_MARK,
  decimal: ANY_MARK,
  date: ANY_ORDER,
  timestamp: ANY_ORDER,
  list: Fits.list,
  struct: Fits.struct,
};

/** The ways to read a column that are still worth telling apart. */
export function openFits({ fits }: Evidence, stated: DataType | undefined): number {
  return stated ? fits & (OPEN_QUESTIONS[stated.kind] ?? 0) : fits;
}

function observeColumn(evidence: Evidence, grid: Grid, cells: Cells, stated: DataType | undefined): void {
  evidence.fits = openFits(evidence, stated);
  const { bytes, lines } = grid;
  const { kinds, starts, ends } = cells;
  let plain: Uint8Array | undefined;
  let plainFrom = SETTLING_ROWS;
  for (let row = 0; row < lines.length; row++) {
    if ((plain !== undefined && plain[row] === 1) || kinds[row] === EMPTY) continue;
    evidence.shows |= Shows.content;
    if (evidence.fits === 0) return;
    const fits = observeCell(evidence, bytes, starts[row], ends[row], kinds[row], lines[row]) & evidence.fits;
    // A cell that is not of the stated type says nothing about the others. It is refused when it is read.
    if (fits !== 0 || !stated) evidence.fits = fits;
    if (plain || row < plainFrom || !(evidence.shows & Shows.proof)) continue;
    const taken = observePlainCells(evidence, grid, cells);
    if (taken?.others === 0) break;
    plain = taken?.flags;
    plainFrom = row * 8;
  }

  if (!(evidence.shows & Shows.proof)) return;
  if (evidence.fits === Fits.struct) {
    observeGrid(evidence.children, splitObjects(grid, cells), childTypes(stated));
  } else if (evidence.fits === Fits.list) {
    const { items, itemLines } = splitItems(grid, cells);
    observeGrid(evidence.children, gridOf(grid, itemLines, new Map([[ITEM, items]])), childTypes(stated));
  }
}

/** In a column of numbers or dates, takes all the plain cells at once, and tells which they were. */
function observePlainCells(evidence: Evidence, grid: Grid, cells: Cells): PlainCells | undefined {
  if (evidence.fits & ANY_ORDER) {
    const dates = readPlain('dates', grid, cells);
    evidence.shows |= (dates.scale > 0 ? Shows.timeOfDay : 0) | (dates.hasOffset ? Shows.offset : 0);
    return dates;
  }
  if (!(evidence.fits & Fits.point)) return undefined;
  const plain = readPlain('numbers', grid, cells);
  // While the decimal mark is open, a point needs the full reading: it may part thousands.
  if (plain.scale > 0 && evidence.fits & Fits.comma && !hasOnlyStatedNumbers(cells, grid.lines.length))
    return undefined;
  evidence.wholeDigits = Math.max(evidence.wholeDigits, plain.wholeDigits);
  evidence.scale = Math.max(evidence.scale, plain.scale);
  if (plain.scale > 0) evidence.fits &= ~ANY_WHOLE;
  return plain;
}

function hasOnlyStatedNumbers({ kinds }: Cells, rows: number): boolean {
  const stated = kinds.subarray(0, rows);
  return !stated.includes(LOOSE) && !stated.includes(TEXT);
}

const number = new NumberSpelling();
const time = new TimeSpelling();

/** Notes what a cell shows, and gives the ways to read it. It tries only those that the column still has. */
export function observeCell(
  evidence: Evidence,
  bytes: Uint8Array,
  start: number,
  end: number,
  kind: number,
  line: number,
): number {
  const open = evidence.fits;
  let fits = 0;
  let isTwoWays = false;
  if (kind === OBJECT || kind === ARRAY) {
    evidence.shows |= Shows.proof;
    return kind === OBJECT ? Fits.struct : Fits.list;
  }
  if (open & ANY_MARK && number.read(bytes, start, end)) {
    if (kind === NUMBER) number.commaFraction = number.pointFraction;
    fits = observeNumber(evidence, kind);
    isTwoWays = (fits & ANY_MARK) === ANY_MARK && number.pointFraction !== number.commaFraction;
    if (isTwoWays && number.commaFraction > 0) evidence.shows |= Shows.unclearComma;
  } else if (open & (ANY_ORDER | Fits.time) && time.read(bytes, start, end)) {
    fits = observeTime(evidence);
    isTwoWays = !evidence.twoWays && time.hasDate && !time.isOrderless && ordersDisagree(fits & open);
  } else if (open & Fits.bool && booleanOf(bytes, start, end) !== undefined) {
    if (kind !== TEXT) evidence.shows |= Shows.proof;
    fits = Fits.bool;
  } else if (isMissing(bytes, start, end)) {
    fits = ANYTHING;
  }
  if (isTwoWays) evidence.twoWays ??= { line, text: textOf(bytes, start, end) };
  return fits;
}

function observeNumber(evidence: Evidence, kind: number): number {
  if (number.isCode && evidence.fits & Fits.decimal) return 0;
  if (!number.isDoubtful && kind !== TEXT) evidence.shows |= Shows.proof;
  if (number.isInfinite) return ANY_MARK | ANY_FLOAT;
  const { digits, pointFraction, commaFraction, hasExponent } = number;
  const fraction = Math.max(pointFraction, commaFraction);
  const least = pointFraction < 0 || commaFraction < 0 ? fraction : Math.min(pointFraction, commaFraction);
  evidence.wholeDigits = Math.max(evidence.wholeDigits, digits - number.scale(least));
  evidence.scale = Math.max(evidence.scale, number.scale(fraction));

  let fits = Fits.decimal;
  if (pointFraction >= 0) fits |= pointFraction === 0 && !hasExponent ? Fits.point | Fits.pointWhole : Fits.point;
  if (commaFraction >= 0) fits |= commaFraction === 0 && !hasExponent ? Fits.comma | Fits.commaWhole : Fits.comma;
  if (digits <= SAFE_DIGITS && !hasExponent && fraction <= SAFE_DIGITS) return fits | Fits.int64 | ANY_FLOAT;

  if (number.fitsInt64) fits |= Fits.int64;
  if (evidence.fits & Fits.float64 && number.printsBack(fraction)) return fits | ANY_FLOAT;
  if (fraction > 0 && evidence.fits & Fits.longFloat64) {
    // Only a program that prints floats writes an exponent, so there the extra digits are no loss.
    if (number.roundsFromFloat(fraction)) return fits | (hasExponent ? ANY_FLOAT : Fits.longFloat64);
    if (number.printsBack(fraction)) return fits | Fits.longFloat64;
  }
  return digits <= SAFE_DIGITS && number.printsBack(fraction) ? fits | ANY_FLOAT : fits;
}

function observeTime(evidence: Evidence): number {
  evidence.shows |= Shows.proof;
  if (time.nanos % 1000 !== 0) evidence.shows |= Shows.nanoseconds;
  if (!time.hasDate) return Fits.time;
  if (time.hasTime) evidence.shows |= time.hasOffset ? Shows.timeOfDay | Shows.offset : Shows.timeOfDay;
  if (time.isOrderless) return fitsOfDays(time.days('ymd'), ANY_ORDER);
  evidence.shows |= time.isDotted ? Shows.dottedDate : Shows.slashedDate;
  if (time.isSwappable) evidence.shows |= Shows.swappableDate;
  const open = evidence.fits;
  return (
    (open & Fits.dmy && fitsOfDays(time.days('dmy'), Fits.dmy)) |
    (open & Fits.mdy && fitsOfDays(time.days('mdy'), Fits.mdy)) |
    (open & Fits.ymd && fitsOfDays(time.days('ymd'), Fits.ymd))
  );
}

function fitsOfDays(days: number, orders: number): number {
  if (Number.isNaN(days)) return 0;
  return Math.abs(days) < NANOSECOND_DAYS ? orders | Fits.nanoseconds : orders;
}

function ordersDisagree(fits: number): boolean {
  const dmy = fits & Fits.dmy ? time.days('dmy') : undefined;
  const mdy = fits & Fits.mdy ? time.days('mdy') : undefined;
  const ymd = fits & Fits.ymd ? time.days('ymd') : undefined;
  const first = dmy ?? mdy;
  return first !== undefined && ((mdy ?? first) !== first || (ymd ?? first) !== first);
}
