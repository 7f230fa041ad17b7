import { LANE_BYTES, type Lane } from '../columns/lane.ts';

/** WebAssembly text as nested lists, which is what watr compiles. */
export type Wat = readonly (string | number | Wat)[];

export const VECTOR_BYTES = 16;

/** The rows of one turn of a kernel's loop: one vector of the narrowest lane. */
export const STRIDE_ROWS = 16;

const VECTOR_SHAPE: Readonly<Record<Lane, string>> = {
  i8: 'i8x16',
  i16: 'i16x8',
  i32: 'i32x4',
  i64: 'i64x2',
  f32: 'f32x4',
  f64: 'f64x2',
};

export function lanesPerVector(lane: Lane): number {
  return VECTOR_BYTES / LANE_BYTES[lane];
}

export function vectorsPerStride(lane: Lane): number {
  return STRIDE_ROWS / lanesPerVector(lane);
}

export function times<Item>(count: number, create: (index: number) => Item): Item[] {
  const items: Item[] = [];
  for (let index = 0; index < count; index++) items.push(create(index));
  return items;
}

export function simd(lane: Lane, instruction: string, ...args: Wat): Wat {
  return [`${VECTOR_SHAPE[lane]}.${instruction}`, ...args];
}

/** An instruction that names the lane that it converts from, such as `i32x4.extend_low_i16x8_s`. */
export function simdFrom(lane: Lane, instruction: string, from: Lane, ...args: Wat): Wat {
  return simd(lane, `${instruction}_${VECTOR_SHAPE[from]}${from.startsWith('i') ? '_s' : ''}`, ...args);
}

export function int32(value: number): Wat {
  return ['i32.const', value];
}

export function vectorConstant(lane: Lane, valueAt: (index: number) => string | number): Wat {
  return ['v128.const', VECTOR_SHAPE[lane], ...times(lanesPerVector(lane), (index) => String(valueAt(index)))];
}

export function load(type: string, address: Wat, offset = 0): Wat {
  return [`${type}.load`, `offset=${offset}`, address];
}

export function store(type: string, address: Wat, value: Wat, offset = 0): Wat {
  return [`${type}.store`, `offset=${offset}`, address, value];
}

/** The address of element `index` of an array. */
export function elementAddress(base: Wat, lane: Lane, index: Wat): Wat {
  return ['i32.add', base, ['i32.shl', index, int32(Math.log2(LANE_BYTES[lane]))]];
}

/** The address of a later vector. V8 checks the bounds of a sum in fewer instructions than those of an offset. */
export function vectorAddress(first: Wat, vector: number): Wat {
  return ['i32.add', first, int32(vector * VECTOR_BYTES)];
}

/** One lane as a scalar. Lanes narrower than 32 bits become an i32. */
export function extractLane(lane: Lane, vector: Wat, index: number): Wat {
  return simd(lane, LANE_BYTES[lane] < 4 ? 'extract_lane_s' : 'extract_lane', index, vector);
}

/** A vector of two 64-bit scalars. */
export function pairOf(lane: 'i64' | 'f64', scalarAt: (index: number) => Wat): Wat {
  return simd(lane, 'replace_lane', 1, simd(lane, 'splat', scalarAt(0)), scalarAt(1));
}

/** Picks lanes by position: those of `a` come first, then those of `b`. */
export function shuffle(lane: Lane, positions: readonly number[], a: Wat, b: Wat): Wat {
  const bytes = positions.flatMap((position) => times(LANE_BYTES[lane], (byte) => position * LANE_BYTES[lane] + byte));
  return ['i8x16.shuffle', ...bytes, a, b];
}

export function highHalf(vector: Wat): Wat {
  return shuffle('i64', [1, 1], vector, vector);
}

export function lowHalves(a: Wat, b: Wat): Wat {
  return shuffle('i64', [0, 2], a, b);
}

/** A function's locals and statements, as they are being written. */
export class Body {
  readonly locals: Wat[] = [];
  #statements: Wat[] = [];

  emit(...statements: Wat[]): void {
    this.#statements.push(...statements);
  }

  /** Stores a value in a new local, and gives the expression that reads it. */
  define(type: string, value: Wat): Wat {
    const local: Wat = ['local.get', `$${type}_${this.locals.length}`];
    this.locals.push(['local', local[1], type]);
    this.assign(local, value);
    return local;
  }

  assign(local: Wat, value: Wat): void {
    this.emit(['local.set', local[1], value]);
  }

  /** The statements that `write` emits, taken aside to be nested in a branch or loop. */
  nested(write: () => void): Wat[] {
    const outer = this.#statements;
    const inner: Wat[] = [];
    this.#statements = inner;
    write();
    this.#statements = outer;
    return inner;
  }

  get statements(): readonly Wat[] {
    return this.#statements;
  }
}
