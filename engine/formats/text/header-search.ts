import { BodkinError } from '../../errors.ts';
import { headedColumns, isValue, type DescribedRow as Row, tableWidth, usualWidth } from './head-rows.ts';

/** More rows of names and values than this are a table of their own. */
const MOST_NOTES = 20;

/** The header is the first row, unless a later one names more columns. Rows above it are titles. */
export function guessHeader(rows: readonly Row[]): number {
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
  const width = tableWidth(rows.map((row) => row.cells.length));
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

/** Years and dates can name columns of other things. */
function looksLikeNames(row: Row, below: readonly Row[]): boolean {
  const { contents } = row;
  return contents.includes('word') && !contents.includes('number') && !looksLikeData(row, below);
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

/** Whether the rows above can only be titles and notes, so that passing over them loses no data. */
function isSurelyHeader(rows: readonly Row[], index: number): boolean {
  const header = rows[index];
  const [above, below] = [rows.slice(0, index), rows.slice(index + 1)];
  const isTitle = ({ cells, filled }: Row): boolean =>
    /^#|:$/.test(cells[0]) || (filled === 1 && (cells.length > 1 || header.filled > 2));
  const notes = above.filter((row) => !isTitle(row));
  if (notes.length === 0) return true;
  const usual = usualWidth([header, ...below].map((row) => row.filled));
  const isNote = (row: Row): boolean => {
    if (row.filled < usual) return row.filled <= 2 || !row.contents.some(isValue);
    // A sentence that its own commas part.
    return row === rows[0] && row.extent > header.cells.length && header.followsGap;
  };
  return (
    notes.length <= MOST_NOTES && notes.every(isNote) && (header.followsGap || headedColumns(header, below).length > 0)
  );
}
