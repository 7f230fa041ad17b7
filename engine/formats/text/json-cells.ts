import { BodkinError } from '../../errors.ts';
import { quoted } from '../../types/quoted.ts';
import { ASCII } from './ascii.ts';
import { ARRAY, Cells, EMPTY, type Grid, gridOf, OBJECT, type Piece, textOf } from './cells.ts';
import { END, JsonScanner } from './json-scanner.ts';
import {
  checkDensity,
  MAX_COLUMNS,
  MAX_LIST_ITEMS,
  MAX_ROW_BYTES,
  PIECE_BYTES,
  tooManyColumns,
  tooManyItems,
} from './limits.ts';

const { CLOSE_BRACE, CLOSE_BRACKET, COMMA, OPEN_BRACE, OPEN_BRACKET } = ASCII;

export interface JsonSyntax {
  readonly kind: 'json';
  /** The rows are the items of one array. Otherwise they just follow each other, as in NDJSON. */
  readonly isArray: boolean;
}

const A_ROW = 'a row, written as an object such as {"name": "value"}';

export function splitJson({ bytes, line, rowEnds, isFirst, isLast }: Piece, { isArray }: JsonSyntax): Grid {
  const scanner = new JsonScanner(bytes, line);
  const members = new Members(scanner, Math.min(rowEnds, PIECE_BYTES / 8));
  const lines: number[] = [];
  if (isArray && isFirst) scanner.take(OPEN_BRACKET);
  for (let followsRow = !isFirst; ; followsRow = true) {
    scanner.rowStart = scanner.at;
    const isParted = !followsRow || scanner.take(COMMA) || !isArray;
    if (isArray && scanner.take(CLOSE_BRACKET)) {
      if (scanner.peek() !== END || !isLast) throw scanner.unexpected('nothing after the list of rows');
      break;
    }
    if (scanner.peek() === END && scanner.at - scanner.rowStart <= MAX_ROW_BYTES && !(isArray && isLast)) break;
    if (!isParted || scanner.peek() !== OPEN_BRACE) throw scanner.unexpected(isParted ? A_ROW : 'a comma or ]');
    scanner.rowLine = scanner.line;
    members.takeObject(lines.push(scanner.line) - 1);
    if (scanner.at - scanner.rowStart > MAX_ROW_BYTES) throw scanner.unexpected(A_ROW);
    scanner.rowLine = 0;
  }
  return members.grid(lines);
}

/** The fields of a column's objects, as columns with the same rows. */
export function splitObjects({ bytes, lines }: Grid, { kinds, starts }: Cells): Grid {
  const scanner = new JsonScanner(bytes, 0);
  const members = new Members(scanner, lines.length);
  for (let row = 0; row < lines.length; row++) {
    if (kinds[row] !== OBJECT) continue;
    scanner.at = starts[row];
    scanner.line = lines[row];
    members.takeObject(row);
  }
  return members.grid(lines);
}

/** The items of a column's arrays, one after another. Those of row `n` start at `offsets[n]`. */
export function splitItems(
  { bytes, lines }: Grid,
  { kinds, starts }: Cells,
): { items: Cells; itemLines: number[]; offsets: Int32Array } {
  const scanner = new JsonScanner(bytes, 0);
  const items = new Cells(lines.length);
  const itemLines: number[] = [];
  const offsets = new Int32Array(lines.length + 1);
  for (let row = 0; row < lines.length; row++) {
    scanner.at = starts[row] + 1;
    if (kinds[row] === ARRAY && !scanner.take(CLOSE_BRACKET)) {
      do {
        if (itemLines.length === MAX_LIST_ITEMS) throw tooManyItems(lines[row]);
        takeCell(scanner, items, itemLines.push(lines[row]) - 1);
      } while (scanner.continues(CLOSE_BRACKET));
    }
    offsets[row + 1] = itemLines.length;
  }
  items.reserve(itemLines.length);
  return { items, itemLines, offsets };
}

function takeCell(scanner: JsonScanner, cells: Cells, row: number): void {
  const kind = scanner.takeValue();
  scanner.unescape();
  if (kind !== EMPTY) cells.set(row, kind, scanner.start, scanner.end);
}

/** Further columns get room only as they need it, since they may be nearly empty. */
const USUAL_COLUMNS = 64;

interface Member {
  readonly name: string;
  readonly cells: Cells;
  /** Where the key was first written. */
  readonly start: number;
  readonly end: number;
  lastRow: number;
  /** The member that last came after it. Rows mostly repeat their keys in order, so few keys need decoding. */
  next: Member | undefined;
}

/** Sorts the members of objects into a column for each key. */
class Members {
  readonly #scanner: JsonScanner;
  readonly #capacity: number;
  readonly #byName = new Map<string, Member>();
  #first: Member | undefined;

  constructor(scanner: JsonScanner, capacity: number) {
    this.#scanner = scanner;
    this.#capacity = capacity;
  }

  /** From the object's opening brace. */
  takeObject(row: number): void {
    const scanner = this.#scanner;
    checkDensity(row, this.#byName.size, scanner.line);
    scanner.at++;
    if (scanner.take(CLOSE_BRACE)) return;
    let previous: Member | undefined;
    do {
      scanner.takeKey();
      scanner.unescape();
      const expected = previous ? previous.next : this.#first;
      const member = expected && this.#isKey(expected) ? expected : this.#memberOfKey(row);
      if (member.lastRow === row) throw repeatedKey(member.name, scanner.line);
      member.lastRow = row;
      takeCell(scanner, member.cells, row);
      if (previous) previous.next = member;
      else this.#first = member;
      previous = member;
    } while (scanner.continues(CLOSE_BRACE));
  }

  grid(lines: readonly number[]): Grid {
    checkDensity(lines.length, this.#byName.size, lines[0]);
    const columns = new Map([...this.#byName].map(([name, member]) => [name, member.cells]));
    return gridOf(this.#scanner.bytes, lines, columns);
  }

  #isKey(member: Member): boolean {
    const { bytes, start, end } = this.#scanner;
    if (end - start !== member.end - member.start) return false;
    for (let at = 0; at < end - start; at++) if (bytes[start + at] !== bytes[member.start + at]) return false;
    return true;
  }

  #memberOfKey(row: number): Member {
    const { bytes, start, end, line } = this.#scanner;
    const name = textOf(bytes, start, end);
    let member = this.#byName.get(name);
    if (member) return member;
    if (this.#byName.size === MAX_COLUMNS) throw tooManyColumns(line);
    checkDensity(row, this.#byName.size, line);
    const capacity = this.#byName.size < USUAL_COLUMNS ? this.#capacity : 0;
    member = { name, cells: new Cells(capacity), start, end, lastRow: -1, next: undefined };
    this.#byName.set(name, member);
    return member;
  }
}

function repeatedKey(name: string, line: number): BodkinError {
  const message = `The key ${quoted(name)} appears twice in one object on line ${line}. Give each value its own key.`;
  return new BodkinError('invalid_file', message, { line, column: name });
}
