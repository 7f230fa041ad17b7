import type { Address, Arena } from '../../columns/arena.ts';
import { zero } from '../../columns/copy.ts';
import { INT_LANES, type IntLane } from '../../columns/lane.ts';
import { forEach, forRange } from '../../kernels/control.ts';
import { arrayAt, valuesAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { scalar, variable } from '../../kernels/scalar.ts';
import { splat, type Vector, vectorVariable } from '../../kernels/vector.ts';
import { STRIDE_ROWS, times } from '../../kernels/wat.ts';
import type { TaskContext } from '../../scheduling/task.ts';
import { heldConstant, KEY_VARIANTS, Places, SET_PARAMS, wordsOf } from './places.ts';

/**
 * Integers as a bit for each place in a range. Each 32 bits are followed by the count of all before them, so one read
 * both finds a key and numbers it. That takes a sixteenth of an array of rows, and so stays in the cache far longer.
 */
export interface KeySet {
  readonly cells: Address;
  /** The places. One more after them is never set, and stands for all outside. */
  readonly size: number;
  readonly count: number;
  /** A key's place is a hash of it, so other keys may share it; `size` is a power of two. */
  readonly hashed: boolean;
  /** No key was outside the range, or below the one before it. */
  readonly ordered: boolean;
}

/** Integers in the arena. Unless their set is hashed, `low` is the one whose place is 0. */
export interface Keys {
  readonly data: Address;
  readonly lane: IntLane;
  readonly low: bigint;
  readonly rows: number;
}

const CELL_BYTES = 8;
const CELL_PLACES = 32;
/** Routines are called for this many rows at a time, so that V8 can tier them up. */
export const CHUNK_ROWS = 32_768;

/**
 * Sets the bits of `count` keys from `first` on. `order` has the last place, then the count of places that were below
 * the one before. `places` has room for a stride.
 */
const markKeys = routine({
  name: 'mark keys',
  params: { ...SET_PARAMS, first: 'i32', count: 'i32', order: 'i32', places: 'i32' },
  variants: KEY_VARIANTS,
  write(params, lane, hashed) {
    const [finder, order, places] = [
      new Places(params, lane, hashed ? 'hashed' : 'anywhere'),
      arrayAt('i32', params.order),
      arrayAt('i32', params.places),
    ];
    const [previous, descents] = times(2, (n) => variable(order.get(n)));
    forRange(0, params.count, STRIDE_ROWS, (at) => {
      for (const [n, quad] of finder.from(params.first.plus(at)).entries()) places.setVector(4 * n, quad);
      forEach(params.count.minus(at).min(STRIDE_ROWS), (row) => {
        const place = places.get(row);
        const cell = arrayAt('i32', arrayAt('i64', params.cells).addressOf(place.shiftRight(5)));
        cell.set(0, cell.get().or(scalar('i32', 1).shiftLeft(place)));
        descents.advance(place.below(previous));
        previous.set(place);
      });
    });
    for (const [n, value] of [previous, descents].entries()) order.set(n, value);
  },
});

/** Counts the bits of four cells at a time. */
const countCells = routine({
  name: 'count cells',
  params: { cells: 'i32', count: 'i32', before: 'i32' },
  result: 'i32',
  write({ cells, count, before }) {
    const [array, total, zero] = [arrayAt('i64', cells), vectorVariable(splat('i32', before)), heldConstant(0, count)];
    forRange(0, count, 4, (cell) => {
      const [bits] = wordsOf([array.getVector(cell), array.getVector(cell, 2)]);
      const own = bitCounts(bits);
      const inPairs = own.apply('add', zero.shuffle([3, 4, 5, 6], own));
      const upTo = inPairs.apply('add', zero.shuffle([2, 3, 4, 5], inPairs)).apply('add', total);
      const earlier = upTo.apply('sub', own);
      array.setVector(cell, bits.shuffle([0, 4, 1, 5], earlier));
      array.setVector(cell, bits.shuffle([2, 6, 3, 7], earlier), 2);
      total.set(upTo.shuffle([3, 3, 3, 3]));
    });
    return total.at(0);
  },
});

function bitCounts(words: Vector): Vector {
  return words.as('i8').apply('popcnt').convert('i16', 'extadd_pairwise').convert('i32', 'extadd_pairwise');
}

/** The set of some keys. Unless it is hashed, those outside its range are left out. */
export function keySetOf(
  parts: readonly Keys[],
  size: number,
  hashed: boolean,
  { arena, scope, scratch }: TaskContext,
): KeySet {
  const outside = Math.floor(size / CELL_PLACES);
  const cellCount = 4 * Math.ceil((outside + 1) / 4);
  const words = zero(arena, scope.array(Int32Array, 2 * cellCount));
  const cells = words.byteOffset;
  const [order, places] = [2, STRIDE_ROWS].map((length) => scratch.array(Int32Array, length));
  order.set([0, 0]);
  const arrays = { cells, size, order: order.byteOffset, places: places.byteOffset };
  for (const { data, lane, low, rows } of parts) {
    inChunks(rows, (first, to) => markKeys(arena, lane, hashed)({ low, data, first, count: to - first, ...arrays }));
  }
  words[2 * outside] &= ~(1 << size);
  let count = 0;
  inChunks(cellCount, (from, to) => {
    count = countCells(arena)({ cells: cells + from * CELL_BYTES, count: to - from, before: count });
  });
  return { cells, size, count, hashed, ordered: !hashed && order[1] === 0 && order[0] < size };
}

export function inChunks(count: number, work: (from: number, to: number) => void): void {
  for (let from = 0; from < count; from += CHUNK_ROWS) work(from, Math.min(count, from + CHUNK_ROWS));
}

/** Tells whether a set that is not hashed may have any of the places from `from` to `to`, with both ends. */
export function rangeTestOf(arena: Arena, { cells, size }: KeySet): (from: number, to: number) => boolean {
  const wordOf = (place: number): number => 2 * Math.floor(place / CELL_PLACES);
  const words = arena.view(Int32Array, cells, wordOf(size) + 2);
  return (from, to) => {
    if (from > to || from >= size || to < 0) return false;
    const [first, last] = [wordOf(Math.max(0, from)), wordOf(Math.min(size - 1, to))];
    return words[last] !== 0 || words[last + 1] > words[first + 1];
  };
}

/**
 * Writes each key's position among those of a set that is not hashed, from `absent + 1`; or else `absent`. It writes
 * whole strides.
 */
export const numberKeys = routine({
  name: 'number keys',
  params: { ...SET_PARAMS, first: 'i32', count: 'i32', numbers: 'i32', absent: 'i32' },
  variants: combinations(INT_LANES),
  write(params, lane) {
    const finder = new Places(params, lane, 'anywhere');
    const [absent, one] = [splat('i32', params.absent), heldConstant(1, params.count)];
    forRange(0, params.count, STRIDE_ROWS, (at) => {
      for (const [n, places] of finder.from(params.first.plus(at)).entries()) {
        const [addresses, bit] = [[finder.cellsOf(places)], finder.bitsOf(places)];
        const [bits, before] = wordsOf([0, 2].map((first) => valuesAt('i64', addresses, first)));
        const upToKey = bitCounts(bits.bitwise('and', bit.shift('shl', 1).apply('sub', one)));
        const number = before.apply('add', upToKey).bitwise('and', bits.bitwise('and', bit).apply('eq', bit));
        arrayAt('i32', params.numbers).setVector(at, number.apply('add', absent), 4 * n);
      }
    });
  },
});
