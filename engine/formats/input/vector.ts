import type { NumberArray } from '../../columns/build.ts';
import { codecOf } from '../../columns/codec.ts';
import { type Entries, entryAt, joinEntries } from '../../columns/entries.ts';
import type { DataType, Value } from '../../types/data-type.ts';
import { damaged } from './faults.ts';

/** Decoded rows on their way from a file to a column. `validity` has a byte a row, 1 where the value is present. */
export type Vector = NumberVector | TextVector | ValueVector;

export interface NumberVector {
  readonly form: 'numbers';
  readonly numbers: NumberArray;
  readonly validity?: Uint8Array;
}

/** Text or binary: one entry a row, or one code a row. The text is not yet known to be UTF-8. */
export interface TextVector {
  readonly form: 'text';
  readonly entries: Entries;
  readonly codes?: Int32Array;
  readonly validity?: Uint8Array;
}

export interface ValueVector {
  readonly form: 'values';
  readonly values: readonly Value[];
  readonly validity?: Uint8Array;
}

type NumberArrayType = new (buffer: ArrayBufferLike, byteOffset?: number, length?: number) => NumberArray;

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
  return vector.codes ? vector.codes.length : vector.entries.offsets.length - 1;
}

export function sliceVector(vector: Vector, from: number, to: number): Vector {
  const validity = vector.validity?.subarray(from, to);
  if (vector.form === 'numbers') return { form: 'numbers', numbers: vector.numbers.subarray(from, to), validity };
  if (vector.form === 'values') return { form: 'values', values: vector.values.slice(from, to), validity };
  const { entries, codes } = vector;
  if (codes) return { form: 'text', entries, codes: codes.subarray(from, to), validity };
  return { form: 'text', entries: { ...entries, offsets: entries.offsets.subarray(from, to + 1) }, validity };
}

/** The rows of `source` at `positions`, which are in range wherever `validity` has a 1. They may be overwritten. */
export function takeRows(source: Vector, positions: Int32Array, rowValidity?: Uint8Array): Vector {
  let validity = rowValidity;
  if (source.validity) {
    validity = new Uint8Array(positions.length);
    for (let row = 0; row < positions.length; row++) {
      validity[row] = rowValidity?.[row] === 0 ? 0 : source.validity[positions[row]];
    }
  }
  if (source.form === 'numbers') return { form: 'numbers', numbers: takeNumbers(source.numbers, positions), validity };
  if (source.form === 'values') {
    return { form: 'values', values: Array.from(positions, (position) => source.values[position] ?? null), validity };
  }
  const { entries, codes } = source;
  if (codes) for (let row = 0; row < positions.length; row++) positions[row] = codes[positions[row]];
  return { form: 'text', entries, codes: positions, validity };
}

/** Moves 32-bit words where it can, so that one loop serves floats and bigints alike. */
function takeNumbers(numbers: NumberArray, positions: Int32Array): NumberArray {
  const width = numbers.BYTES_PER_ELEMENT;
  const taken = new (numbers.constructor as NumberArrayType)(new ArrayBuffer(positions.length * width));
  if (width < 4) {
    for (let row = 0; row < positions.length; row++) taken[row] = numbers[positions[row]];
    return taken;
  }
  const from = new Int32Array(numbers.buffer, numbers.byteOffset, numbers.byteLength / 4);
  const to = new Int32Array(taken.buffer);
  if (width === 4) for (let row = 0; row < positions.length; row++) to[row] = from[positions[row]];
  else {
    for (let row = 0; row < positions.length; row++) {
      to[2 * row] = from[2 * positions[row]];
      to[2 * row + 1] = from[2 * positions[row] + 1];
    }
  }
  return taken;
}

/** Checks that the codes of the rows present point into a dictionary of `size` entries, and zeroes the others. */
export function checkCodes(codes: Int32Array, size: number, validity?: Uint8Array): void {
  for (let row = 0; row < codes.length; row++) {
    if (validity !== undefined && validity[row] === 0) codes[row] = 0;
    else if (codes[row] >>> 0 >= size) throw damaged(`a dictionary code lies outside its ${size} entries`);
  }
}

export function joinVectors(type: DataType, vectors: readonly Vector[]): Vector {
  if (vectors.length === 1) return vectors[0];
  const validity = joinValidity(vectors);
  if (vectors.length > 0 && vectors.every((vector) => vector.form === 'numbers')) {
    return { form: 'numbers', numbers: joinNumbers(vectors.map((vector) => vector.numbers)), validity };
  }
  if (vectors.length > 0 && vectors.every((vector) => vector.form === 'text'))
    return { ...joinText(vectors), validity };
  return { form: 'values', values: vectors.flatMap((vector) => valuesOf(type, vector)) };
}

/** Arrays of one type, end to end. */
export function joinNumbers<View extends NumberArray>(arrays: readonly View[]): View {
  if (arrays.length === 1) return arrays[0];
  const bytes = arrays.reduce((sum, array) => sum + array.byteLength, 0);
  const joined = new (arrays[0].constructor as NumberArrayType)(new ArrayBuffer(bytes));
  let at = 0;
  for (const array of arrays) {
    joined.set(array as never, at);
    at += array.length;
  }
  return joined as View;
}

function joinValidity(vectors: readonly Vector[]): Uint8Array | undefined {
  if (vectors.every((vector) => !vector.validity)) return undefined;
  return joinNumbers(vectors.map((vector) => vector.validity ?? new Uint8Array(lengthOf(vector)).fill(1)));
}

/** A dictionary that several vectors share is taken once. */
function joinText(vectors: readonly TextVector[]): TextVector {
  if (vectors.every((vector) => !vector.codes)) {
    return { form: 'text', entries: joinEntries(vectors.map((vector) => vector.entries)) };
  }
  const firstCodes = new Map<Entries, number>();
  const joined = new Int32Array(vectors.reduce((sum, vector) => sum + lengthOf(vector), 0));
  let [size, at] = [0, 0];
  for (const vector of vectors) {
    const { entries, codes } = vector;
    const first = firstCodes.get(entries) ?? size;
    if (!firstCodes.has(entries)) size += entries.offsets.length - 1;
    firstCodes.set(entries, first);
    const rows = lengthOf(vector);
    for (let row = 0; row < rows; row++) joined[at + row] = first + (codes ? codes[row] : row);
    at += rows;
  }
  return { form: 'text', entries: joinEntries([...firstCodes.keys()]), codes: joined };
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
  const { entries, codes } = vector;
  const decode = type.kind === 'string' ? decodeUtf8 : codecOf(type).decode;
  if (!codes) return (row) => decode(entryAt(entries, row));
  const decoded = new Map<number, Value>();
  return (row) => {
    const value = decoded.get(codes[row]) ?? decode(entryAt(entries, codes[row]));
    decoded.set(codes[row], value);
    return value;
  };
}
