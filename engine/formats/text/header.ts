import { BodkinError } from '../../errors.ts';
import type { DataType, Field } from '../../types/data-type.ts';
import { quoted } from '../../types/quoted.ts';
import type { LineRange } from './cells.ts';
import {
  describeRows,
  HEAD_ROWS,
  type HeadRow,
  headedColumns,
  isValue,
  type DescribedRow as Row,
} from './head-rows.ts';
import { guessHeader } from './header-search.ts';
import { MAX_COLUMNS, MAX_NAME_LENGTH, tooManyColumns } from './limits.ts';
import type { TextOptions } from './options.ts';
import { asName, type RepeatedHeader, repeatedHeaderOf } from './repeated-header.ts';

export interface HeaderOptions extends TextOptions {
  readonly fields?: readonly Field[];
  readonly stated: ReadonlyMap<string, DataType>;
}

export interface Header extends LineRange {
  /** Empty where a column has none. */
  readonly names: readonly string[];
  readonly repeated?: RepeatedHeader;
}

/** Finds the column names among the first rows, and the lines that hold the data. */
export function findHeader(head: readonly HeadRow[], options: HeaderOptions): Header {
  const { headerRow, fields, lastRow = Number.POSITIVE_INFINITY } = options;
  const rows = describeRows(head);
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
  const firstRow = Math.max(line + 1, options.firstRow ?? 0);
  const below = rows.filter((row) => row.line >= firstRow && names.some((name, at) => name !== asName(row.cells[at])));
  if (options.firstRow === undefined) checkForUnits(below, names, options.stated);
  return { names, firstRow, lastRow, repeated: repeatedHeaderOf(rows[index], below, options.repeatedHeader) };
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
