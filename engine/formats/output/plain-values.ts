import type { Arena } from '../../columns/arena.ts';
import type { Column } from '../../columns/column.ts';
import { bytesOf, inArena } from '../../columns/copy.ts';
import { checkedSize, type Entries } from '../../columns/entries.ts';
import { INT_LANES, LANE_BYTES } from '../../columns/lane.ts';
import { readValues } from '../../columns/read.ts';
import type { Scope } from '../../columns/scope.ts';
import { extendSigns, unpacked } from '../../columns/unpack.ts';
import { BodkinError } from '../../errors.ts';
import { forRange } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { type Scalar, variable } from '../../kernels/scalar.ts';
import { append, lengthOf } from '../../kernels/spans.ts';
import { splat, vectorOf } from '../../kernels/vector.ts';
import { VECTOR_BYTES } from '../../kernels/wat.ts';
import { type DataType, typeName } from '../../types/data-type.ts';
import { eachPicked, PICK_PARAMS, pickedLength, picksOf } from './picks.ts';

// A null row's stored number is whatever the memory held before, so nothing here lets it out. Results lie in `scratch`.

const packFlags = routine({
  name: 'packFlags',
  params: { flags: 'i32', count: 'i32', to: 'i32' },
  result: 'i32',
  write({ flags, count, to }) {
    const [set, places] = [variable(0), vectorOf('i8', Number)];
    forRange(0, count, VECTOR_BYTES, (at) => {
      const inside = places.apply('lt_u', count.minus(at).min(VECTOR_BYTES));
      const bits = arrayAt('u8', flags).getVector(at).apply('ne', 0).bitwise('and', inside).bitmask();
      arrayAt('u16', to).set(at.over(VECTOR_BYTES, 'unsigned'), bits);
      set.advance(bits.apply('popcnt'));
    });
    return set;
  },
});

/** A bit for each byte, lowest first, and how many are set. */
export function packBits(scratch: Scope, flags: Uint8Array): { bits: Uint8Array; set: number } {
  const bits = scratch.array(Uint8Array, Math.ceil(flags.length / 8));
  const set = packFlags(scratch.arena)({
    flags: inArena(scratch, flags).byteOffset,
    count: flags.length,
    to: bits.byteOffset,
  });
  return { bits, set };
}

/** A column of numbers or bools, little-endian in `width` bytes each. Counted values are multiplied by `factor`. */
export function fixedWidthValues(
  scratch: Scope,
  type: DataType,
  column: Column,
  rows: number,
  width: number,
  factor = 1n,
): Uint8Array {
  const { arena } = scratch;
  if (type.kind === 'float') {
    const floats = unpacked(scratch, column, rows, width === 4 ? 'f32' : 'f64');
    if (width === 2) return bytesOf(Uint16Array.from(arena.view(Float64Array, floats, rows), toHalf));
    return arena.view(Uint8Array, floats, rows * width);
  }
  if (column.dictionary || factor !== 1n) return exactValues(arena, type, column, rows, width, factor);
  const lane = INT_LANES.find((candidate) => LANE_BYTES[candidate] === width);
  const numbers = unpacked(scratch, column, rows, lane ?? 'i64');
  if (lane) return arena.view(Uint8Array, numbers, rows * width);
  const wide = scratch.array(Uint8Array, rows * width);
  extendSigns(arena)({ numbers, rows, width, to: wide.byteOffset });
  return wide;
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

const LENGTH_BYTES = Uint32Array.BYTES_PER_ELEMENT;

const gatherEntries = routine({
  name: 'gatherEntries',
  params: { ...PICK_PARAMS, nullBytes: 'i32', ends: 'i32', to: 'i32' },
  variants: combinations([false, true]),
  write(params, withLengths) {
    const { nullBytes, ends, to } = params;
    const at = variable(to);
    const endRow = (row: Scalar): void => arrayAt('i32', ends).set(row, at.minus(to));
    eachPicked(
      params,
      (row, entry) => {
        if (withLengths) {
          arrayAt('i32', at).set(0, lengthOf(entry));
          at.advance(LENGTH_BYTES);
        }
        append(at, entry);
        endRow(row);
      },
      (row) => {
        forRange(0, nullBytes, VECTOR_BYTES, (done) => arrayAt('u8', at).setVector(done, splat('i8', 0)));
        at.advance(nullBytes);
        endRow(row);
      },
    );
  },
});

/** Each row's text or binary, after its length as a uint32 if `withLengths`. A null row is `nullBytes` zeros. */
export function textValues(scratch: Scope, column: Column, rows: number, nullBytes = 0, withLengths = false): Entries {
  const { arena } = scratch;
  const picks = picksOf(scratch, column, rows);
  const room = pickedLength(arena)(picks) + rows * (withLengths ? LENGTH_BYTES : nullBytes);
  const [offsets, to] = [scratch.array(Int32Array, rows + 1), scratch.allocate(checkedSize(room))];
  offsets[0] = 0;
  gatherEntries(arena, withLengths)({ nullBytes, ends: offsets.byteOffset + LENGTH_BYTES, to, ...picks });
  return { offsets, bytes: arena.view(Uint8Array, to, offsets[rows]) };
}

export function unevenSizes(size: number | undefined): BodkinError {
  return new BodkinError(
    'invalid_value',
    `A column of the fixed size ${size} holds a value of another size. Ask for JSON.`,
  );
}
