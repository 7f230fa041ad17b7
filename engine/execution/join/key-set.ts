import type { Address, Arena } from '../../columns/arena.ts';
import { INT_LANES, type IntLane } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { forEach, forEachUnrolled, forRange } from '../../kernels/control.ts';
import { type ArenaArray, arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { choose, type Scalar, variable } from '../../kernels/scalar.ts';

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
  /** Each key came once, in ascending order. */
  readonly ascending: boolean;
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

const SET_PARAMS = { cells: 'i32', size: 'i32', low: 'i64', data: 'i32' } as const;
type SetParams = Readonly<Record<keyof typeof SET_PARAMS, Scalar>>;

/** Gives a function that emits the search for a row's key: the cell, and a shift that names its bit. */
function finder(
  { cells, size, low, data }: SetParams,
  lane: IntLane,
  hashed: boolean,
): (row: Scalar, ahead?: number) => { cell: ArenaArray; place: Scalar } {
  const limit = size.to('i64', 'unsigned');
  const shift = limit.apply('clz').plus(1);
  return (row, ahead) => {
    const key = arrayAt(lane, data).get(row, ahead).to('i64');
    const wide = hashed
      ? key.xor(key.shiftRight(32)).times(0x9e37_79b9_7f4a_7c15n).shiftRight(shift)
      : key.minus(low).min(limit, 'unsigned');
    const place = wide.to('i32');
    return { cell: arrayAt('i32', arrayAt('i64', cells).addressOf(place.shiftRight(5))), place };
  };
}

/** Sets the keys' bits, and counts those whose place is not past the one before, which is kept at `last`. */
const markKeys = routine({
  name: 'mark keys',
  params: { ...SET_PARAMS, from: 'i32', to: 'i32', last: 'i32' },
  result: 'i32',
  variants: combinations(INT_LANES, [false, true]),
  write(params, lane, hashed) {
    const find = finder(params, lane, hashed);
    const [previous, descents] = [variable(arrayAt('i32', params.last).get()), variable(0)];
    forRange(params.from, params.to, 1, (row) => {
      const { cell, place } = find(row);
      cell.set(0, cell.get().or(variable(1).shiftLeft(place)));
      descents.advance(place.atMost(previous));
      previous.set(place);
    });
    arrayAt('i32', params.last).set(0, previous);
    return descents;
  },
});

const countCells = routine({
  name: 'count cells',
  params: { cells: 'i32', count: 'i32', before: 'i32' },
  result: 'i32',
  write({ cells, count, before }) {
    forEach(count, (n) => {
      const cell = arrayAt('i32', arrayAt('i64', cells).addressOf(n));
      cell.set(1, before);
      before.advance(cell.get().apply('popcnt'));
    });
    return before;
  },
});

/** The set of some keys. Unless it is hashed, those outside its range are left out. */
export function keySetOf(parts: readonly Keys[], size: number, hashed: boolean, scope: Scope): KeySet {
  const { arena } = scope;
  const cellCount = Math.floor(size / CELL_PLACES) + 1;
  // The word after the cells is where `markKeys` keeps the last place.
  const words = scope.array(Int32Array, 2 * cellCount + 1).fill(0);
  const [cells, last] = [words.byteOffset, words.byteOffset + cellCount * CELL_BYTES];
  words[2 * cellCount] = -1;
  let descents = 0;
  for (const { data, lane, low, rows } of parts) {
    const mark = markKeys(arena, lane, hashed);
    for (let from = 0; from < rows; from += CHUNK_ROWS) {
      descents += mark({ cells, size, low, data, from, to: Math.min(rows, from + CHUNK_ROWS), last });
    }
  }
  const isInside = words[2 * cellCount] < size;
  words[2 * cellCount - 2] &= ~(1 << size);
  let count = 0;
  for (let cell = 0; cell < cellCount; cell += CHUNK_ROWS) {
    const length = Math.min(CHUNK_ROWS, cellCount - cell);
    count = countCells(arena)({ cells: cells + cell * CELL_BYTES, count: length, before: count });
  }
  return { cells, size, count, hashed, ascending: !hashed && descents === 0 && isInside };
}

/** Whether a set that is not hashed has any of the places from `from` to `to`, with both ends. */
export function holdsAny(arena: Arena, { cells, size }: KeySet, from: number, to: number): boolean {
  const [start, end] = [Math.max(0, from), Math.min(size - 1, to)];
  if (start > end) return false;
  const [first, last] = [start, end].map((place) => 2 * Math.floor(place / CELL_PLACES));
  const words = arena.view(Int32Array, cells, last + 2);
  return words[last] !== 0 || words[last + 1] > words[first + 1];
}

/** Writes each key's position among those of a set that is not hashed, from `absent + 1`; or else `absent`. */
export const numberKeys = routine({
  name: 'number keys',
  params: { ...SET_PARAMS, first: 'i32', count: 'i32', numbers: 'i32', absent: 'i32' },
  variants: combinations(INT_LANES),
  write(params, lane) {
    const { first, count, numbers, absent } = params;
    const find = finder(params, lane, false);
    forEachUnrolled(count, 4, (at, steps) => {
      const row = first.plus(at);
      for (const step of steps) {
        const { cell, place } = find(row, step);
        const upToKey = cell.get().shiftLeft(place.xor(-1));
        const number = cell.get(1).plus(upToKey.apply('popcnt'));
        arrayAt('i32', numbers).set(at, choose(upToKey.below(0), number, 0).plus(absent), step);
      }
    });
  },
});

/**
 * Lists at `kept` the rows whose keys a set has, and counts them. They are `count` rows from `first` on; or those that
 * an array at `list` names, counted from `first`. It may be `kept` itself.
 */
export const siftRows = routine({
  name: 'sift rows',
  params: { ...SET_PARAMS, first: 'i32', count: 'i32', list: 'i32', kept: 'i32' },
  result: 'i32',
  variants: combinations(INT_LANES, [false, true], ['none', 'u16', 'i32']),
  write(params, lane, hashed, listed) {
    const { first, count, list, kept } = params;
    const find = finder(params, lane, hashed);
    const end = variable(kept);
    forEachUnrolled(count, 4, (at, steps) => {
      const start = first.plus(at);
      const tests = steps.map((step) => {
        const row = listed === 'none' ? start.plus(step) : arrayAt(listed, list).get(at, step).plus(first);
        const { cell, place } = listed === 'none' ? find(start, step) : find(row);
        return { row, found: cell.get().shiftRight(place).and(1) };
      });
      for (const { row, found } of tests) {
        arrayAt('i32', end).set(0, row);
        end.advance(found.shiftLeft(2));
      }
    });
    return end.minus(kept).shiftRight(2);
  },
});
