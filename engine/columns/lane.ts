import type { ArrayType } from './arena.ts';

/** The machine type in which a column is stored, or a kernel computes. */
export type Lane = IntLane | FloatLane;
export type IntLane = 'i8' | 'i16' | 'i32' | 'i64';
export type FloatLane = 'f32' | 'f64';

export type LaneArray = Int8Array | Int16Array | Int32Array | BigInt64Array | Float32Array | Float64Array;

export const INT_LANES: readonly IntLane[] = ['i8', 'i16', 'i32', 'i64'];

export const FLOAT_LANES: readonly FloatLane[] = ['f32', 'f64'];
export const LANES: readonly Lane[] = [...INT_LANES, ...FLOAT_LANES];

export const LANE_BYTES: Readonly<Record<Lane, number>> = { i8: 1, i16: 2, i32: 4, i64: 8, f32: 4, f64: 8 };

export const LANE_ARRAY: Readonly<Record<Lane, ArrayType<LaneArray>>> = {
  i8: Int8Array,
  i16: Int16Array,
  i32: Int32Array,
  i64: BigInt64Array,
  f32: Float32Array,
  f64: Float64Array,
};

export const INT64_MIN = -(2n ** 63n);
export const INT64_MAX = 2n ** 63n - 1n;

export function fitsInt64(low: bigint, high: bigint): boolean {
  return low >= INT64_MIN && high <= INT64_MAX;
}

/**
 * The narrowest lane for a range. Below 64 bits it leaves one value spare at each end, so that a comparison with any
 * constant can be clamped into the lane, and a kernel's shape does not depend on the constant.
 */
export function laneFor(low: bigint, high: bigint): IntLane {
  if (low > -0x80n && high < 0x7fn) return 'i8';
  if (low > -0x8000n && high < 0x7fffn) return 'i16';
  return low > -0x8000_0000n && high < 0x7fff_ffffn ? 'i32' : 'i64';
}

export function widerLane(a: IntLane, b: IntLane): IntLane {
  return LANE_BYTES[a] >= LANE_BYTES[b] ? a : b;
}

/** The lane that moves another's bits. */
export function bitsLane(lane: Lane): IntLane {
  return lane.replace('f', 'i') as IntLane;
}
