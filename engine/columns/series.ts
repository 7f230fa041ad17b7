import type { DataType, Value } from '../types/data-type.ts';
import type { Arena } from './arena.ts';
import { type Column, dataOf } from './column.ts';
import { readFloats, type ValueReader, valueReader } from './read.ts';

/** A column as aggregate and window functions read it. A NaN counts as null. */
export class Series {
  readonly type: DataType;
  /** A float column's values, with NaN for null. For another type they only have the values' order, perhaps rounded. */
  readonly floats: Float64Array;
  readonly #int64s: BigInt64Array | undefined;
  readonly #read: ValueReader;

  constructor(arena: Arena, type: DataType, column: Column, rows: number) {
    const data = dataOf(arena, column, rows);
    this.type = type;
    this.floats = readFloats(arena, column, rows);
    this.#int64s = data instanceof BigInt64Array ? data : undefined;
    this.#read = valueReader(arena, type, column, rows);
  }

  isPresent(row: number): boolean {
    return !Number.isNaN(this.floats[row]);
  }

  value(row: number): Value {
    return this.isPresent(row) ? this.#read(row) : null;
  }

  /** Whether one row's value is less than another's. Both are present. */
  isLess(a: number, b: number): boolean {
    if (this.floats[a] !== this.floats[b]) return this.floats[a] < this.floats[b];
    return this.#int64s !== undefined && this.#int64s[a] < this.#int64s[b];
  }

  /** Whether two rows have the same value, or are both null. */
  isSame(a: number, b: number): boolean {
    if (this.floats[a] !== this.floats[b]) return !this.isPresent(a) && !this.isPresent(b);
    return this.#int64s === undefined || this.#int64s[a] === this.#int64s[b];
  }
}
