import { LANE_BYTES, type Lane } from '../columns/lane.ts';
import { currentBody } from './emitting.ts';
import { type Amount, computed, type Scalar, type ScalarType, scalar } from './scalar.ts';
import { extractLane, lanesPerVector, shuffle, simd, simdFrom, times, vectorConstant, type Wat } from './wat.ts';

/** A scalar or a JavaScript number stands for itself in every lane. */
export type Lanes = Vector | Amount;

/** The scalar type that holds one lane. */
export function scalarTypeOf(lane: Lane): ScalarType {
  return lane === 'i8' || lane === 'i16' ? 'i32' : lane;
}

/** Sixteen bytes in a routine that is being written, as `Scalar` is one number. A comparison gives lanes of all ones. */
export class Vector {
  readonly lane: Lane;
  readonly wat: Wat;

  constructor(lane: Lane, wat: Wat) {
    this.lane = lane;
    this.wat = wat;
  }

  /** Any instruction of this lane that gives this lane, such as `add`, `min_s`, `pmax`, `lt_u`, `eq` or `swizzle`. */
  apply(instruction: string, ...others: Lanes[]): Vector {
    return computedVector(this.lane, simd(this.lane, instruction, this.wat, ...this.#spread(others)));
  }

  bitwise(instruction: 'and' | 'or' | 'xor' | 'andnot' | 'not', ...others: Lanes[]): Vector {
    return computedVector(this.lane, [`v128.${instruction}`, this.wat, ...this.#spread(others)]);
  }

  shift(instruction: 'shl' | 'shr_s' | 'shr_u', bits: Amount): Vector {
    return computedVector(this.lane, simd(this.lane, instruction, this.wat, scalar('i32', bits).wat));
  }

  /** An instruction that changes the lane, such as `extend_low`, `narrow`, `convert_low` or `extadd_pairwise`. */
  convert(to: Lane, instruction: string, ...others: Vector[]): Vector {
    return computedVector(to, simdFrom(to, instruction, this.lane, this.wat, ...this.#spread(others)));
  }

  /** The same bytes, as other lanes. */
  as(lane: Lane): Vector {
    return new Vector(lane, this.wat);
  }

  /** This vector where `mask` has ones, and `other` elsewhere. */
  where(mask: Vector, other: Lanes): Vector {
    return computedVector(this.lane, ['v128.bitselect', this.wat, ...this.#spread([other]), mask.wat]);
  }

  /** Picks lanes by position: this vector's come first, then those of `other`. */
  shuffle(positions: readonly number[], other: Vector = this): Vector {
    return computedVector(this.lane, shuffle(this.lane, positions, this.wat, other.wat));
  }

  at(index: number): Scalar {
    return computed(scalarTypeOf(this.lane), extractLane(this.lane, this.wat, index));
  }

  with(index: number, value: Amount): Vector {
    const { wat } = scalar(scalarTypeOf(this.lane), value);
    return computedVector(this.lane, simd(this.lane, 'replace_lane', index, this.wat, wat));
  }

  /** Folds the lanes into one scalar. */
  reduce(combine: (a: Scalar, b: Scalar) => Scalar): Scalar {
    return times(lanesPerVector(this.lane), (index) => this.at(index)).reduce((a, b) => combine(a, b));
  }

  anyTrue(): Scalar {
    return computed('i32', ['v128.any_true', this.wat]);
  }

  /** The top bit of each lane, the first lane's lowest. On Arm it costs several times `anyTrue`. */
  bitmask(): Scalar {
    return computed('i32', simd(`i${LANE_BYTES[this.lane] * 8}` as Lane, 'bitmask', this.wat));
  }

  #spread(others: readonly Lanes[]): Wat[] {
    return others.map((other) => (other instanceof Vector ? other : splat(this.lane, other)).wat);
  }
}

export class VectorVariable extends Vector {
  set(value: Vector): void {
    currentBody().assign(this.wat, value.wat);
  }
}

export function vectorVariable({ lane, wat }: Vector): VectorVariable {
  return new VectorVariable(lane, currentBody().define('v128', wat));
}

export function computedVector(lane: Lane, instruction: Wat): Vector {
  return new Vector(lane, currentBody().define('v128', instruction));
}

/** V8 builds a constant again at each use, but keeps the splat of a param or a loaded value in a register. */
export function splat(lane: Lane, value: Amount): Vector {
  return computedVector(lane, simd(lane, 'splat', scalar(scalarTypeOf(lane), value).wat));
}

export function vectorOf(lane: Lane, valueAt: (index: number) => number): Vector {
  return computedVector(lane, vectorConstant(lane, valueAt));
}

/** Four vectors of int32s as one of bytes. A number that does not fit becomes the nearest that does. */
export function narrowed([a, b, c, d]: readonly Vector[]): Vector {
  return a.convert('i16', 'narrow', b).convert('i8', 'narrow', c.convert('i16', 'narrow', d));
}
