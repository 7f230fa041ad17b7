import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import { quoted } from '../../types/quoted.ts';
import { Cells, EMPTY, type Grid, gridOf, LOOSE, type Piece } from './cells.ts';
import { type CellTable, CsvScanner } from './csv-scanner.ts';
import type { Header } from './header.ts';
import { checkDensity, MAX_ROW_BYTES, PIECE_BYTES, rowTooLong } from './limits.ts';

export interface CsvSyntax extends Header {
  readonly kind: 'csv';
  readonly separator: number;
  /** The fewest cells that a row may have. */
  readonly leastCells: number;
}

export function splitCsv(piece: Piece, syntax: CsvSyntax): Grid {
  const { bytes, line, rowEnds, scratch } = piece;
  const { names, leastCells } = syntax;
  const capacity = Math.min(rowEnds, Math.floor(bytes.length / Math.max(1, leastCells)) + 1);
  if (leastCells < names.length) checkDensity(capacity, names.length, line);
  const size = capacity * names.length;
  // Only rows that leave out most of their cells come to more.
  const cells = new Cells(size, size <= 2 * PIECE_BYTES ? scratch : undefined);
  const table: CellTable = { cells, capacity, width: names.length, lines: [] };
  takeRows(new CsvScanner(bytes, syntax.separator, line), table, syntax, scratch);
  const columns = names.map((name, index) => [name, cells.range(index * capacity, (index + 1) * capacity)] as const);
  return gridOf(piece, table.lines, new Map(columns));
}

function takeRows(
  scanner: CsvScanner,
  table: CellTable,
  { names, firstRow, lastRow, leastCells }: CsvSyntax,
  scratch: Scope,
): void {
  const cursor = scratch.arena.holds(table.cells.kinds) && scratch.array(Int32Array, 1);
  while (!scanner.isAtEnd) {
    scanner.nextRow();
    if (scanner.line > lastRow) return;
    const isData = scanner.line >= firstRow;
    checkQuotes(scanner, names, isData);
    const { starts, ends, count, extent } = scanner;
    // In a file of one column, `""` is how a null is told from an empty line.
    if (!isData || (extent === 0 && !(scanner.hasQuotes && names.length === 1))) continue;
    if (extent > names.length || count < leastCells) throw wrongWidth(scanner, names);
    const row = table.lines.push(scanner.line) - 1;
    for (let cell = 0, to = row; cell < names.length; cell++, to += table.capacity) {
      if (cell < extent && ends[cell] > starts[cell]) table.cells.set(to, LOOSE, starts[cell], ends[cell]);
      else table.cells.set(to, EMPTY, 0, 0);
    }
    if (cursor) scanner.takePlainRows(table, lastRow, cursor, scratch.arena);
  }
}

/** A quote that is out of place in a title does no harm, unless it swallows the rows after it. */
export function checkQuotes({ fault, byteLength, line }: CsvScanner, names: readonly string[], isData: boolean): void {
  if (byteLength > MAX_ROW_BYTES) throw rowTooLong(line, 'Look there for a quote that is never closed.');
  if (!fault || (fault.kind === 'stray' && !isData)) return;
  const message =
    fault.kind === 'unclosed'
      ? `A quote opens on line ${fault.line} and is never closed. The file may have been cut short.`
      : `The quoted cell that starts on line ${fault.line} has text after its closing quote. ` +
        'Write a quote inside a cell as two quotes, and close every quoted cell.';
  throw new BodkinError('invalid_file', message, { line: fault.line, column: names[fault.cell] });
}

function wrongWidth({ line, count, extent }: CsvScanner, names: readonly string[]): BodkinError {
  if (extent > names.length) {
    const message =
      `Line ${line} has ${extent} cells, but the header has ${names.length}. Put quotes around a cell that holds ` +
      'the separator, or add ?separator= or ?headerRow= if the header was not read as you meant it.';
    return new BodkinError('invalid_file', message, { line });
  }
  const message =
    `Line ${line} ends before column ${quoted(names[count])}. If the table ends above it, add ` +
    `?lastRow=${line - 1}. If rows leave out their last empty cells, add ?shortRows=pad.`;
  return new BodkinError('invalid_file', message, { line, column: names[count] });
}
