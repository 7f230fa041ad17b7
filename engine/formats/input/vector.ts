import { codecOf } from '../../columns/codec.ts';
import type { NumberArray } from '../../columns/copy.ts';
import type { Entries, Ranges } from '../../columns/entries.ts';
import { translate } from '../../columns/interner.ts';
import type { Scope } from '../../columns/scope.ts';
import type { DataType, Value } from '../../types/data-type.ts';
import { damaged } from './faults.ts';
import { gather, spread } from './row-loops.ts';

/** Decoded rows on their way from a file to a column. `validity` has a byte a row, 1 where the value is present. */
export type Vector = NumberVector | TextVector | ValueVector;

export interface NumberVector {
  readonly form: 'numbers';
  readonly numbers: NumberArray;
  readonly validity?: Uint8Array;
}

/** Text or binary: one range a row, or one code a row. The text is not yet known to be UTF-8. */
export interface TextVector {
  readonly form: 'text';
  readonly ranges: Ranges;
  readonly codes?: Int32Array;
  readonly validity?: Uint8Array;
  /** The same texts, if an interner gave them and the codes. */
  readonly distinct?: Entries;
}

export interface ValueVector {
  readonly form: 'values';
  readonly values: readonly Value[];
  readonly validity?: Uint8Array;
}

/** Reads bytes as numbers, in place if they are aligned. */
export function numbersIn<View extends NumberArray>(
  type: { new (buffer: ArrayBufferLike, byteOffset: number, length: number): View; BYTES_PER_ELEMENT: number },
  bytes: Uint8Array,
): View {
  const aligned = bytes.byteOffset % type.BYTES_PER_ELEMENT === 0 ? bytes : bytes.slice();
  return new type(aligned.buffer, aligned.byteOffset, aligned.length / type.BYTES_PER_ELEMENT);
}

export function lengthOf(vector: Vector): number {
  if (vector.form === 'numbers') return vector.numbers.length;
  if (vector.form === 'values') return vector.values.length;
  return (vector.codes ?? vector.ranges.starts).length;
}

export function sliceVector(vector: Vector, from: number, to: number): Vector {
  const validity = vector.validity?.subarray(from, to);
  if (vector.form === 'numbers') return { form: 'numbers', numbers: vector.numbers.subarray(from, to), validity };
  if (vector.form === 'values') return { form: 'values', values: vector.values.slice(from, to), validity };
  const { ranges, codes } = vector;
  if (codes) return { form: 'text', ranges, codes: codes.subarray(from, to), validity };
  const [starts, ends] = [ranges.starts.subarray(from, to), ranges.ends.subarray(from, to)];
  return { form: 'text', ranges: { ...ranges, starts, ends }, validity };
}

/** The rows of `source` at `positions`, which `checkCodes` has passed. They may be overwritten. */
export function takeRows(scratch: Scope, source: Vector, positions: Int32Array, rowValidity?: Uint8Array): Vector {
  const validity = source.validity ? gather(scratch, source.validity, positions) : rowValidity;
  if (source.validity && validity && rowValidity) {
    for (let row = 0; row < validity.length; row++) validity[row] &= rowValidity[row];
  }
  if (source.form === 'numbers') {
    return { form: 'numbers', numbers: gather(scratch, source.numbers, positions), validity };
  }
  if (source.form === 'values') {
    return { form: 'values', values: Array.from(positions, (position) => source.values[position] ?? null), validity };
  }
  if (source.codes) translate(scratch, positions, source.codes);
  return { form: 'text', ranges: source.ranges, codes: positions, validity };
}

/** The rows of `present`, with a null wherever `validity` has a 0. */
export function withNulls(scratch: Scope, present: Vector, validity: Uint8Array): Vector {
  if (present.form === 'numbers') {
    return { form: 'numbers', numbers: spread(scratch, present.numbers, validity), validity };
  }
  if (present.form === 'values') {
    let next = 0;
    return { form: 'values', values: Array.from(validity, (flag) => (flag ? present.values[next++] : null)) };
  }
  const { ranges, codes } = present;
  if (codes) return { form: 'text', ranges, codes: spread(scratch, codes, validity), validity };
  const [starts, ends] = [ranges.starts, ranges.ends].map((places) => spread(scratch, places, validity));
  return { form: 'text', ranges: { ...ranges, starts, ends }, validity };
}

export function valuesOf(type: DataType, vector: Vector): Value[] {
  const read = presentReader(type, vector);
  const values = new Array<Value>(lengthOf(vector));
  for (let row = 0; row < values.length; row++) values[row] = vector.validity?.[row] === 0 ? null : read(row);
  return values;
}

const strictUtf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** `slice` moves the bytes out of shared memory. */
export function decodeUtf8(bytes: Uint8Array): string {
  try {
    return strictUtf8.decode(bytes.slice());
  } catch {
    throw damaged('text is not valid UTF-8');
  }
}

function presentReader(type: DataType, vector: Vector): (row: number) => Value {
  if (vector.form === 'values') return (row) => vector.values[row];
  if (vector.form === 'numbers') {
    const { numbers } = vector;
    if (type.kind === 'float') return (row) => numbers[row];
    return type.kind === 'bool' ? (row) => numbers[row] !== 0 : (row) => BigInt(numbers[row]);
  }
  const { codes } = vector;
  const { bytes, starts, ends } = vector.ranges;
  const decode = type.kind === 'string' ? decodeUtf8 : codecOf(type).decode;
  if (!codes) return (row) => decode(bytes.subarray(starts[row], ends[row]));
  const decoded = new Map<number, Value>();
  return (row) => {
    const value = decoded.get(codes[row]) ?? decode(bytes.subarray(starts[codes[row]], ends[codes[row]]));
    decoded.set(codes[row], value);
    return value;
  };
}
