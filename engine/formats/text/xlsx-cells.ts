import type { Arena } from '../../columns/arena.ts';
import type { Dictionary } from '../../columns/column.ts';
import { inArena } from '../../columns/copy.ts';
import { entriesOf } from '../../columns/dictionary.ts';
import { EntriesBuilder, entryAt } from '../../columns/entries.ts';
import { BodkinError } from '../../errors.ts';
import { quoted } from '../../types/quoted.ts';
import { Cells, type Grid, gridOf, type LineRange, LOOSE, NUMBER, type Piece, TEXT, textOf } from './cells.ts';
import { type Header, nameByPosition } from './header.ts';
import { checkDensity, MAX_COLUMNS, MAX_ROW_BYTES, PIECE_BYTES, rowTooLong, tooManyColumns } from './limits.ts';
import { type NumberStyle, serialText } from './xlsx-formats.ts';
import { type Attributes, CellText, type XmlHandler, xmlParser } from './xml.ts';

/** What the cells of a workbook refer to. */
export interface CellLookups {
  /** Laid out as a dictionary is, but in the workbook's order. */
  readonly strings: Dictionary;
  readonly styles: readonly NumberStyle[];
  readonly countsFrom1904: boolean;
}

export interface SheetSyntax extends Header, CellLookups {
  readonly kind: 'sheet';
}

export function splitSheet(piece: Piece, syntax: SheetSyntax): Grid {
  const { scratch } = piece;
  const { names } = syntax;
  const { bytes, lines, columns } = readSheetRows(piece, syntax, scratch.arena);
  const named = new Map<string, Cells>();
  for (let index = 0; index < Math.max(names.length, columns.length); index++) {
    const cells = columns[index];
    if (cells || names[index]) named.set(names[index] || nameByPosition(index, names), cells ?? new Cells(0));
  }
  return gridOf({ bytes: inArena(scratch, bytes), scratch }, lines, named);
}

/** The rows in range that hold anything, with a place in `columns` for each column that does. */
export function readSheetRows(
  { bytes, line, isLast }: Pick<Piece, 'bytes' | 'line' | 'isLast'>,
  syntax: LineRange & CellLookups,
  arena: Arena,
): { bytes: Uint8Array; lines: number[]; columns: (Cells | undefined)[] } {
  if (bytes.length > MAX_ROW_BYTES + PIECE_BYTES) throw rowTooLong(line, 'The workbook may be damaged.');
  const rows = new SheetRows(line, syntax, arena);
  const xml = textOf(bytes, 0, bytes.length);
  if (isLast && !/<\/(\w+:)?worksheet\s*>/.test(xml.slice(-1024))) {
    throw new BodkinError('invalid_file', 'The sheet ends too early. The workbook is damaged.');
  }
  xmlParser(rows).end(xml.slice(rows.takePlainRows(xml)));
  return { bytes: rows.texts.finish().bytes, lines: rows.lines, columns: rows.columns };
}

/** Shared strings can be far longer than the XML that refers to them. */
const MAX_PIECE_TEXT_BYTES = 2 * MAX_ROW_BYTES;

/** A row's start, and a whole cell, as spreadsheets and libraries write them. */
const PLAIN_ROW = /(?:<\/row>)?<row r="(\d+)"[^<>&]*>/y;
const PLAIN_CELL =
  /<c r="([A-Z]+\d+)"(?: s="(\d+)")?(?: t="(\w+)")?(?: ?\/>|>(?:(?:<f[^<>]*(?:\/>|>[^<]*<\/f>))?<v>([^<&_\r]+)<\/v>|<is><t>([^<&_\r]+)<\/t><\/is>)<\/c>)/y;

/** Whole numbers, and fractions that surely print as they are written. */
const SHORTEST = /^-?(?:\d+|(?:0|[1-9]\d{0,8})\.\d{0,5}[1-9])$/;

class SheetRows implements XmlHandler {
  readonly texts = new EntriesBuilder();
  readonly lines: number[] = [];
  readonly columns: (Cells | undefined)[] = [];
  readonly #syntax: LineRange & CellLookups;
  readonly #strings: ReturnType<typeof entriesOf>;
  readonly #content = new CellText();
  #line: number;
  #column = -1;
  #cell: Attributes = {};
  #hasFormula = false;
  #hasValues = false;
  #length = 0;

  constructor(line: number, syntax: LineRange & CellLookups, arena: Arena) {
    this.#line = line - 1;
    this.#syntax = syntax;
    this.#strings = entriesOf(arena, syntax.strings);
  }

