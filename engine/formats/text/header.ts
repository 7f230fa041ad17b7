import { BodkinError } from '../../errors.ts';
import type { DataType, Field } from '../../types/data-type.ts';
import { quoted } from '../../types/quoted.ts';
import { type LineRange, LOOSE } from './cells.ts';
import { ANY_MARK, Fits, noEvidence, observeCell } from './evidence.ts';
import { MAX_COLUMNS, MAX_NAME_LENGTH, tooManyColumns } from './limits.ts';
import type { TextOptions } from './options.ts';

/** How many rows, not counting empty ones, are searched for the header. */
export const HEAD_ROWS = 100;

/** One of the first rows of a CSV file or a sheet that are not empty. */
export interface HeadRow {
  readonly line: number;
  /** Empty ones included, as far as the file writes them. */
  readonly cells: readonly string[];
  readonly followsGap: boolean;
}

export interface HeaderOptions extends TextOptions {
  readonly fields?: readonly Field[];
  readonly stated: ReadonlyMap<string, DataType>;
}

export interface Header extends LineRange {
  /** Empty where a column has none. */
  readonly names: readonly string[];
}

type Content = 'empty' | 'text' | 'year' | 'number' | 'time' | 'bool';

interface Row extends HeadRow {
  readonly contents: readonly Content[];
  readonly filled: number;
  /** The count of cells up to the last that is filled. */
  readonly extent: number;
}

/** Finds the column names among the first rows, and the lines that hold the data. */
export function findHeader(head: readonly HeadRow[], options: HeaderOptions): Header {
  const { headerRow, fields, lastRow = Number.POSITIVE_INFINITY } = options;
  const rows = head.filter((row) => row.line <= lastRow).map(describe);
  if (rows.length === 0) throw new BodkinError('invalid_file', 'The file is empty: it has no header and no rows.');
  if (headerRow === 0) {
    const { firstRow = 1 } = options;
    const width = rows.find((row) => row.line >= firstRow)?.cells.length ?? 0;
    const names = fields?.map((field) => field.name) ?? Array.from({ length: width }, (_, n) => nameByPosition(n, []));
    return { names, firstRow, lastRow };
  }

  const index = headerRow === undefined ? (rowOfFields(rows, fields) ?? guessHeader(rows)) : rowOnLine(rows, headerRow);
  const { cells, line } = rows[index];
  const names = cells.map((cell) => cell.trim());
  checkNames(names, line);
  if (options.firstRow === undefined) checkForUnits(rows.slice(index + 1), names, options.stated);
  return { names, firstRow: Math.max(line + 1, options.firstRow ?? 0), lastRow };
}

/** Names a column that has none after its position, from 1. */
export function nameByPosition(index: number, names: readonly string[]): string {
  let name = `column${index + 1}`;
  while (names.includes(name)) name += '_';
  return name;
}

export function checkNames(names: readonly string[], line?: number): void {
  if (names.length > MAX_COLUMNS) throw tooManyColumns(line);
  const seen = new Set<string>();
  for (const name of names) {
    if (name.length > MAX_NAME_LENGTH) {
      const message = `The column name ${quoted(name)} is longer than ${MAX_NAME_LENGTH} characters.`;
      throw new BodkinError('limit_exceeded', message, { line });
    }
    if (name !== '' && seen.has(name)) {
      const message = `The header on line ${line} has two columns named ${quoted(name)}. Give each its own name.`;
      throw new BodkinError('invalid_file', message, { line, column: name });
    }
    seen.add(name);
  }
}

const utf8 = new TextEncoder();
const LONGEST_VALUE = 64;

function contentOf(cell: string): Content {
  if (cell.trim() === '') return 'empty';
  if (cell.length > LONGEST_VALUE) return 'text';
  if (/^(19|20)\d\d$/.test(cell)) return 'year';
  const bytes = utf8.encode(cell);
  const fits = observeCell(noEvidence(), bytes, 0, bytes.length, LOOSE, 0);
  const isMissing = fits & Fits.bool && fits & ANY_MARK;
  if (fits === 0 || isMissing) return 'text';
  return fits & ANY_MARK ? 'number' : fits & Fits.bool ? 'bool' : 'time';
}

function describe(row: HeadRow): Row {
  const contents = row.cells.map(contentOf);
  const filled = contents.filter((content) => content !== 'empty').length;
  return { ...row, contents, filled, extent: 1 + contents.findLastIndex((content) => content !== 'empty') };
}

function isValue(content: Content | undefined): boolean {
  return content !== undefined && content !== 'empty' && content !== 'text';
}

function rowOnLine(rows: readonly Row[], line: number): number {
  const index = rows.findIndex((row) => row.line === line);
  if (index >= 0) return index;
  const message = `headerRow is ${line}, but none of the first ${HEAD_ROWS} rows that hold anything starts on that line.`;
  throw new BodkinError('invalid_file', message, { line });
}

/** The first row that names the most of a table's columns. */
function rowOfFields(rows: readonly Row[], fields: readonly Field[] = []): number | undefined {
  const names = new Set(fields.map((field) => field.name));
  const matches = rows.map((row) => new Set(row.cells.filter((cell) => names.has(cell.trim()))).size);
  const most = Math.max(...matches);
  return most > names.size / 2 ? matches.indexOf(most) : undefined;
}

