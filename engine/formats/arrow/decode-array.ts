import type { Arena } from '../../columns/arena.ts';
import { copyOf, type NumberArray } from '../../columns/copy.ts';
import { rangesOf } from '../../columns/entries.ts';
import { int64sToFloats } from '../../columns/packing.ts';
import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import type { DataType, Value } from '../../types/data-type.ts';
import { Collector } from '../input/collector.ts';
import { damaged } from '../input/faults.ts';
import { Budget, NESTED_VALUE_BYTES } from '../input/limits.ts';
import { evenRanges, halvesToFloats, wideIntegers } from '../input/numbers.ts';
import { checkCodes, countEqual, unpackBits } from '../input/row-loops.ts';
import { rowsIn } from '../input/segment-cutter.ts';
import { numbersIn, takeRows, type Vector, valuesOf } from '../input/vector.ts';
import { required } from './flatbuffer.ts';
import {
  type ArrowArray,
  type DictionaryState,
  type Layout,
  MILLIS_PER_DAY,
  VIEW_BYTES,
  type Window,
} from './layout.ts';
import { readOffsets } from './offsets.ts';
import { rangesFromViews } from './views.ts';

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

const TEXT_STEP_ROWS = 32_768;

/** Decodes the arrays of one column, trusting nothing in their buffers. */
export class ArrayDecoder {
  readonly #arena: Arena;
  readonly #scratch: Scope;
  readonly #budget: Budget;
  readonly #dictionaries = new Map<DictionaryState['parts'], Vector>();

  /** What it gives is in `scratch`, or in the arrays themselves. */
  constructor(scratch: Scope) {
    this.#arena = scratch.arena;
    this.#scratch = scratch;
    this.#budget = new Budget(scratch.arena);
  }

