import { INT_LANES, type IntLane } from '../../columns/lane.ts';
import { arrayAt, valuesAt } from '../../kernels/memory.ts';
import { combinations } from '../../kernels/routine.ts';
import { type Scalar, scalar } from '../../kernels/scalar.ts';
import { splat, type Vector } from '../../kernels/vector.ts';
import { STRIDE_ROWS, times } from '../../kernels/wat.ts';

// How routines find keys in a `KeySet`, a stride at a time. V8 turns a scalar choice into a branch, which vectors
// avoid.

export const SET_PARAMS = { cells: 'i32', size: 'i32', low: 'i64', data: 'i32' } as const;
export const KEY_VARIANTS = combinations(INT_LANES, [false, true]);

const QUADS = STRIDE_ROWS / 4;
const INT32_LIMIT = 2n ** 31n;

/**
 * An int32 in every lane, which stays in a register since V8 cannot tell that it is constant. `count` is not negative.
 */
export function heldConstant(value: number, count: Scalar): Vector {
  return splat('i32', count.shiftRight(31).plus(value));
}

export class Places {
  readonly cells: Scalar;
  readonly #data: Scalar;
  readonly #lane: IntLane;
  /** Takes four keys, as one vector of int32s or two of int64s. */
  readonly #placesOf: (keys: readonly Vector[]) => Vector;
  readonly #base: Vector;
  readonly #spread: Vector;
  readonly #byteStarts: Vector;
  /** The bytes 1, 2, 4 and so on to 128, then zeros. */
  readonly powers: Vector;

  /** Call it before the loop. */
  constructor(
    { cells, size, low, data }: Record<keyof typeof SET_PARAMS, Scalar>,
    lane: IntLane,
    range: 'hashed' | 'anywhere' | 'within int32',
  ) {
    this.cells = cells;
    this.#data = data;
    this.#lane = lane;
    this.#base = splat('i32', cells);
    this.#spread = heldConstant(0x0101_0101, size);
    this.#byteStarts = heldConstant(0x1810_0800, size).as('i8');
    this.powers = heldConstant(0, size).with(0, 0x0804_0201).with(1, 0x8040_2010).as('i8');
    if (range === 'hashed') this.#placesOf = hashes(size);
    else if (lane === 'i64') this.#placesOf = wideOffsets(low, size);
    else this.#placesOf = (range === 'anywhere' ? narrowOffsets : nearOffsets)(low, size);
  }

  /** The places of a stride of keys from `row` on, in fours. */
  from(row: Scalar): Vector[] {
    const keys = arrayAt(this.#lane, this.#data);
    if (this.#lane === 'i64')
      return times(QUADS, (n) => this.#placesOf([0, 2].map((at) => keys.getVector(row, 4 * n + at))));
    const perVector = this.#lane === 'i32' ? 4 : this.#lane === 'i16' ? 8 : 16;
    return this.#ofNarrow(times(STRIDE_ROWS / perVector, (n) => keys.getVector(row, n * perVector)));
  }

  /** The places of the keys in a stride of rows. */
  at(rows: readonly Vector[]): Vector[] {
    const [lane, base] = [this.#lane, splat('i32', this.#data)];
    const shift = INT_LANES.indexOf(lane);
    const addresses = rows.map((quad) => quad.shift('shl', shift).apply('add', base));
    const vectors = times(2 ** shift, (n) => valuesAt(lane, addresses, (n * STRIDE_ROWS) >> shift));
    return lane === 'i64'
      ? times(QUADS, (n) => this.#placesOf(vectors.slice(2 * n, 2 * n + 2)))
      : this.#ofNarrow(vectors);
  }

  cellsOf(places: Vector): Vector {
    return places.shift('shr_u', 5).shift('shl', 3).apply('add', this.#base);
  }

  /** Each place's bit within its cell. Vectors have no shift by lanes, so each byte looks its part up. */
  bitsOf(places: Vector): Vector {
    const inCell = places.shift('shl', 27).shift('shr_u', 27).apply('mul', this.#spread).as('i8');
    return this.powers.apply('swizzle', inCell.apply('sub', this.#byteStarts)).as('i32');
  }

  /** A bit for each of a stride's places that is set. Scalars do this faster than loads into lanes. */
  areSet(places: readonly Vector[]): Scalar {
    const pairs = places.flatMap((quad) => [0, 1].map((half) => quad.as('i64').at(half)));
    return pairs.reduceRight(
      (later, pair) => {
        const [first, second] = [pair, pair.shiftRight(32)].map((wide) => {
          const place = wide.to('i32');
          return arrayAt('i32', arrayAt('i64', this.cells).addressOf(place.shiftRight(5)))
            .get()
            .shiftRight(place)
            .and(1);
        });
        return first.or(second.or(later.shiftLeft(1)).shiftLeft(1));
      },
      scalar('i32', 0),
    );
  }

  #ofNarrow(vectors: readonly Vector[]): Vector[] {
    if (vectors.length === QUADS) return vectors.map((keys) => this.#placesOf([keys]));
    const wider = vectors.length === 1 ? 'i16' : 'i32';
    return this.#ofNarrow(
      vectors.flatMap((keys) => ['low', 'high'].map((half) => keys.convert(wider, `extend_${half}`))),
    );
  }
}

/** A key has the same hash in every lane. */
function hashes(size: Scalar): (keys: readonly Vector[]) => Vector {
  const [first, second] = [0x9e37_79b1, 0x85eb_ca6b].map((factor) => heldConstant(factor, size));
  const shift = size.apply('clz').plus(1);
  return (keys) => {
    const [lows, highs] = keys.length === 1 ? [keys[0], keys[0].shift('shr_s', 31)] : wordsOf(keys);
    const mixed = highs.apply('mul', second).bitwise('xor', lows).apply('mul', first);
    return mixed.bitwise('xor', mixed.shift('shr_u', 15)).apply('mul', second).shift('shr_u', shift);
  };
}

/** The low words of four int64s, and their high words. */
export function wordsOf([a, b]: readonly Vector[]): Vector[] {
  return [0, 1].map((word) => a.as('i32').shuffle([word, word + 2, word + 4, word + 6], b));
}

function wideOffsets(low: Scalar, size: Scalar): (keys: readonly Vector[]) => Vector {
  const [least, outside, zero] = [splat('i64', low), splat('i32', size), heldConstant(0, size)];
  return (keys) => {
    const [lows, highs] = wordsOf(keys.map((pair) => pair.apply('sub', least)));
    return lows.bitwise('or', highs.apply('ne', zero)).apply('min_u', outside);
  };
}

function nearOffsets(low: Scalar, size: Scalar): (keys: readonly Vector[]) => Vector {
  const [least, outside] = [splat('i32', low.to('i32')), splat('i32', size)];
  return ([keys]) => keys.apply('sub', least).apply('min_u', outside);
}

/** Differences wrap in 32 bits, so keys are tested against the part of the range that int32s can reach. */
function narrowOffsets(low: Scalar, size: Scalar): (keys: readonly Vector[]) => Vector {
  const reachable = (bound: Scalar): Scalar => bound.max(-INT32_LIMIT).min(INT32_LIMIT);
  const [from, to] = [reachable(low), reachable(low.min(INT32_LIMIT).plus(size.to('i64')))];
  const [first, length, least] = [from, to.minus(from), low].map((value) => splat('i32', value.to('i32')));
  const outside = splat('i32', size);
  return ([keys]) => keys.apply('sub', least).where(keys.apply('sub', first).apply('lt_u', length), outside);
}
