import { BodkinError } from '../../errors.ts';
import { ASCII } from './ascii.ts';
import { type Cells, EMPTY, type Grid, textOf } from './cells.ts';
import { type DescribedRow, headedColumns } from './head-rows.ts';

/** The header of a file that was joined to another, or that has one on every page. */
export interface RepeatedHeader {
  /** Without those of unnamed columns. */
  readonly names: readonly string[];
  readonly action: 'skip' | 'keep' | 'refuse';
}

/** Names that stand above numbers or dates cannot be a row of data. Above nothing but text, they may. */
export function repeatedHeaderOf(
  header: DescribedRow,
  below: readonly DescribedRow[],
  chosen: 'skip' | 'keep' | undefined,
): RepeatedHeader {
  const names = header.cells.map((cell) => cell.trim()).filter(Boolean);
  if (chosen) return { names, action: chosen };
  if (headedColumns(header, below).length > 0) return { names, action: 'skip' };
  return { names, action: names.length > 1 ? 'refuse' : 'keep' };
}

/** A file that was joined on may start with a byte order mark, behind which quotes were not undone. */
export function asName(cell = ''): string {
  return cell.replace(/^\ufeff"(.*)"$/, '$1').trim();
}

const utf8 = new TextEncoder();

/** It moves the grid's cells. */
export function withoutRepeatedHeaders(grid: Grid, header: RepeatedHeader | undefined): Grid {
  if (!header || header.action === 'keep' || header.names.length === 0) return grid;
  const repeats = rowsThatHold(header.names, grid);
  if (repeats.size === 0) return grid;
  if (header.action === 'refuse') {
    const line = grid.lines[[...repeats][0]];
    const message =
      `Line ${line} repeats the column names. Add ?repeatedHeader=skip to leave such rows out, ` +
      'or ?repeatedHeader=keep if they are data.';
    throw new BodkinError('invalid_file', message, { line });
  }
  const kept = [...grid.lines.keys()].filter((row) => !repeats.has(row));
  for (const cells of grid.columns.values()) {
    for (const [to, from] of kept.entries()) cells.set(to, cells.kinds[from], cells.starts[from], cells.ends[from]);
    cells.kinds.fill(EMPTY, kept.length);
  }
  return { ...grid, lines: kept.map((row) => grid.lines[row]) };
}

/** Such a row is empty where a column has no name. Most rows are ruled out by a byte or two of one cell. */
function rowsThatHold(names: readonly string[], { bytes, lines, columns }: Grid): Set<number> {
  const named = new Set(names);
  const repeats = (row: number): boolean => {
    for (const [name, { starts, ends }] of columns) {
      if (asName(textOf(bytes, starts[row], ends[row])) !== (named.has(name) ? name : '')) return false;
    }
    return true;
  };
  const last = names[names.length - 1];
  const [{ starts, ends }, wanted] = [columns.get(last) as Cells, utf8.encode(last)];
  const length = unpaddedEnd(wanted, 0, wanted.length);
  const rows = new Set<number>();
  for (let row = 0; row < lines.length; row++) {
    const end = unpaddedEnd(bytes, starts[row], ends[row]);
    let matched = 0;
    while (matched < length && bytes[end - matched - 1] === wanted[length - matched - 1]) matched++;
    if (matched === length && repeats(row)) rows.add(row);
  }
  return rows;
}

const NO_BREAK_SPACE = utf8.encode('\xa0');

/** Leaves out what `asName` may take off the end of a cell. */
function unpaddedEnd(bytes: Uint8Array, start: number, end: number): number {
  let at = end;
  while (at > start && isPadding(bytes[at - 1])) at--;
  return at;
}

function isPadding(byte: number): boolean {
  return byte <= ASCII.SPACE || byte === ASCII.QUOTE || byte === NO_BREAK_SPACE[0] || byte === NO_BREAK_SPACE[1];
}
