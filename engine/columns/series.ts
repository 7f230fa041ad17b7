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
  readonly #coded: boolean;
  readonly #read: ValueReader;

  constructor(arena: Arena, type: DataType, column: Column, rows: number) {
    const data = dataOf(arena, column, rows);
    this.type = type;
    this.floats = readFloats(arena, column, rows);
    this.#int64s = data instanceof BigInt64Array ? data : undefined;
    this.#coded = column.dictionary !== undefined;
    this.#read = valueReader(arena, type, column, rows);
  }

  /** Whether `floats` are the values themselves, and every sum of some of them is exact. For counted types. */
  get addsExactly(): boolean {
    let total = 0;
    for (const float of this.floats) total += Math.abs(float) || 0;
    return !this.#coded && total <= Number.MAX_SAFE_INTEGER;
  }

  isPresent(row: number): boolean {
    return !Number.isNaN(this.floats[row]);
  }

  value(row: number): Value {
    return this.isPresent(row) ? this.#read(row) : null;
  }

  /** Whether one row's value is less than another's, which may be in another slice of the column. Both are present. */
  isLess(a: number, b: number, other: Series = this): boolean {
    if (this.floats[a] !== other.floats[b]) return this.floats[a] < other.floats[b];
    return this.#int64s !== undefined && other.#int64s !== undefined && this.#int64s[a] < other.#int64s[b];
  }

  /** Whether two rows have the same value, or are both null. */
  isSame(a: number, b: number): boolean {
    if (this.floats[a] !== this.floats[b]) return !this.isPresent(a) && !this.isPresent(b);
    return this.#int64s === undefined || this.#int64s[a] === this.#int64s[b];
  }
}
