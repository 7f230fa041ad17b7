import type { Address, Arena } from '../../columns/arena.ts';
import type { IntLane } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { forRange, loop, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { type Scalar, variable } from '../../kernels/scalar.ts';
import { splat, type Vector, vectorVariable } from '../../kernels/vector.ts';
import { lanesPerVector, STRIDE_ROWS, times } from '../../kernels/wat.ts';
import { packer, packingsIn } from './packings.ts';
import { heldConstant, KEY_VARIANTS, Places, SET_PARAMS, wordsOf } from './places.ts';
import type { KeyValues } from './sieves.ts';

// While many of a block's rows are left they are a mask, with a bit for each, and every row is tested.
// Once few are, they are a list of int32s.

/** A sieve on one column in the arena. */
export interface Test extends KeyValues {
  readonly data: Address;
  readonly validity: Address;
  readonly lane: IntLane;
}

/** With fewer than this share of a block's rows left, testing just those is the faster. */
const LISTED_SHARE = 1 / 4;
/** The places that one vector has bits for. */
const WINDOW_BITS = 7;
const WORD_ROWS = 64;
/** A mask is counted a vector at a time. */
const MASK_SLACK_WORDS = 4;

/** Clears the bits of a mask whose byte is 0, where the others are 1 or all ones. */
const maskBytes = routine({
  name: 'mask bytes',
  params: { mask: 'i32', count: 'i32', bytes: 'i32' },
  write({ mask, count, bytes }) {
    const weights = heldConstant(0x0804_0201, count).shuffle([0, 4, 0, 4], heldConstant(0x8040_2010, count));
    const zero = heldConstant(0, count);
    const inPairs = (a: Vector, b: Vector = a): Vector => alternateLanes(a, b).bitwise('or', alternateLanes(a, b, 1));
    forRange(0, count, WORD_ROWS, (at) => {
      // Each row keeps one bit of its byte, and the bytes of eight rows merge.
      const [a, b, c, d] = times(4, (n) =>
        weights.as('i8').bitwise(
          'andnot',
          arrayAt('i8', bytes)
            .getVector(at, n * STRIDE_ROWS)
            .apply('eq', zero),
        ),
      );
      const word = arrayAt('i64', mask.plus(at.shiftRight(3)));
      word.set(
        0,
        word.get().and(
          inPairs(inPairs(inPairs(a, b), inPairs(c, d)))
            .as('i64')
            .at(0),
        ),
      );
    });
  },
});

const countMask = routine({
  name: 'count mask',
  params: { mask: 'i32', count: 'i32' },
  result: 'i32',
  write({ mask, count }) {
    const left = vectorVariable(splat('i16', 0));
    forRange(0, count, 2 * WORD_ROWS, (at) => {
      const bits = arrayAt('i8', mask).getVector(at.shiftRight(3)).apply('popcnt');
      left.set(left.apply('add', bits.convert('i16', 'extadd_pairwise')));
    });
    return left.reduce((a, b) => a.plus(b));
  },
});

/** Keys in order lie close together, and then one vector of the set has the bits for a whole stride. */
function windowTest(finder: Places, count: Scalar): (places: readonly Vector[], otherwise: () => Scalar) => Scalar {
  const sevens = heldConstant(0x0707_0707, count);
  return (places, otherwise) => {
    const cell = places[0].at(0).shiftRight(5);
    const start = splat('i32', cell.shiftLeft(5));
    const offsets = places.map((quad) => quad.apply('sub', start));
    const spread = offsets.reduce((a, b) => a.bitwise('or', b)).shift('shr_u', WINDOW_BITS);
    const found = variable(0);
    const atOnce = (): void => {
      const [window] = wordsOf([0, 2].map((ahead) => arrayAt('i64', finder.cells).getVector(cell, ahead)));
      const halves = [0, 2].map((n) => alternateLanes(offsets[n].as('i16'), offsets[n + 1]));
      const inWindow = alternateLanes(halves[0].as('i8'), halves[1]);
      const bytes = window.as('i8').apply('swizzle', inWindow.shift('shr_u', 3));
      const bits = finder.powers.apply('swizzle', inWindow.bitwise('and', sevens));
      found.set(bytes.bitwise('and', bits).apply('eq', bits).bitmask());
    };
    when(spread.anyTrue(), () => found.set(otherwise()), atOnce);
    return found;
  };
}

/** Every other lane of two vectors, from `first` on. */
function alternateLanes(a: Vector, b: Vector, first = 0): Vector {
  return a.shuffle(
    times(lanesPerVector(a.lane), (lane) => 2 * lane + first),
    b,
  );
}

/** The set's range must lie within int32, unless it is hashed or the keys are int64s. */
const siftMask = routine({
  name: 'sift mask',
  params: { ...SET_PARAMS, first: 'i32', mask: 'i32', count: 'i32' },
  variants: KEY_VARIANTS,
  write(params, lane, hashed) {
    const { first, mask, count } = params;
    const finder = new Places(params, lane, hashed ? 'hashed' : 'within int32');
    const siftBy = (test: (places: readonly Vector[]) => Scalar): void =>
      forRange(0, count, STRIDE_ROWS, (at) => {
        const stride = arrayAt('u16', mask.plus(at.shiftRight(3)));
        stride.set(0, stride.get().and(test(finder.from(first.plus(at)))));
      });
    const oneByOne = (): void => siftBy((places) => finder.areSet(places));
    if (hashed) return oneByOne();
    const [keys, inWindow] = [arrayAt(lane, params.data), windowTest(finder, count)];
    const isClose = keys
      .get(first, STRIDE_ROWS - 1)
      .minus(keys.get(first))
      .below(2 ** WINDOW_BITS, 'unsigned');
    when(isClose, () => siftBy((places) => inWindow(places, () => finder.areSet(places))), oneByOne);
  },
});

/** Lists the rows of a mask, from `first`. */
const listMask = routine({
  name: 'list mask',
  params: { mask: 'i32', count: 'i32', first: 'i32', rows: 'i32' },
  write({ mask, count, first, rows }) {
    forRange(0, count, WORD_ROWS, (at, { next }) => {
      const bits = variable(arrayAt('i64', mask.plus(at.shiftRight(3))).get());
      next(bits.isZero());
      const [start, listed] = [first.plus(at), variable(rows)];
      rows.advance(bits.apply('popcnt').to('i32').shiftLeft(2));
      // Writing a few too many costs less than a loop whose end is hard to foresee.
      loop(({ leave }) => {
        for (let step = 0; step < 4; step++) {
          arrayAt('i32', listed).set(step, start.plus(bits.apply('ctz').to('i32')));
          bits.set(bits.and(bits.minus(1)));
        }
        listed.advance(16);
        leave(bits.isZero());
      });
    });
  },
});

/** Keeps the listed rows whose keys a set has, and counts them. The list is filled to a whole stride with row 0. */
const siftList = routine({
  name: 'sift list',
  params: { ...SET_PARAMS, rows: 'i32', count: 'i32', packings: 'i32' },
  result: 'i32',
  variants: KEY_VARIANTS,
  write(params, lane, hashed) {
    const { rows, count, packings } = params;
    const [finder, list, end] = [
      new Places(params, lane, hashed ? 'hashed' : 'anywhere'),
      arrayAt('i32', rows),
      variable(rows),
    ];
    for (let n = 0; n < STRIDE_ROWS; n += 4) list.setVector(count, splat('i32', 0), n);
    forRange(0, count, STRIDE_ROWS, (at) => {
      const quads = times(STRIDE_ROWS / 4, (n) => list.getVector(at, 4 * n));
      const listed = variable(1).shiftLeft(count.minus(at).min(STRIDE_ROWS)).minus(1);
      const found = finder.areSet(finder.at(quads)).and(listed);
      for (const [n, quad] of quads.entries()) {
        const { pack, packedBytes } = packer(packings, found.shiftRight(4 * n).and(15));
        arrayAt('i32', end).setVector(0, pack(quad));
        end.advance(packedBytes);
      }
    });
    return end.minus(rows).shiftRight(2);
  },
});

/** The room that a list needs past its rows. */
export const LIST_SLACK = STRIDE_ROWS;

/** Keeps the listed rows that pass a test, whatever their validity, and counts them. */
export function siftListed(
  arena: Arena,
  { set, low, data, lane }: Test,
  rows: Address,
  count: number,
  packings: Address,
): number {
  return siftList(arena, lane, set.hashed)({ cells: set.cells, size: set.size, low, data, rows, count, packings });
}

function suitsMask({ set, low, lane }: Test): boolean {
  return set.hashed || lane === 'i64' || Math.abs(Number(low)) + set.size < 2 ** 31;
}

/** One thread's memory for sifting blocks. */
export class BlockSifter {
  readonly #arena: Arena;
  readonly #mask: Int32Array;
  readonly #packings: Address;

  constructor(mostRows: number, scope: Scope) {
    this.#arena = scope.arena;
    this.#mask = scope.array(Int32Array, (mostRows >> 5) + MASK_SLACK_WORDS);
    this.#packings = packingsIn(scope);
  }

  /**
   * Lists at `rows` those of a block that pass every test, and counts them. If all do, it need not list them. Only
   * those whose byte at `passed` is not 0 count, unless there is no such address.
   */
  sift(tests: readonly Test[], first: number, count: number, passed: Address, rows: Address): number {
    const [arena, whole] = [this.#arena, count >> 5];
    const mask = this.#mask.fill(-1, 0, whole).fill(0, whole, whole + MASK_SLACK_WORDS).byteOffset;
    this.#mask[whole] = ~(-1 << count);
    if (passed) maskBytes(arena)({ mask, count, bytes: passed });
    for (const { validity } of tests) if (validity) maskBytes(arena)({ mask, count, bytes: validity + first });
    let [left, next] = [countMask(arena)({ mask, count }), 0];
    for (; next < tests.length && left > count * LISTED_SHARE && suitsMask(tests[next]); next++) {
      const { set, low, data, lane } = tests[next];
      siftMask(arena, lane, set.hashed)({ cells: set.cells, size: set.size, low, data, first, mask, count });
      left = countMask(arena)({ mask, count });
    }
    if (left === 0 || (left === count && next === tests.length)) return left;
    listMask(arena)({ mask, count, first, rows });
    for (; next < tests.length; next++) left = siftListed(arena, tests[next], rows, left, this.#packings);
    return left;
  }
}
