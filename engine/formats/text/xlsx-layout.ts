import { inArena } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import { quoted } from '../../types/quoted.ts';
import { readHead } from './byte-feed.ts';
import { textOf } from './cells.ts';
import { HEAD_ROWS, type HeadRow } from './head-rows.ts';
import { findHeader, type HeaderOptions } from './header.ts';
import type { Archive } from './xlsx-archive.ts';
import { type CellLookups, readSheetRows, type SheetSyntax } from './xlsx-cells.ts';
import { cutSheet } from './xlsx-cut.ts';
import type { Sheet, Workbook } from './xlsx-workbook.ts';

/** No workbook that needs its sheet named is searched further than this. */
const MAX_SHEETS_SEARCHED = 64;

/** Picks the sheet that holds the table, and finds its header. */
export async function sheetSyntaxOf(
  archive: Archive,
  { sheets, lookups }: Workbook,
  options: HeaderOptions,
  scope: Scope,
): Promise<{ syntax: SheetSyntax; path: string }> {
  const { sheet: wanted } = options;
  const candidates = wanted === undefined ? sheets.filter((sheet) => !sheet.isHidden) : [sheetNamed(sheets, wanted)];
  if (candidates.length > MAX_SHEETS_SEARCHED) throw severalSheets(candidates);
  const tables: { path: string; rows: HeadRow[] }[] = [];
  const notes: typeof tables = [];
  for (const { path } of candidates) {
    const rows = await headRows(archive, path, lookups, options, scope);
    if (rows.length > 0) (areNotes(rows) ? notes : tables).push({ path, rows });
    if (tables.length > 1) break;
  }
  const [found, other] = tables.length > 0 ? tables : notes;
  if (other) throw severalSheets(candidates);
  const header = findHeader(found?.rows ?? [], options);
  return { syntax: { ...header, ...lookups, kind: 'sheet' }, path: found?.path ?? '' };
}

/** A lone cell, or a few sentences, one to a row. */
function areNotes(rows: readonly HeadRow[]): boolean {
  const texts = rows.flatMap((row) => row.cells.filter(Boolean));
  const sentences = texts.filter((text) => text.split(' ', 3).length > 2);
  if (texts.length > rows.length || rows.length === HEAD_ROWS) return false;
  return rows.length === 1 || sentences.length * 2 >= rows.length;
}

function sheetNamed(sheets: readonly Sheet[], name: string): Sheet {
  const sheet = sheets.find((other) => other.name.toLowerCase() === name.toLowerCase()) ?? sheets[Number(name) - 1];
  if (sheet) return sheet;
  throw new BodkinError('invalid_file', `The workbook has no sheet ${quoted(name)}. It has ${namesOf(sheets)}.`);
}

function severalSheets(sheets: readonly Sheet[]): BodkinError {
  return new BodkinError(
    'invalid_file',
    `The workbook has several sheets. Add ?sheet= with one of ${namesOf(sheets)}.`,
  );
}

function namesOf(sheets: readonly Sheet[]): string {
  return sheets
    .slice(0, MAX_SHEETS_SEARCHED)
    .map((sheet) => quoted(sheet.name))
    .join(', ');
}

async function headRows(
  archive: Archive,
  path: string,
  lookups: CellLookups,
  { headerRow = 0, lastRow = Number.POSITIVE_INFINITY }: HeaderOptions,
  scope: Scope,
): Promise<HeadRow[]> {
  const head = await readHead(archive.read(path));
  const cut = scope.briefly((scratch) => cutSheet(inArena(scratch, head.bytes), scratch));
  const isLast = head.isWhole && !cut;
  const piece = { bytes: head.bytes.subarray(0, cut?.end), line: 1, isLast };
  const { bytes, lines, columns } = readSheetRows(piece, { ...lookups, firstRow: headerRow, lastRow }, scope.arena);
  return lines.slice(0, HEAD_ROWS).map((line, row) => ({
    line,
    cells: Array.from(columns, (cells) => (cells?.kinds[row] ? textOf(bytes, cells.starts[row], cells.ends[row]) : '')),
    followsGap: row > 0 && lines[row - 1] < line - 1,
  }));
}
