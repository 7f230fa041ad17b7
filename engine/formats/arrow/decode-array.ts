import type { Arena } from '../../columns/arena.ts';
import type { NumberArray } from '../../columns/build.ts';
import type { Entries } from '../../columns/entries.ts';
import { int64sToFloats } from '../../columns/packing.ts';
import { BodkinError } from '../../errors.ts';
import type { DataType, Value } from '../../types/data-type.ts';
import { damaged } from '../input/faults.ts';
import { Budget, NESTED_VALUE_BYTES } from '../input/limits.ts';
import { evenEntries, halvesToFloats, unpackBits, wideIntegers } from '../input/numbers.ts';
import { checkCodes, joinVectors, numbersIn, takeRows, type Vector, valuesOf } from '../input/vector.ts';
import { required } from './flatbuffer.ts';
import {
  type ArrowArray,
  type DictionaryState,
  type Layout,
  MILLIS_PER_DAY,
  VIEW_BYTES,
  type Window,
} from './layout.ts';
import { entriesFromViews } from './views.ts';

/** Some rows of an array. */
export interface ArraySlice {
  readonly array: ArrowArray<Window>;
  readonly from: number;
  readonly to: number;
}

export function bytesIn(arena: Arena, window: Window, from: number, to: number): Uint8Array {
  if (from === to) return new Uint8Array();
  if (!(window.from <= from && from < to && to <= window.to))
    throw damaged('a buffer is shorter than its rows or offsets need');
  return arena.view(Uint8Array, window.address + from - window.from, to - from);
}

/** Checked offsets of some rows, as the range of items that they span, and their positions within it. */
export function readOffsets(bytes: Uint8Array, width: number): { start: number; end: number; offsets: Int32Array } {
  const stored = width === 4 ? numbersIn(Int32Array, bytes) : int64sToFloats(numbersIn(BigInt64Array, bytes));
  const [start, end] = [stored[0], stored[stored.length - 1]];
  if (start < 0 || end - start >= 2 ** 31) throw damaged('an offset is out of range');
  const offsets = new Int32Array(stored.length);
  for (let n = 1; n < stored.length; n++) {
    if (stored[n] < stored[n - 1]) throw damaged('an offset runs backwards');
    offsets[n] = stored[n] - start;
  }
  return { start, end, offsets };
}

/** Decodes the arrays of one column, trusting nothing in their buffers. */
export class ArrayDecoder {
  readonly #arena: Arena;
  readonly #budget: Budget;
  readonly #dictionaries = new Map<DictionaryState['parts'], Vector>();

  constructor(arena: Arena) {
    this.#arena = arena;
    this.#budget = new Budget(arena);
  }

