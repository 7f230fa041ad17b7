import { columnFromBytes, columnFromNumbers, columnFromValues } from '../../columns/build.ts';
import { isAlwaysCoded } from '../../columns/codec.ts';
import type { Column } from '../../columns/column.ts';
import { fitsInt64 } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import { type DataType, isCounted, limitsOf, typeName, type Value } from '../../types/data-type.ts';
import { quoted } from '../../types/quoted.ts';
import { wordsOf } from './ascii.ts';
import { type CellReader, cellReader } from './cell-readers.ts';
import { ARRAY, Cells, EMPTY, type Grid, gridOf, OBJECT, textOf } from './cells.ts';
import type { Reading } from './inference.ts';
import { splitItems, splitObjects } from './json-cells.ts';
import { checkDensity } from './limits.ts';

import { DAY_MICROS, type PlainKind, readPlain } from './plain-cells.ts';

/** Collects one column of a segment. Rows that are never filled are null. */
export interface ColumnBuilder {
  /** Takes the grid's rows, as the segment's rows from `first` on. */
  fill(grid: Grid, cells: Cells, first: number): void;
  /** `rows` may be fewer than there is room for. */
  finish(scope: Scope, rows: number): Column;
}

export function columnBuilder(reading: Reading, rows: number, scratch: Scope): ColumnBuilder {
  if (reading.type.kind === 'string') return new TextBuilder(rows, scratch);
  if (isAlwaysCoded(reading.type)) return new ValueBuilder(reading, rows);
  return new NumberBuilder(reading, rows, scratch);
}

function misfit(type: DataType, { bytes, lines }: Grid, cells: Cells, row: number): BodkinError {
  const text = quoted(textOf(bytes, cells.starts[row], cells.ends[row]));
  return new BodkinError('invalid_value', `${text} is not a value of type ${typeName(type)}`, { line: lines[row] });
}

/** Which plain cells are values of a type as they are, or once divided. */
interface PlainUse {
  readonly kind: PlainKind;
  readonly longestFraction: number;
  readonly divisor: number;
  readonly low: number;
  readonly high: number;
}

function plainUseOf({ type, decimal }: Reading): PlainUse | undefined {
  const use: PlainUse = { kind: 'numbers', longestFraction: 0, divisor: 1, low: -Infinity, high: Infinity };
  switch (type.kind) {
    case 'int': {
      const [low, high] = limitsOf(type).map(Number);
      return { ...use, low, high };
    }
    case 'float':
      return type.bits === 64 ? { ...use, longestFraction: decimal === '.' ? Infinity : 0 } : undefined;
    case 'date':
      return { ...use, kind: 'dates', divisor: DAY_MICROS };
    case 'timestamp':
      return type.unit === 'us' && (type.zone ?? 'UTC') === 'UTC'
        ? { ...use, kind: 'dates', longestFraction: 1 }
        : undefined;
    default:
      return undefined;
  }
}

class NumberBuilder implements ColumnBuilder {
  readonly #type: DataType;
  readonly #plain: PlainUse | undefined;
  readonly #read: CellReader;
  readonly #numbers: Float64Array;
  readonly #validity: Uint8Array;
  /** By row, the values that a float64 cannot hold. */
  #large: bigint[] | undefined;

  constructor(reading: Reading, rows: number, scratch: Scope) {
    this.#type = reading.type;
    this.#plain = plainUseOf(reading);
    this.#read = cellReader(reading);
    this.#numbers = scratch.array(Float64Array, rows).fill(0);
    this.#validity = scratch.array(Uint8Array, rows).fill(0);
  }