  /** Takes rows and cells for as long as they are plain, several times as fast as the parser. Gives the place reached. */
  takePlainRows(xml: string): number {
    for (let at = 0; ; ) {
      PLAIN_CELL.lastIndex = PLAIN_ROW.lastIndex = at;
      const cell = PLAIN_CELL.exec(xml);
      const row = cell ? undefined : PLAIN_ROW.exec(xml);
      if (cell) {
        this.#startCell({ r: cell[1], s: cell[2], t: cell[3] });
        this.#endCell(cell[4] ?? cell[5] ?? '');
      } else if (row) this.#startRow(row[1]);
      else return at;
      at = (cell ? PLAIN_CELL : PLAIN_ROW).lastIndex;
    }
  }

  open(name: string, attributes: Attributes): void {
    if (name === 'row') this.#startRow(attributes.r);
    else if (name === 'c') {
      this.#startCell(attributes);
      this.#content.take();
    } else if (name === 'f') this.#hasFormula = true;
    this.#content.open(name);
  }

  text(text: string): void {
    this.#content.text(text);
  }

  close(name: string): void {
    this.#content.close(name);
    if (name === 'c') this.#endCell(this.#content.take());
  }

  #startRow(number: string | undefined): void {
    this.#line = Number(number) || this.#line + 1;
    this.#column = -1;
    this.#hasValues = false;
  }

  #startCell(attributes: Attributes): void {
    this.#cell = attributes;
    this.#hasFormula = false;
    this.#column = attributes.r ? columnOfReference(attributes.r) : this.#column + 1;
    if (this.#column >= MAX_COLUMNS) throw tooManyColumns(this.#line);
  }

  #endCell(text: string): void {
    if (this.#line < this.#syntax.firstRow || this.#line > this.#syntax.lastRow) return;
    const type = this.#cell.t ?? 'n';
    const style = this.#syntax.styles[Number(this.#cell.s ?? 0)] ?? 'plain';
    // Numbers are often stored as text by accident. Only the cell's format shows that text was meant.
    const kind = style === 'text' ? TEXT : LOOSE;
    if (text === '') {
      if (!this.#hasFormula || type === 'str') return;
      throw this.#fault('has a formula that was never calculated. Open the workbook in a spreadsheet and save it');
    }
    if (type === 's') this.#add(kind, this.#sharedString(Number(text)));
    else if (type === 'b') this.#add(LOOSE, text === '1' || text === 'true' ? 'true' : 'false');
    else if (type === 'e') this.#add(LOOSE, '#N/A');
    else if (type === 'n') this.#addNumber(text, style);
    else this.#add(kind, text);
  }

  #sharedString(index: number): Uint8Array {
    if (!Number.isInteger(index) || index < 0 || index >= this.#syntax.strings.size) {
      throw this.#fault('refers to text that the workbook does not have');
    }
    return entryAt(this.#strings, index);
  }

  #addNumber(text: string, style: NumberStyle): void {
    if (style === 'plain' && SHORTEST.test(text)) {
      this.#add(NUMBER, text);
      return;
    }
    const number = Number(text);
    const isWhole = /^-?\d+$/.test(text);
    const time = serialText(number, style, this.#syntax.countsFrom1904);
    if (time !== undefined) this.#add(TEXT, time);
    else if (typeof style === 'number' && isWhole && number >= 0) this.#add(TEXT, text.padStart(style, '0'));
    // Excel writes a float64 with 17 digits, where the user typed 1.1.
    else this.#add(NUMBER, isWhole || Number.isNaN(number) ? text : String(number));
  }

  #add(kind: number, content: string | Uint8Array): void {
    if (content.length === 0) return;
    if (!this.#hasValues) this.lines.push(this.#line);
    this.#hasValues = true;
    const start = this.#length;
    if (start + content.length > MAX_PIECE_TEXT_BYTES) {
      throw new BodkinError('limit_exceeded', 'The workbook repeats long text too often.', { line: this.#line });
    }
    if (typeof content === 'string') this.texts.writeText(content);
    else this.texts.writeBytes(content);
    const cells = this.columns[this.#column] ?? new Cells(0);
    this.columns[this.#column] = cells;
    checkDensity(this.lines.length, this.columns.length, this.#line);
    this.#length = this.texts.byteLength;
    cells.set(this.lines.length - 1, kind, start, this.#length);
  }

  #fault(what: string): BodkinError {
    const cell = this.#cell.r ? `Cell ${quoted(this.#cell.r)}` : `A cell in row ${this.#line}`;
    return new BodkinError('invalid_file', `${cell} ${what}.`, { line: this.#line });
  }
}

/** From 0, for a reference such as `AB12`. */
function columnOfReference(reference: string): number {
  let column = 0;
  for (let at = 0; at < reference.length && reference[at] >= 'A'; at++) {
    column = column * 26 + (reference.charCodeAt(at) & 0x1f);
  }
  return Math.max(0, column - 1);
}