  decodeAll(layout: Layout, slices: readonly ArraySlice[]): Vector {
    const filled = slices.filter(({ from, to }) => from < to);
    return joinVectors(
      layout.type,
      filled.map((slice) => this.#decode(layout, slice)),
    );
  }

  #decode(layout: Layout, slice: ArraySlice): Vector {
    const { array, from, to } = slice;
    if (layout.form === 'null')
      return { form: 'numbers', numbers: new Uint8Array(to - from), validity: new Uint8Array(to - from) };
    const validity = this.#validityOf(slice);
    const items = (width: number, extra = 0): Uint8Array =>
      bytesIn(this.#arena, array.buffers[1], from * width, (to + extra) * width);
    switch (layout.form) {
      case 'bits':
        return { form: 'numbers', numbers: this.#bitsOf(array.buffers[1], from, to), validity };
      case 'fixed':
        return fixedVector(layout.type, layout.width, items(layout.width), to - from, validity);
      case 'bytes': {
        const { start, end, offsets } = readOffsets(items(layout.width, 1), layout.width);
        return {
          form: 'text',
          entries: { offsets, bytes: bytesIn(this.#arena, array.buffers[2], start, end) },
          validity,
        };
      }
      case 'views': {
        const entries = entriesFromViews(
          this.#arena,
          items(VIEW_BYTES),
          array.buffers.slice(2),
          validity,
          this.#budget,
        );
        return { form: 'text', entries, validity };
      }
      case 'dictionary': {
        const dictionary = required(array.dictionary, 'dictionary');
        const codes = codesOf(integersIn(items(layout.width), layout.width, layout.index.signed));
        checkCodes(codes, dictionary.size, validity);
        return takeRows(this.#entriesOf(dictionary), codes, validity);
      }
      case 'list': {
        const { start, end, offsets } = readOffsets(items(layout.width, 1), layout.width);
        const [all] = this.#childValues(layout, array, start, end);
        return valueVector(to - from, (row) => all.slice(offsets[row], offsets[row + 1]), validity);
      }
      case 'fixedList': {
        const [all] = this.#childValues(layout, array, from * layout.size, to * layout.size);
        return valueVector(to - from, (row) => all.slice(row * layout.size, (row + 1) * layout.size), validity);
      }
      case 'struct': {
        const members = this.#childValues(layout, array, from, to);
        return valueVector(to - from, (row) => members.map((values) => values[row]), validity);
      }
    }
  }

  #validityOf({ array, from, to }: ArraySlice): Uint8Array | undefined {
    if (array.nullCount === 0) return undefined;
    const validity = this.#bitsOf(array.buffers[0], from, to);
    let present = 0;
    for (let row = 0; row < validity.length; row++) present += validity[row];
    if (to - from === array.length && present !== array.length - array.nullCount) {
      throw damaged('a null count disagrees with its validity bits');
    }
    return validity;
  }

  #bitsOf(window: Window, from: number, to: number): Uint8Array {
    const skipped = from >>> 3;
    return unpackBits(bytesIn(this.#arena, window, skipped, Math.ceil(to / 8)), from - skipped * 8, to - skipped * 8);
  }

  #childValues(layout: Layout, { children }: ArrowArray<Window>, from: number, to: number): Value[][] {
    return layout.children.map((child, n) => {
      if (to > children[n].length) throw damaged('an offset or a length points past the end of a child array');
      this.#budget.spend((to - from) * NESTED_VALUE_BYTES);
      return valuesOf(child.type, this.decodeAll(child, [{ array: children[n], from, to }]));
    });
  }

  #entriesOf({ layout, parts }: DictionaryState): Vector {
    let entries = this.#dictionaries.get(parts);
    if (!entries) {
      for (const part of parts) this.#budget.spend(part.length * 8);
      const isText = layout.type.kind === 'string' || layout.type.kind === 'binary';
      const slices = parts.map((array) => ({ array, from: 0, to: array.length }));
      const isEmpty = parts.every((part) => part.length === 0);
      entries = isText && isEmpty ? { form: 'text', entries: NO_ENTRIES } : this.decodeAll(layout, slices);
      this.#dictionaries.set(parts, entries);
    }
    return entries;
  }
}

const NO_ENTRIES: Entries = { offsets: new Int32Array(1), bytes: new Uint8Array() };

function valueVector(length: number, valueAt: (row: number) => Value, validity: Uint8Array | undefined): Vector {
  return { form: 'values', values: Array.from({ length }, (_, row) => valueAt(row)), validity };
}

function fixedVector(type: DataType, width: number, bytes: Uint8Array, rows: number, validity?: Uint8Array): Vector {
  if (type.kind === 'binary') return { form: 'text', entries: evenEntries(bytes, rows, width), validity };
  if (width > 8) return wideIntegers(bytes, width, validity);
  let numbers: NumberArray;
  if (type.kind === 'float') {
    numbers =
      width === 2
        ? halvesToFloats(bytes)
        : width === 4
          ? numbersIn(Float32Array, bytes)
          : numbersIn(Float64Array, bytes);
  } else if (type.kind === 'date' && type.millis) numbers = daysOf(numbersIn(BigInt64Array, bytes), validity);
  else numbers = integersIn(bytes, width, type.kind !== 'int' || type.signed);
  return { form: 'numbers', numbers, validity };
}

function integersIn(bytes: Uint8Array, width: number, signed: boolean): NumberArray {
  const types = signed
    ? [Int8Array, Int16Array, Int32Array, BigInt64Array]
    : [Uint8Array, Uint16Array, Uint32Array, BigUint64Array];
  return numbersIn<NumberArray>(types[Math.log2(width)], bytes);
}

/** A code past 31 bits comes out negative. */
function codesOf(indexes: NumberArray): Int32Array {
  if (indexes.BYTES_PER_ELEMENT < 8) return new Int32Array(indexes as Int32Array);
  const floats = int64sToFloats(indexes as BigInt64Array);
  return new Int32Array(floats.map((code) => (code === (code | 0) ? code : -1)));
}

function daysOf(millis: BigInt64Array, validity: Uint8Array | undefined): Float64Array {
  return int64sToFloats(millis).map((stored, row) => {
    if (validity?.[row] === 0) return 0;
    if (stored % MILLIS_PER_DAY === 0) return stored / MILLIS_PER_DAY;
    throw new BodkinError('invalid_file', 'A date64 value has a time of day. Write it as a timestamp.');
  });
}