/** The header is the first row, unless a later one names more columns. Rows above it are titles. */
function guessHeader(rows: readonly Row[]): number {
  const index = fullerHeader(rows) ?? headerAfterGap(rows);
  if (index === undefined) {
    if (!looksLikeData(rows[0], rows.slice(1))) return 0;
    const { line } = rows[0];
    const message =
      `Line ${line} looks like data, not like column names. ` +
      `Add ?headerRow=0 if the file has no header, or ?headerRow=${line} if this is it.`;
    throw new BodkinError('invalid_file', message, { line });
  }
  if (isSurelyHeader(rows, index)) return index;
  const [first, line] = [rows[0].line, rows[index].line];
  const message =
    `The column names may be on line ${first} or on line ${line}. Add ?headerRow=${first} or ?headerRow=${line}, ` +
    'and ?separator= if the cells were not parted as you meant them.';
  throw new BodkinError('invalid_file', message, { line });
}

function fullerHeader(rows: readonly Row[]): number | undefined {
  const width = usualWidth(rows.map((row) => row.cells.length));
  // A data frame leaves the name of its index empty.
  const named = (row: Row): number => row.filled + (row.contents[0] === 'empty' && row.extent === width ? 1 : 0);
  let best = 0;
  let most = 0;
  for (const [index, row] of rows.entries()) {
    if (row.extent > width || named(row) <= most) continue;
    most = named(row);
    if (index === 0 || looksLikeNames(row, rows.slice(index + 1))) best = index;
  }
  return best > 0 ? best : undefined;
}

/** Notes such as `Exported,2024-03-01` fill as many cells as a narrow table does. Only the gap shows where they end. */
function headerAfterGap(rows: readonly Row[]): number | undefined {
  const index = rows.findIndex((row, position) => position > 0 && row.followsGap);
  if (index < 0 || rows[index].filled < rows[0].filled) return undefined;
  const [above, below] = [rows.slice(0, index), rows.slice(index + 1)];
  const isNew = (column: number): boolean => above.every((row) => row.contents[column] !== below[0].contents[column]);
  const isHeader = looksLikeNames(rows[index], below) && headedColumns(rows[index], below).some(isNew);
  return isHeader ? index : undefined;
}

/** The commonest width, and of two as common the greater. */
export function usualWidth(widths: readonly number[]): number {
  const count = (width: number): number => widths.filter((other) => other === width).length;
  return [...new Set(widths)].sort((a, b) => count(b) - count(a) || b - a)[0];
}

/** Years and dates can name columns of other things. */
function looksLikeNames(row: Row, below: readonly Row[]): boolean {
  const { contents } = row;
  return contents.includes('text') && !contents.includes('number') && !looksLikeData(row, below);
}

function looksLikeData(row: Row, below: readonly Row[]): boolean {
  const numbers = row.cells.filter((_, column) => isValue(row.contents[column]));
  if (numbers.length > 1 && numbers.every((cell, position) => cell === String(position))) return false;
  if (below.length === 0) return row.contents.includes('number');
  if (headedColumns(row, below).length > 0) return false;
  return row.contents.some((content, column) => {
    const next = below.find((other) => isValue(other.contents[column]))?.contents[column];
    return isValue(content) && (content === next || (content === 'number' && next === 'year'));
  });
}

/** The columns in which the row has a word above nothing but numbers, dates or booleans. */
function headedColumns(row: Row, below: readonly Row[]): number[] {
  const isWord = (cell: string): boolean => {
    const bytes = utf8.encode(cell.slice(0, LONGEST_VALUE));
    return !/^[\d+]/.test(cell) && observeCell(noEvidence(), bytes, 0, bytes.length, LOOSE, 0) === 0;
  };
  const hasWord = ({ contents, cells }: Row, column: number): boolean =>
    contents[column] === 'text' && isWord(cells[column]);
  return [...row.cells.keys()].filter(
    (column) =>
      hasWord(row, column) &&
      below.some((other) => isValue(other.contents[column])) &&
      !below.some((other) => hasWord(other, column)),
  );
}

/** Whether the rows above can only be titles and notes, so that passing over them loses no data. */
function isSurelyHeader(rows: readonly Row[], index: number): boolean {
  const header = rows[index];
  const above = rows.slice(0, index);
  const headed = headedColumns(header, rows.slice(index + 1));
  const holdsData = (row: Row): boolean => row.filled > 2 && headed.some((column) => isValue(row.contents[column]));
  if (headed.length > 0) return header.followsGap || !above.some(holdsData);
  const isTitle = (row: Row): boolean =>
    row.cells[0].startsWith('#') || (row.filled === 1 && (row.cells.length > 1 || header.filled > 2));
  return (header.followsGap && header.filled > Math.max(...above.map((row) => row.filled))) || above.every(isTitle);
}

/** A row of units would quietly turn columns of numbers into text. */
function checkForUnits(rows: readonly Row[], names: readonly string[], stated: ReadonlyMap<string, DataType>): void {
  const [first, ...below] = rows;
  if (below.length === 0 || first.contents.some(isValue)) return;
  const headed = headedColumns(first, below).filter((column) => stated.get(names[column])?.kind !== 'string');
  const standsAlone = headed.length === first.filled && below[0].filled > first.filled;
  if (headed.length < 2 && !standsAlone) return;
  const { line, cells } = first;
  const column = names[headed[0]];
  const message =
    `Line ${line} has ${quoted(cells[headed[0]])} above the values of column ${quoted(column ?? '')}, like a row of ` +
    `units or a second header. Add ?firstRow=${line + 1} to pass over it, ?headerRow=${line} to take the names from ` +
    `it, or ?firstRow=${line} to keep it as data.`;
  throw new BodkinError('invalid_file', message, { line, column });
}
