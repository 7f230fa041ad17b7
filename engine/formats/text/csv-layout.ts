import { BodkinError } from '../../errors.ts';
import type { Head } from './byte-feed.ts';
import { textOf } from './cells.ts';
import { type CsvSyntax, checkQuotes } from './csv-cells.ts';
import { CsvScanner } from './csv-scanner.ts';
import { HEAD_ROWS, type HeadRow, tableWidth } from './head-rows.ts';
import { findHeader, type HeaderOptions, nameByPosition } from './header.ts';
import { MAX_COLUMNS, tooManyColumns } from './limits.ts';

const SEPARATORS = new Map([
  [',', 'comma'],
  [';', 'semicolon'],
  ['\t', 'tab'],
  ['|', 'pipe'],
]);

/** The first rows as one separator parts them. */
interface Trial {
  readonly separator: string;
  readonly rows: readonly HeadRow[];
  readonly width: number;
  /** How many rows have that width and sound quotes. */
  readonly regular: number;
  /** Raises the fault that ended the rows early, if one did. */
  check(): void;
}

/** Finds the separator and the header. The first rows suggest them, and every later row has to agree. */
export function csvSyntaxOf(head: Head, options: HeaderOptions): { syntax: CsvSyntax; header: readonly string[] } {
  const hinted = /^"?sep=([^"\r\n\u0080-\uffff])"?[,;\t]*(?:[\r\n]|$)/i.exec(textOf(head.bytes, 0, 64))?.[1];
  const given = options.separator ?? hinted;
  const trials = (given ? [given] : [...SEPARATORS.keys()]).map((mark) => trialOf(head, mark, hinted ? 2 : 1, options));
  const { separator, rows, width, check } = bestTrial(trials, options);
  if (rows.length < 2) check();
  if (width > MAX_COLUMNS) throw tooManyColumns(rows[0].line);

  const header = findHeader(rows, options);
  if (header.names.some((name) => /[\p{Cc}\ufffd\ufffe]/u.test(name.replace(/[\t\r\n]/g, '')))) {
    const message =
      'The file is not text in a known encoding, nor Arrow, Parquet or xlsx. If it is text, add ?encoding=. ' +
      'Save an old .xls workbook as .xlsx.';
    throw new BodkinError('invalid_file', message, { line: header.firstRow - 1 });
  }
  const names = header.names.map((name, index) => name || nameByPosition(index, header.names));
  const named = 1 + header.names.findLastIndex(Boolean);
  const leastCells = options.shortRows === 'pad' ? 0 : named;
  return {
    syntax: { ...header, kind: 'csv', separator: separator.charCodeAt(0), names, leastCells },
    header: header.names,
  };
}

function trialOf({ bytes, isWhole }: Head, separator: string, fromLine: number, options: HeaderOptions): Trial {
  const copy = bytes.slice();
  const scanner = new CsvScanner(copy, separator.charCodeAt(0), 1);
  const rows: HeadRow[] = [];
  const soundWidths: number[] = [];
  const { headerRow, lastRow = Number.POSITIVE_INFINITY } = options;
  let followsGap = false;
  while (!scanner.isAtEnd && rows.length < HEAD_ROWS) {
    scanner.nextRow();
    const { line, starts, ends, count, extent, fault } = scanner;
    if (line > lastRow || fault?.kind === 'unclosed' || (scanner.isAtEnd && !isWhole && rows.length > 0)) break;
    if (line >= Math.max(fromLine, headerRow ?? 0) && extent > 0) {
      const cells = Array.from({ length: count }, (_, cell) => textOf(copy, starts[cell], ends[cell]));
      // A block of comments may be of any length. Its last line stays, as it may be the header.
      if (headerRow === undefined && rows.length === 1 && [rows[0].cells, cells].every(isComment)) {
        rows.length = soundWidths.length = 0;
      }
      rows.push({ line, cells, followsGap });
      if (!fault) soundWidths.push(count);
    }
    followsGap = extent === 0;
  }
  const width = tableWidth(soundWidths);
  const check = (): void => {
    if (isWhole || rows.length === 0) checkQuotes(scanner, [], false);
    if (!isWhole && scanner.isAtEnd && rows.length === 1 && rows[0].line === scanner.line) {
      throw new BodkinError('limit_exceeded', 'The header is longer than 1 MiB.', { line: scanner.line });
    }
  };
  return { separator, rows, width, regular: soundWidths.filter((other) => other === width).length, check };
}

function isComment(cells: readonly string[]): boolean {
  return /^#([#\s]|$)/.test(cells[0]) && (cells[0] !== '#' || cells.length === 1);
}

function bestTrial(trials: readonly Trial[], options: HeaderOptions): Trial {
  const parting = trials.filter((trial) => trial.width > 1);
  const headed = parting.filter((trial) => !isOneColumn(trial, options));
  const [best, second] = headed.sort((a, b) => b.regular - a.regular || b.width - a.width);
  if (!best) {
    // A separator that is in the first row is meant, though the rows below lack it. One in no row leaves one column.
    const inHeader = trials.find((trial) => trial.rows[0]?.cells.length > 1);
    return inHeader ?? trials.find((trial) => trial.rows.every((row) => row.cells.length === 1)) ?? trials[0];
  }
  if (second?.regular !== best.regular || second.width < best.width) return best;
  if (second.separator === '\t') return second;
  const [a, b] = [best, second].map((trial) => SEPARATORS.get(trial.separator));
  const message = `Cells may be parted by a ${a} or by a ${b}. Add ?separator=${a} or ?separator=${b}.`;
  throw new BodkinError('invalid_file', message, { line: best.rows[0].line });
}

/** Under a lone name, `1,5` is a number and not two cells. */
function isOneColumn({ rows, separator }: Trial, { headerRow }: HeaderOptions): boolean {
  if (headerRow === 0 || rows[0].cells.length > 1) return false;
  return (
    headerRow !== undefined ||
    (separator === ',' && rows.slice(1).every((row) => /^[-\d\s.]+$/.test(row.cells.join(''))))
  );
}
