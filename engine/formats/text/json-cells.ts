import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import { quoted } from '../../types/quoted.ts';
import { ASCII } from './ascii.ts';
import { ARRAY, Cells, EMPTY, type Grid, gridOf, OBJECT, type Piece, textOf } from './cells.ts';
import { MEMBER, splitPlainRows } from './json-routines.ts';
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

export function splitJson({ bytes, line, rowEnds, isFirst, isLast, scratch }: Piece, { isArray }: JsonSyntax): Grid {
  const scanner = new JsonScanner(bytes, line);
  const members = new Members(scanner, Math.min(rowEnds, PIECE_BYTES / 8), scratch);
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
    members.takePlainRows(lines, isArray);
  }
  return members.grid(lines);
}

/** The fields of a column's objects, as columns with the same rows. */
export function splitObjects({ bytes, lines, scratch }: Grid, { kinds, starts }: Cells): Grid {
  const scanner = new JsonScanner(bytes, 0);
  const members = new Members(scanner, 0, scratch);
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

/** Past so many cells, columns get room only as they need it, since they may be nearly empty. */
const USUAL_CELLS = PIECE_BYTES / 2;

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
  readonly #scratch: Scope;
  #first: Member | undefined;
  /** Those that have their room in the arena and a key without escapes, in the order of plain rows. */
  readonly #plain: Member[] = [];
  #described: { members: Int32Array; cursor: Int32Array; lines: Int32Array } | undefined;

  constructor(scanner: JsonScanner, capacity: number, scratch: Scope) {
    this.#scratch = scratch;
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
      const member = expected && this.#isKey(expected) ? expected : this.#memberOfKey(row, previous);
      if (member.lastRow === row) throw repeatedKey(member.name, scanner.line);
      member.lastRow = row;
      takeCell(scanner, member.cells, row);
      if (previous) previous.next = member;
      else this.#first = member;
      previous = member;
    } while (scanner.continues(CLOSE_BRACE));
  }

  /** Adds the rows that follow for as long as they are plain. `takeObject` is left the first that is not. */
  takePlainRows(lines: number[], needsCommas: boolean): void {
    if (lines.length >= this.#capacity) return;
    const [scanner, scratch] = [this.#scanner, this.#scratch];
    const text = scanner.bytes.byteOffset;
    this.#described ??= {
      members: scratch.array(Int32Array, 0),
      cursor: scratch.array(Int32Array, 2),
      lines: scratch.array(Int32Array, this.#capacity),
    };
    const described = this.#described;
    if (described.members.length < this.#plain.length * MEMBER.WORDS) {
      scratch.free(described.members.byteOffset);
      described.members = scratch.array(Int32Array, this.#plain.length * MEMBER.WORDS);
      for (const [n, { start, end, cells }] of this.#plain.entries()) {
        const places = [cells.kinds, cells.starts, cells.ends].map((array) => array.byteOffset);
        described.members.set([text + start - 1, end - start + 2, ...places], n * MEMBER.WORDS);
      }
    }
    // Lines count from here, since a file may have more than an int32 holds.
    described.cursor.set([scanner.at, 0]);
    const stop = splitPlainRows(scratch.arena)({
      text,
      // What a return means depends on the byte after it, and so long a row need not be measured.
      limit: Math.min(scanner.bytes.length - 1, scanner.at + 2 * PIECE_BYTES),
      cursor: described.cursor.byteOffset,
      needsCommas: Number(needsCommas),
      members: described.members.byteOffset,
      memberCount: this.#plain.length,
      lines: described.lines.byteOffset,
      from: lines.length,
      to: this.#capacity,
    });
    while (lines.length < stop) lines.push(scanner.line + described.lines[lines.length]);
    scanner.at = described.cursor[0];
    scanner.line += described.cursor[1];
  }

  grid(lines: readonly number[]): Grid {
    checkDensity(lines.length, this.#byName.size, lines[0]);
    const columns = new Map([...this.#byName].map(([name, member]) => [name, member.cells]));
    return gridOf({ bytes: this.#scanner.bytes, scratch: this.#scratch }, lines, columns);
  }

  #isKey(member: Member): boolean {
    const { bytes, start, end } = this.#scanner;
    if (end - start !== member.end - member.start) return false;
    for (let at = 0; at < end - start; at++) if (bytes[start + at] !== bytes[member.start + at]) return false;
    return true;
  }

  #memberOfKey(row: number, previous: Member | undefined): Member {
    const { bytes, start, end, line, hasEscapes } = this.#scanner;
    const name = textOf(bytes, start, end);
    let member = this.#byName.get(name);
    if (member) return member;
    if (this.#byName.size === MAX_COLUMNS) throw tooManyColumns(line);
    checkDensity(row, this.#byName.size, line);
    const hasRoom = this.#capacity > 0 && (this.#byName.size + 1) * this.#capacity <= USUAL_CELLS;
    const cells = hasRoom ? new Cells(this.#capacity, this.#scratch) : new Cells(0);
    member = { name, cells, start, end, lastRow: -1, next: undefined };
    if (hasRoom && !hasEscapes) this.#plain.splice(previous ? this.#plain.lastIndexOf(previous) + 1 : 0, 0, member);
    this.#byName.set(name, member);
    return member;
  }
}

function repeatedKey(name: string, line: number): BodkinError {
  const message = `The key ${quoted(name)} appears twice in one object on line ${line}. Give each value its own key.`;
  return new BodkinError('invalid_file', message, { line, column: name });
}
