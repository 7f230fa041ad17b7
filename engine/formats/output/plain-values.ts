import type { Arena } from '../../columns/arena.ts';
import { type Column, dataOf, validityOf } from '../../columns/column.ts';
import { entriesOf } from '../../columns/dictionary.ts';
import type { Entries } from '../../columns/entries.ts';
import { readFloats, readValues } from '../../columns/read.ts';
import { BodkinError } from '../../errors.ts';
import { type DataType, typeName } from '../../types/data-type.ts';
import { bytesOf, copyBytes, viewOf } from '../bytes.ts';

// A null row's stored number is whatever the memory held before, so nothing here lets it out.

/** Lowest bit first. */
export function packBits(flags: ArrayLike<number>): Uint8Array {
  const bits = new Uint8Array(Math.ceil(flags.length / 8));
  for (let n = 0; n < flags.length; n++) bits[n >>> 3] |= (flags[n] > 0 ? 1 : 0) << (n & 7);
  return bits;
}

/** A column of numbers, little-endian in `width` bytes each. Counted values are multiplied by `factor`. */
export function fixedWidthValues(
  arena: Arena,
  type: DataType,
  column: Column,
  rows: number,
  width: number,
  factor = 1n,
): Uint8Array {
  if (type.kind === 'float') {
    const floats = readFloats(arena, column, rows);
    return bytesOf(width === 8 ? floats : width === 4 ? new Float32Array(floats) : Uint16Array.from(floats, toHalf));
  }
  if (column.dictionary || factor !== 1n) return exactValues(arena, type, column, rows, width, factor);
  const data = dataOf(arena, column, rows);
  const validity = validityOf(arena, column, rows);
  const isLong = data instanceof BigInt64Array;
  const source = isLong ? new Int32Array(data.buffer, data.byteOffset, rows * 2) : new Int32Array(data);
  const stride = Math.ceil(width / 4);
  const words = !isLong && stride === 1 && !validity ? source : new Int32Array(rows * stride);
  for (let row = 0; row < rows && words !== source; row++) {
    if (validity !== undefined && validity[row] === 0) continue;
    const low = source[isLong ? 2 * row : row];
    const high = isLong ? source[2 * row + 1] : low >> 31;
    words[row * stride] = low;
    if (stride > 1) words[row * stride + 1] = high;
    for (let word = 2; word < stride; word++) words[row * stride + word] = high >> 31;
  }
  return bytesOf(width === 1 ? new Int8Array(words) : width === 2 ? new Int16Array(words) : words);
}

function exactValues(
  arena: Arena,
  type: DataType,
  column: Column,
  rows: number,
  width: number,
  factor: bigint,
): Uint8Array {
  const view = new DataView(new ArrayBuffer(rows * width));
  for (const [row, value] of readValues(arena, type, column, rows).entries()) {
    const scaled = ((value ?? 0n) as bigint) * factor;
    if (factor !== 1n && BigInt.asIntN(width * 8, scaled) !== scaled) {
      throw new BodkinError(
        'overflow',
        `The ${typeName(type)} ${value} is too far from 1970 for this format. Ask for another.`,
      );
    }
    for (let at = 0; at < width; at += 4) {
      view.setUint32(row * width + at, Number(BigInt.asUintN(32, scaled >> BigInt(at * 8))), true);
    }
  }
  return bytesOf(view);
}

/** The bits of a float that a float16 holds exactly. */
function toHalf(float: number): number {
  const [sign, size] = [float < 0 || Object.is(float, -0) ? 0x8000 : 0, Math.abs(float)];
  if (!Number.isFinite(size)) return Number.isNaN(size) ? 0x7e00 : sign | 0x7c00;
  const exponent = Math.max(-14, Math.floor(Math.log2(size)));
  return sign | (((exponent + 14) << 10) + Math.round(size * 2 ** (10 - exponent)));
}

/**
 * Each row's text or binary, with `gap` zero bytes in front. A null row is `nullBytes` zeros and has no gap. Only
 * entries that rows use are read.
 */
export function textValues(arena: Arena, column: Column, rows: number, nullBytes = 0, gap = 0): Entries {
  const offsets = new Int32Array(rows + 1);
  const entries = column.dictionary ? entriesOf(arena, column.dictionary) : { offsets, bytes: new Uint8Array() };
  const starts = entries.offsets;
  const codes = presentCodes(arena, column, rows);
  for (let row = 0; row < rows; row++) {
    const code = codes[row];
    offsets[row + 1] = offsets[row] + (code < 0 ? nullBytes : gap + starts[code + 1] - starts[code]);
  }
  const bytes = new Uint8Array(offsets[rows]);
  const [source, target] = [viewOf(entries.bytes), viewOf(bytes)];
  for (let row = 0; row < rows; row++) {
    if (codes[row] >= 0) copyBytes(source, starts[codes[row]], starts[codes[row] + 1], target, offsets[row] + gap);
  }
  return { offsets, bytes };
}

/** A coded column's codes, with -1 for null. */
export function presentCodes(arena: Arena, column: Column, rows: number): Int32Array {
  const codes = new Int32Array(dataOf(arena, column, rows) as Int32Array);
  const validity = validityOf(arena, column, rows);
  if (validity) for (let row = 0; row < rows; row++) if (validity[row] === 0) codes[row] = -1;
  return codes;
}

/** The total length of the entries that `codes` name. */
export function pickedLength(offsets: Entries['offsets'], codes: Int32Array): number {
  let length = 0;
  for (let row = 0; row < codes.length; row++)
    if (codes[row] >= 0) length += offsets[codes[row] + 1] - offsets[codes[row]];
  return length;
}

export function unevenSizes(size: number | undefined): BodkinError {
  return new BodkinError(
    'invalid_value',
    `A column of the fixed size ${size} holds a value of another size. Ask for JSON.`,
  );
}