  decodeAll(layout: Layout, slices: readonly ArraySlice[]): Vector {
    const filled = slices.filter(({ from, to }) => from < to);
    const isText = layout.type.kind === 'string' || layout.type.kind === 'binary';
    if (filled.length === 1 && !isText) return this.#decode(layout, filled[0], this.#scratch);
    const collector = new Collector(layout.type, rowsIn(filled), this.#scratch);
    for (const { array, from, to } of filled) {
      // What a part needs on its way stays in the cache.
      const step = isText ? TEXT_STEP_ROWS : to - from;
      if (step < to - from) this.#scratch.briefly((brief) => this.#validityOf({ array, from, to }, brief));
      for (let first = from; first < to; first += step) {
        const part = { array, from: first, to: Math.min(to, first + step) };
        this.#scratch.briefly((brief) => collector.add(this.#decode(layout, part, brief)));
      }
    }
    return collector.finish();
  }

  #decode(layout: Layout, slice: ArraySlice, scratch: Scope): Vector {
    const { array, from, to } = slice;
    if (layout.form === 'null') {
      const zeros = scratch.array(Uint8Array, to - from).fill(0);
      return { form: 'numbers', numbers: zeros, validity: zeros };
    }
    const validity = this.#validityOf(slice, scratch);
    const items = (width: number, extra = 0): Uint8Array =>
      bytesIn(this.#arena, array.buffers[1], from * width, (to + extra) * width);
    switch (layout.form) {
      case 'bits':
        return { form: 'numbers', numbers: this.#bitsOf(array.buffers[1], from, to, scratch), validity };
      case 'fixed':
        return fixedVector(layout.type, layout.width, items(layout.width), to - from, validity);
      case 'bytes': {
        const { start, end, offsets } = readOffsets(scratch, items(layout.width, 1), layout.width);
        const bytes = bytesIn(this.#arena, array.buffers[2], start, end);
        return { form: 'text', ranges: rangesOf({ offsets, bytes }), validity };
      }
      case 'views': {
        const ranges = rangesFromViews(scratch, items(VIEW_BYTES), array.buffers.slice(2), validity, this.#budget);
        return { form: 'text', ranges, validity };
      }
      case 'dictionary': {
        const dictionary = required(array.dictionary, 'dictionary');
        const codes = codesOf(scratch, integersIn(items(layout.width), layout.width, layout.index.signed));
        checkCodes(this.#arena, codes, dictionary.size, validity);
        return takeRows(scratch, this.#entriesOf(dictionary), codes, validity);
      }
      case 'list': {
        const { start, end, offsets } = readOffsets(scratch, items(layout.width, 1), layout.width);
        const [all] = this.#childValues(layout, array, start, end, scratch);
        return valueVector(to - from, (row) => all.slice(offsets[row], offsets[row + 1]), validity);
      }
      case 'fixedList': {
        const [all] = this.#childValues(layout, array, from * layout.size, to * layout.size, scratch);
        return valueVector(to - from, (row) => all.slice(row * layout.size, (row + 1) * layout.size), validity);
      }
      case 'struct': {
        const members = this.#childValues(layout, array, from, to, scratch);
        return valueVector(to - from, (row) => members.map((values) => values[row]), validity);
      }
    }
  }

  #validityOf({ array, from, to }: ArraySlice, scratch: Scope): Uint8Array | undefined {
    if (array.nullCount === 0) return undefined;
    const validity = this.#bitsOf(array.buffers[0], from, to, scratch);
    if (to - from === array.length && countEqual(this.#arena, validity, 0) !== array.nullCount) {
      throw damaged('a null count disagrees with its validity bits');
    }
    return validity;
  }

  #bitsOf(window: Window, from: number, to: number, scratch: Scope): Uint8Array {
    const bits = bytesIn(this.#arena, window, Math.floor(from / 8), Math.ceil(to / 8));
    return unpackBits(scratch, bits, from % 8, to - from);
  }

  #childValues(layout: Layout, { children }: ArrowArray<Window>, from: number, to: number, scratch: Scope): Value[][] {
    return layout.children.map((child, n) => {
      if (to > children[n].length) throw damaged('an offset or a length points past the end of a child array');
      this.#budget.spend((to - from) * NESTED_VALUE_BYTES);
      return from < to ? valuesOf(child.type, this.#decode(child, { array: children[n], from, to }, scratch)) : [];
    });
  }

  #entriesOf({ layout, parts }: DictionaryState): Vector {
    let entries = this.#dictionaries.get(parts);
    if (!entries) {
      for (const part of parts) this.#budget.spend(part.length * 8);
      const isText = layout.type.kind === 'string' || layout.type.kind === 'binary';
      const slices = parts.filter(({ length }) => length > 0).map((array) => ({ array, from: 0, to: array.length }));
      if (slices.length === 1) entries = this.#decode(layout, slices[0], this.#scratch);
      else entries = isText && slices.length === 0 ? NO_TEXTS : this.decodeAll(layout, slices);
      this.#dictionaries.set(parts, entries);
    }
    return entries;
  }
}

const NO_TEXTS: Vector = { form: 'text', ranges: evenRanges(new Uint8Array(), 0, 0) };

function valueVector(length: number, valueAt: (row: number) => Value, validity: Uint8Array | undefined): Vector {
  return { form: 'values', values: Array.from({ length }, (_, row) => valueAt(row)), validity };
}

function fixedVector(type: DataType, width: number, bytes: Uint8Array, rows: number, validity?: Uint8Array): Vector {
  if (type.kind === 'binary') return { form: 'text', ranges: evenRanges(bytes, rows, width), validity };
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
function codesOf(scratch: Scope, indexes: NumberArray): Int32Array {
  const width = indexes.BYTES_PER_ELEMENT;
  if (width === 4) return copyOf(scratch, new Int32Array(indexes.buffer, indexes.byteOffset, indexes.length));
  const codes = scratch.array(Int32Array, indexes.length);
  const fitted = (code: number): number => (code === (code | 0) ? code : -1);
  codes.set(width < 8 ? (indexes as Int32Array) : int64sToFloats(indexes as BigInt64Array).map(fitted));
  return codes;
}

function daysOf(millis: BigInt64Array, validity: Uint8Array | undefined): Float64Array {
  return int64sToFloats(millis).map((stored, row) => {
    if (validity?.[row] === 0) return 0;
    if (stored % MILLIS_PER_DAY === 0) return stored / MILLIS_PER_DAY;
    throw new BodkinError('invalid_file', 'A date64 value has a time of day. Write it as a timestamp.');
  });
}
