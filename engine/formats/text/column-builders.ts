import { columnFromInterned, columnFromNumbers, columnFromValues } from '../../columns/build.ts';
import { isAlwaysCoded } from '../../columns/codec.ts';
import type { Column } from '../../columns/column.ts';
import { bytesOf, copyInto, zero } from '../../columns/copy.ts';
import { Interner } from '../../columns/interner.ts';
import { fitsInt64 } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import { type DataType, isCounted, limitsOf, typeName, type Value } from '../../types/data-type.ts';
import { quoted } from '../../types/quoted.ts';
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
    this.#numbers = zero(scratch.arena, scratch.array(Float64Array, rows));
    this.#validity = zero(scratch.arena, scratch.array(Uint8Array, rows));
  }

  fill(grid: Grid, cells: Cells, first: number): void {
    const { bytes, lines } = grid;
    const { kinds, starts, ends } = cells;
    const [read, numbers, validity] = [this.#read, this.#numbers, this.#validity];
    if (this.#fillPlain(grid, cells, first)) return;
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

  /** Tells whether no cell is left. */
  #fillPlain(grid: Grid, cells: Cells, first: number): boolean {
    if (!this.#plain) return false;
    const { kind, longestFraction, divisor, low, high } = this.#plain;
    const { numbers: plain, flags, fractions, others, scale, wholeDigits } = readPlain(kind, grid, cells);
    const [numbers, validity] = [this.#numbers.subarray(first), this.#validity.subarray(first)];
    const greatest = 10 ** wholeDigits;
    if (others === 0 && scale <= longestFraction && divisor === 1 && low <= -greatest && high >= greatest) {
      copyInto(grid.scratch.arena, bytesOf(numbers), bytesOf(plain));
      copyInto(grid.scratch.arena, validity, flags);
      return true;
    }
    let left = others;
    for (let row = 0; row < flags.length; row++) {
      if (flags[row] === 0) continue;
      if (fractions[row] > longestFraction || plain[row] < low || plain[row] > high) left++;
      else {
        numbers[row] = plain[row] / divisor;
        validity[row] = 1;
      }
    }
    return left === 0;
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

class TextBuilder implements ColumnBuilder {
  readonly #interner: Interner;
  readonly #codes: Int32Array;
  readonly #validity: Uint8Array;

  constructor(rows: number, scratch: Scope) {
    this.#interner = new Interner(scratch);
    this.#codes = zero(scratch.arena, scratch.array(Int32Array, rows));
    this.#validity = zero(scratch.arena, scratch.array(Uint8Array, rows));
  }

  fill({ bytes, lines }: Grid, cells: Cells, first: number): void {
    const { kinds, starts, ends } = cells.range(0, lines.length);
    const validity = this.#validity.subarray(first, first + kinds.length);
    for (let row = 0; row < kinds.length; row++) validity[row] = Number(kinds[row] !== EMPTY);
    this.#interner.add({ bytes, starts, ends }, validity, this.#codes.subarray(first, first + kinds.length));
  }

  finish(scope: Scope, rows: number): Column {
    const [codes, validity] = [this.#codes.subarray(0, rows), this.#validity.subarray(0, rows)];
    return columnFromInterned(scope, this.#interner.finish(), codes, validity);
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
  const values = valuesOf(children[0], gridOf(grid, itemLines, new Map()), items);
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
