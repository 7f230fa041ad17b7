import { forEach, forRange, loop, when } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { routine } from '../kernels/routine.ts';
import { type Scalar, scalar, variable } from '../kernels/scalar.ts';
import { splat } from '../kernels/vector.ts';
import type { Address, Arena } from './arena.ts';
import type { Scope } from './scope.ts';

/** A pair is two int32s: an item, then one word of its key. Words compare as unsigned. */
export const PAIR_BYTES = 8;
export const itemOf = (pair: Scalar): Scalar => arrayAt('i32', pair).get(0);
export const wordOf = (pair: Scalar): Scalar => arrayAt('i32', pair).get(1);
export const setWord = (pair: Scalar, word: Scalar): void => arrayAt('i32', pair).set(1, word);

export const DIGIT_BITS = 11;
/** Runs up to this long are sorted by insertion alone. */
const TINY_RUN = 16;
/** Runs up to this long are sorted by their two top digits, and then by insertion. */
const SHORT_RUN = 255;

/**
 * A stable radix sort of pairs in the arena, a word at a time. It starts as one run. For each word of the key, write
 * that word to the pairs of the runs, `sort`, and `split`, until no run is left.
 */
export class TiedRuns {
  /** For each run, the uint32 addresses of its first pair and of its end. */
  list: Address;
  count = 1;
  #nextList: Address;
  readonly #arena: Arena;
  readonly #spare: Address;
  readonly #counts: Address;

  constructor(scope: Scope, pairs: Address, length: number) {
    const listBytes = (Math.floor(length / 2) + 1) * 2 * Uint32Array.BYTES_PER_ELEMENT;
    this.#arena = scope.arena;
    this.list = scope.allocate(listBytes);
    this.#nextList = scope.allocate(listBytes);
    this.#spare = scope.allocate(length * PAIR_BYTES);
    this.#counts = scope.allocate(Int32Array.BYTES_PER_ELEMENT << DIGIT_BITS);
    this.#arena.view(Uint32Array, this.list, 2).set([pairs, pairs + length * PAIR_BYTES]);
  }