  fill(grid: Grid, cells: Cells, first: number): void {
    const { bytes, lines } = grid;
    const { kinds, starts, ends } = cells;
    const [read, numbers, validity] = [this.#read, this.#numbers, this.#validity];
    if (this.#fillPlain(grid, cells, first) === lines.length) return;
    for (let row = 0; row < lines.length; row++) {
      if (validity[first + row] === 1 || kinds[row] === EMPTY) continue;
      const value = read(bytes, starts[row], ends[row], kinds[row]);
      if (typeof value === 'number') numbers[first + row] = value;
      else if (value === null) continue;
      else if (value === undefined) throw misfit(this.#type, grid, cells, row);
      else if (typeof value === 'bigint') this.#setLarge(first + row, value);
      else numbers[first + row] = value ? 1 : 0;
      validity[first + row] = 1;
    }
  }

  /** Gives the count of rows that it filled. */
  #fillPlain(grid: Grid, cells: Cells, first: number): number {
    if (!this.#plain) return 0;
    const { kind, longestFraction, divisor, low, high } = this.#plain;
    const { numbers: plain, fractions } = readPlain(kind, grid, cells);
    const [rows, numbers, validity] = [grid.lines.length, this.#numbers, this.#validity];
    let filled = 0;
    for (let row = 0; row < rows; row++) {
      const fraction = fractions[row];
      if (fraction < 0 || fraction > longestFraction || plain[row] < low || plain[row] > high) continue;
      numbers[first + row] = divisor === 1 ? plain[row] : plain[row] / divisor;
      validity[first + row] = 1;
      filled++;
    }
    return filled;
  }

  #setLarge(row: number, value: bigint): void {
    this.#large ??= new Array(this.#numbers.length);
    this.#large[row] = value;
  }

  finish(scope: Scope, rows: number): Column {
    const [large, numbers, validity] = [this.#large, this.#numbers.subarray(0, rows), this.#validity.subarray(0, rows)];
    if (!large) return columnFromNumbers(scope, this.#type, numbers, validity);
    if (large.every((value) => fitsInt64(value, value))) {
      const int64s = new BigInt64Array(numbers.length);
      for (let row = 0; row < numbers.length; row++) int64s[row] = large[row] ?? BigInt(numbers[row]);
      return columnFromNumbers(scope, this.#type, int64s, validity);
    }
    const values = Array.from(numbers, (small, row) => (validity[row] ? (large[row] ?? BigInt(small)) : null));
    return columnFromValues(scope, this.#type, values);
  }
}

/** Below this, a loop copies faster than a call that needs a view. */
const LONG_TEXT_BYTES = 96;
const WORD_BYTES = 4;

function accumulate(numbers: Int32Array): Int32Array {
  for (let at = 1; at < numbers.length; at++) numbers[at] += numbers[at - 1];
  return numbers;
}

function totalLength({ starts, ends }: Cells, rows: number): number {
  let length = 0;
  for (let row = 0; row < rows; row++) length += ends[row] - starts[row];
  return length;
}

class TextBuilder implements ColumnBuilder {
  readonly #scratch: Scope;
  /** Each row's length, after that row's place, until `finish` adds them up. */
  readonly #offsets: Int32Array;
  readonly #validity: Uint8Array;
  #text: Uint8Array;
  #length = 0;

  constructor(rows: number, scratch: Scope) {
    this.#scratch = scratch;
    this.#offsets = scratch.array(Int32Array, rows + 1).fill(0);
    this.#validity = scratch.array(Uint8Array, rows).fill(0);
    this.#text = scratch.array(Uint8Array, 0);
  }

  fill({ bytes, lines }: Grid, cells: Cells, first: number): void {
    this.#reserve(this.#length + totalLength(cells, lines.length) + WORD_BYTES);
    this.#length = this.#copy(bytes, cells, lines.length, first);
  }

  /** Gives the new length of the text. */
  #copy(bytes: Uint8Array, { kinds, starts, ends }: Cells, rows: number, first: number): number {
    const [text, offsets, validity, empty] = [this.#text, this.#offsets, this.#validity, EMPTY];
    const [source, target] = [wordsOf(bytes), wordsOf(text)];
    let to = this.#length;
    for (let row = 0; row < rows; row++) {
      if (kinds[row] === empty) continue;
      const start = starts[row];
      const size = ends[row] - start;
      if (size > LONG_TEXT_BYTES || start + size + WORD_BYTES > bytes.length) {
        text.set(bytes.subarray(start, start + size), to);
      } else {
        for (let at = 0; at < size; at += WORD_BYTES) target.setInt32(to + at, source.getInt32(start + at, true), true);
      }
      to += size;
      offsets[first + row + 1] = size;
      validity[first + row] = 1;
    }
    return to;
  }

  #reserve(length: number): void {
    if (length <= this.#text.length) return;
    const grown = this.#scratch.array(Uint8Array, Math.ceil(length * 1.5));
    grown.set(this.#text.subarray(0, this.#length));
    this.#scratch.free(this.#text.byteOffset);
    this.#text = grown;
  }

  finish(scope: Scope, rows: number): Column {
    const offsets = accumulate(this.#offsets.subarray(0, rows + 1));
    return columnFromBytes(scope, offsets, this.#text.subarray(0, this.#length), this.#validity.subarray(0, rows));
  }
}

/** For lists, structs and binary. */
class ValueBuilder implements ColumnBuilder {
  readonly #reading: Reading;
  readonly #values: Value[];

  constructor(reading: Reading, rows: number) {
    this.#reading = reading;
    this.#values = new Array<Value>(rows).fill(null);
  }

  fill(grid: Grid, cells: Cells, first: number): void {
    for (const [row, value] of valuesOf(this.#reading, grid, cells).entries()) this.#values[first + row] = value;
  }

  finish(scope: Scope, rows: number): Column {
    return columnFromValues(scope, this.#reading.type, this.#values.slice(0, rows));
  }
}

function valuesOf(reading: Reading, grid: Grid, cells: Cells): Value[] {
  const { type } = reading;
  const nestedKind = type.kind === 'list' ? ARRAY : type.kind === 'struct' ? OBJECT : undefined;
  const nestedAt = nestedKind === ARRAY ? listsOf : nestedKind === OBJECT ? structsOf : undefined;
  const readNested = nestedAt?.(reading, grid, cells);
  const read = cellReader(reading);
  const counted = isCounted(type);
  return grid.lines.map((_, row) => {
    const kind = cells.kinds[row];
    if (kind === EMPTY) return null;
    const value = kind === nestedKind ? readNested?.(row) : read(grid.bytes, cells.starts[row], cells.ends[row], kind);
    if (value === undefined) throw misfit(type, grid, cells, row);
    return counted && typeof value === 'number' ? BigInt(value) : value;
  });
}

function listsOf({ type, children }: Reading, grid: Grid, cells: Cells): (row: number) => Value | undefined {
  const { items, itemLines, offsets } = splitItems(grid, cells);
  const values = valuesOf(children[0], gridOf(grid.bytes, itemLines, new Map()), items);
  const size = type.kind === 'list' ? type.size : undefined;
  return (row) => {
    const list = values.slice(offsets[row], offsets[row + 1]);
    return list.length === (size ?? list.length) ? list : undefined;
  };
}

function structsOf({ type, children }: Reading, grid: Grid, cells: Cells): (row: number) => Value {
  checkDensity(grid.lines.length, children.length, grid.lines[0]);
  const objects = splitObjects(grid, cells);
  const known = new Set(children.map((child) => child.name));
  for (const [name, { kinds }] of objects.columns) {
    const line = grid.lines[kinds.findIndex((kind) => kind !== EMPTY)];
    if (known.has(name) || line === undefined) continue;
    throw new BodkinError('invalid_value', `${quoted(name)} is not a field of ${typeName(type)}`, { line });
  }
  const absent = new Cells(grid.lines.length);
  const fields = children.map((child) => valuesOf(child, objects, objects.columns.get(child.name) ?? absent));
  return (row) => fields.map((values) => values[row]);
}
