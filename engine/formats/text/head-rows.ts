import { LOOSE } from './cells.ts';
import { ANY_MARK, Fits, noEvidence, observeCell } from './evidence.ts';

/** How many rows, not counting empty ones, are searched for the header. */
export const HEAD_ROWS = 100;
/** Of a very wide table fewer rows are, so that the search stays brief. */
const HEAD_CELLS = 50_000;
const LEAST_HEAD_ROWS = 8;
const LONGEST_VALUE = 64;

/** One of the first rows of a CSV file or a sheet that are not empty. */
export interface HeadRow {
  readonly line: number;
  /** Empty ones included, as far as the file writes them. */
  readonly cells: readonly string[];
  readonly followsGap: boolean;
}

/** A word is text that could not stand among values, as `NA` or `2b` could. */
type Content = 'empty' | 'word' | 'text' | 'year' | 'number' | 'time' | 'bool';

export interface DescribedRow extends HeadRow {
  readonly contents: readonly Content[];
  readonly filled: number;
  /** The count of cells up to the last that is filled. */
  readonly extent: number;
}

export function describeRows(rows: readonly HeadRow[]): DescribedRow[] {
  const widest = Math.max(1, ...rows.map((row) => row.cells.length));
  return rows.slice(0, Math.max(LEAST_HEAD_ROWS, HEAD_CELLS / widest)).map((row) => {
    const contents = row.cells.map(contentOf);
    const filled = contents.filter((content) => content !== 'empty').length;
    return { ...row, contents, filled, extent: 1 + contents.findLastIndex((content) => content !== 'empty') };
  });
}

const utf8 = new TextEncoder();

function contentOf(cell: string): Content {
  if (cell.trim() === '') return 'empty';
  if (cell.length > LONGEST_VALUE) return 'word';
  if (/^(19|20)\d\d$/.test(cell)) return 'year';
  const bytes = utf8.encode(cell);
  const fits = observeCell(noEvidence(), bytes, 0, bytes.length, LOOSE, 0);
  if (fits === 0) return /^[\d+]/.test(cell) ? 'text' : 'word';
  if (fits & Fits.bool) return fits & ANY_MARK ? 'text' : 'bool';
  return fits & ANY_MARK ? 'number' : 'time';
}

export function isValue(content: Content | undefined): boolean {
  return content === 'number' || content === 'year' || content === 'time' || content === 'bool';
}

/** The width of the table in rows of these widths, though its titles outnumber its rows. */
export function tableWidth(widths: readonly number[]): number {
  const table = widths.slice(widths.findIndex((width) => width > 1));
  return table.length > 1 && table.every((width) => width === table[0]) ? table[0] : usualWidth(widths);
}

/** The commonest width, and of two as common the greater. */
export function usualWidth(widths: readonly number[]): number {
  const count = (width: number): number => widths.filter((other) => other === width).length;
  return [...new Set(widths)].sort((a, b) => count(b) - count(a) || b - a)[0] ?? 0;
}

/** The columns in which the row has a word above nothing but numbers, dates or booleans. */
export function headedColumns(row: DescribedRow, below: readonly DescribedRow[]): number[] {
  return [...row.cells.keys()].filter(
    (column) =>
      row.contents[column] === 'word' &&
      below.some((other) => isValue(other.contents[column])) &&
      !below.some((other) => other.contents[column] === 'word'),
  );
}