  sort(): void {
    sortRuns(this.#arena)({ list: this.list, count: this.count, spare: this.#spare, counts: this.#counts });
  }

  /** Leaves the runs of two or more pairs with the same word. */
  split(): void {
    this.count = splitRuns(this.#arena)({ list: this.list, count: this.count, next: this.#nextList });
    [this.list, this.#nextList] = [this.#nextList, this.list];
  }
}

/** In a routine, visits each run of a `TiedRuns` with the addresses of its first pair and of its end. */
export function forEachRun(list: Scalar, count: Scalar, visit: (start: Scalar, end: Scalar) => void): void {
  forEach(count, (run) => {
    const bounds = arrayAt('i32', arrayAt('i64', list).addressOf(run));
    visit(bounds.get(0), bounds.get(1));
  });
}

const sortRuns = routine({
  name: 'sortRuns',
  params: { list: 'i32', count: 'i32', spare: 'i32', counts: 'i32' },
  write({ list, count, spare, counts }) {
    forEachRun(list, count, (start, end) => {
      const length = end.minus(start).over(PAIR_BYTES, 'unsigned');
      when(length.above(TINY_RUN), () => sortByDigits(start, end, length, spare, counts));
      when(length.atMost(SHORT_RUN), () => sortByInsertion(start, end));
    });
  },
});

function bitLength(value: Scalar): Scalar {
  return scalar('i32', 32).minus(value.apply('clz'));
}

/** Least significant digit first, over only the bits in which the words differ. */
function sortByDigits(start: Scalar, end: Scalar, length: Scalar, spare: Scalar, counts: Scalar): void {
  const first = wordOf(start);
  const [least, greatest, differing, descents] = [first, first, 0, 0].map(variable);
  forRange(start, end, PAIR_BYTES, (pair) => {
    const word = wordOf(pair);
    descents.set(descents.or(word.below(greatest, 'unsigned')));
    least.set(least.min(word, 'unsigned'));
    greatest.set(greatest.max(word, 'unsigned'));
    differing.set(differing.or(word.xor(first)));
  });
  when(descents, () => {
    const [top, widest] = [bitLength(greatest.minus(least)), bitLength(length).min(DIGIT_BITS)];
    const lowest = variable(differing.apply('ctz'));
    when(length.atMost(SHORT_RUN), () => lowest.set(lowest.max(top.minus(widest.times(2)))));
    const bits = top.minus(lowest);
    const passes = bits.plus(widest).minus(1).over(widest);
    const digitBits = bits.plus(passes).minus(1).over(passes);
    const digits = scalar('i32', 1).shiftLeft(digitBits);
    const [mask, bytes] = [digits.minus(1), end.minus(start)];
    const [source, target] = [start, spare].map(variable);
    forRange(lowest, top, digitBits, (shift) => {
      dealByDigit(source, target, bytes, counts, digits, (word) => word.minus(least).shiftRight(shift).and(mask));
      const emptied = variable(source);
      source.set(target);
      target.set(emptied);
    });
    when(source.differs(start), () =>
      forEach(length, (place) => arrayAt('i64', start).set(place, arrayAt('i64', spare).get(place))),
    );
  });
}

function dealByDigit(
  source: Scalar,
  target: Scalar,
  bytes: Scalar,
  counts: Scalar,
  digits: Scalar,
  digitOf: (word: Scalar) => Scalar,
): void {
  const [places, end] = [arrayAt('i32', counts), source.plus(bytes)];
  const takePlace = (word: Scalar): Scalar => {
    const digit = digitOf(word);
    const place = places.get(digit);
    places.set(digit, place.plus(PAIR_BYTES));
    return place;
  };
  forRange(0, digits, 4, (digit) => places.setVector(digit, splat('i32', 0)));
  forRange(source, end, PAIR_BYTES, (pair) => void takePlace(wordOf(pair)));
  const next = variable(target);
  forEach(digits, (digit) => {
    const taken = places.get(digit);
    places.set(digit, next);
    next.advance(taken);
  });
  forRange(source, end, PAIR_BYTES, (pair) => {
    const both = arrayAt('i64', pair).get();
    arrayAt('i64', takePlace(both.shiftRight(32).to('i32'))).set(0, both);
  });
}

function sortByInsertion(start: Scalar, end: Scalar): void {
  forRange(start.plus(PAIR_BYTES), end, PAIR_BYTES, (pair) => {
    const both = arrayAt('i64', pair).get();
    const lastOfItsWord = both.or(0xffff_ffffn);
    const place = variable(pair);
    loop(({ leave }) => {
      const before = arrayAt('i64', place.minus(PAIR_BYTES)).get();
      leave(before.atMost(lastOfItsWord, 'unsigned'));
      arrayAt('i64', place).set(0, before);
      place.advance(-PAIR_BYTES);
      leave(place.equals(start));
    });
    arrayAt('i64', place).set(0, both);
  });
}

const splitRuns = routine({
  name: 'splitRuns',
  params: { list: 'i32', count: 'i32', next: 'i32' },
  result: 'i32',
  write({ list, count, next }) {
    const [bounds, written] = [arrayAt('i32', next), variable(0)];
    // Without branches: a bound lies wherever pairs start or cease to tie with the next.
    forEachRun(list, count, (start, end) => {
      const [wasTied, last] = [variable(0), end.minus(PAIR_BYTES)];
      forRange(start, last, PAIR_BYTES, (pair) => {
        const isTied = wordOf(pair).equals(wordOf(pair.plus(PAIR_BYTES)));
        bounds.set(written, pair.plus(wasTied.times(PAIR_BYTES)));
        written.advance(isTied.xor(wasTied));
        wasTied.set(isTied);
      });
      bounds.set(written, end);
      written.advance(wasTied);
    });
    return written.shiftRight(1);
  },
});
