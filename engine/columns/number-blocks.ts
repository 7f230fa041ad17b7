import { forEach, forRange } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { combinations, routine } from '../kernels/routine.ts';
import type { Scalar } from '../kernels/scalar.ts';
import { computedVector, scalarTypeOf, splat, type Vector, vectorOf } from '../kernels/vector.ts';
import { lanesPerVector, times } from '../kernels/wat.ts';
import type { Address } from './arena.ts';
import { BLOCK_ROWS, blockCount } from './column.ts';
import type { NumberArray } from './copy.ts';
import { INT_LANES, LANE_ARRAY, LANE_BYTES, type Lane } from './lane.ts';
import type { Scope } from './scope.ts';

/** The lanes from which columns are built. One of them holds any number exactly. */
export const SOURCE_LANES = ['i32', 'i64', 'f64'] as const;
export type SourceLane = (typeof SOURCE_LANES)[number];

/** Routines that build columns take this many rows at a time, so they read and write a little past the last. */
export const STEP_ROWS = 16;

export interface NumberBlock {
  readonly numbers: Address;
  /** Or 0 if no row is null. */
  readonly validity: Address;
  readonly count: number;
}

/** Numbers as routines take them, a block at a time. They are read in place if they can be, and else by way of a copy. */
export class NumberBlocks {
  readonly lane: SourceLane;
  readonly rows: number;
  readonly count: number;
  readonly validity: Address;
  readonly #numbers: NumberArray;
  readonly #staged: NumberArray | undefined;

  constructor(scratch: Scope, numbers: NumberArray, validity: Address) {
    const isFloat = numbers instanceof Float32Array || numbers instanceof Float64Array;
    const isWide = numbers instanceof BigInt64Array;
    this.lane = isWide ? 'i64' : isFloat || numbers instanceof Uint32Array ? 'f64' : 'i32';
    this.rows = numbers.length;
    this.count = blockCount(numbers.length);
    this.validity = validity;
    this.#numbers = numbers;
    const type = LANE_ARRAY[this.lane];
    const isReady = numbers instanceof type && scratch.arena.holds(numbers);
    this.#staged = isReady ? undefined : scratch.array(type, Math.min(BLOCK_ROWS, numbers.length));
  }

  /** It lasts until the next is asked for. */
  at(index: number): NumberBlock {
    const first = index * BLOCK_ROWS;
    const block = this.#numbers.subarray(first, first + BLOCK_ROWS);
    this.#staged?.set(block as never);
    const validity = this.validity && this.validity + first;
    return { numbers: (this.#staged ?? block).byteOffset, validity, count: block.length };
  }

  /** A copy in a lane that holds every number present. */
  store(scope: Scope, lane: Lane): Address {
    const data = scope.allocate(this.rows * LANE_BYTES[lane]);
    const run = convert(scope.arena, this.lane, lane);
    for (let index = 0; index < this.count; index++) {
      run({ converted: data + index * BLOCK_ROWS * LANE_BYTES[lane], ...this.at(index) });
    }
    return data;
  }
}

/** Gives, for the rows of a step, a mask in each vector of the lane: ones for those that exist and are present. */
export function presenceMasks(lane: SourceLane, validity: Scalar, count: Scalar): (row: Scalar) => Vector[] {
  const places = vectorOf('i8', (index) => index);
  // Without validity the load reads the start of the arena, and this hides what it finds.
  const absent = splat('i8', validity.isZero());
  return (row) => {
    const exists = places.apply('lt_s', count.minus(row).min(STEP_ROWS));
    const flags = arrayAt('i8', validity).getVector(row.times(validity.differs(0)));
    let masks = [flags.bitwise('or', absent).apply('ne', 0).bitwise('and', exists)];
    for (const wider of INT_LANES.slice(1, lane === 'i32' ? 3 : 4)) {
      masks = masks.flatMap((mask) => [mask.convert(wider, 'extend_low'), mask.convert(wider, 'extend_high')]);
    }
    return masks;
  };
}

export function loadStep(lane: SourceLane, numbers: Scalar, row: Scalar): Vector[] {
  const step = arrayAt(lane, arrayAt(lane, numbers).addressOf(row));
  return times(LANE_BYTES[lane], (index) => step.getVector(index * lanesPerVector(lane)));
}

export function storeStep(target: Scalar, row: Scalar, vectors: readonly Vector[]): void {
  const { lane } = vectors[0];
  const step = arrayAt(lane, arrayAt(lane, target).addressOf(row));
  for (const [index, vector] of vectors.entries()) step.setVector(index * lanesPerVector(lane), vector);
}

/** The same rows as int32s, which they must fit. */
export function asInt32s(vectors: readonly Vector[]): readonly Vector[] {
  if (vectors[0].lane === 'i32') return vectors;
  if (vectors[0].lane === 'i64') return pairs(vectors, (a, b) => a.as('i32').shuffle([0, 2, 4, 6], b));
  const halves = vectors.map(({ wat }) => computedVector('i64', ['i32x4.trunc_sat_f64x2_s_zero', wat]));
  return pairs(halves, (a, b) => a.shuffle([0, 2], b).as('i32'));
}

function pairs(vectors: readonly Vector[], join: (a: Vector, b: Vector) => Vector): Vector[] {
  return times(vectors.length / 2, (index) => join(vectors[2 * index], vectors[2 * index + 1]));
}

const convert = routine({
  name: 'convertNumbers',
  params: { numbers: 'i32', count: 'i32', converted: 'i32' },
  variants: [...combinations(SOURCE_LANES, INT_LANES), ...combinations(['f64'], ['f32', 'f64'])],
  write({ numbers, count, converted }, from: SourceLane, to: Lane) {
    if (from !== to && (to === 'i64' || to === 'f32')) {
      const [source, target] = [arrayAt(from, numbers), arrayAt(to, converted)];
      forEach(count, (row) => target.set(row, source.get(row).to(scalarTypeOf(to))));
      return;
    }
    forRange(0, count, STEP_ROWS, (row) => {
      const loaded = loadStep(from, numbers, row);
      let vectors = from === to ? loaded : asInt32s(loaded);
      for (const lane of ['i16', 'i8'] as const) {
        if (LANE_BYTES[to] <= LANE_BYTES[lane]) vectors = pairs(vectors, (a, b) => a.convert(lane, 'narrow', b));
      }
      storeStep(converted, row, vectors);
    });
  },
});
