import { forEach, forEachUnrolled, forRange } from './control.ts';
import { arrayAt } from './memory.ts';
import { routine } from './routine.ts';
import { type Scalar, variable } from './scalar.ts';
import { splat } from './vector.ts';
import { VECTOR_BYTES } from './wat.ts';

// Moves the rows of a chunk, which fits the cache, into runs: one for each bucket, in the order in which they came.

const UNROLLED = 4;

/** It reads several rows' items before any turn, whose stores would hold those loads up. */
function forEachRow(rows: Scalar, read: (row: Scalar) => Scalar, turn: (item: Scalar, row: Scalar) => void): void {
  forEachUnrolled(rows, UNROLLED, (first, steps) => {
    const own = steps.map((step) => first.plus(step));
    for (const [n, item] of own.map(read).entries()) turn(item, own[n]);
  });
}

/** Gives each row a place, stably, in the order of keys below `count`. `ends` has their int32s, which start as 0. */
export function countingSort(
  rows: Scalar,
  keyOf: (row: Scalar) => Scalar,
  { ends, count }: { ends: Scalar; count: Scalar },
  put: (row: Scalar, place: Scalar) => void,
): void {
  const places = arrayAt('i32', ends);
  const take = (key: Scalar): Scalar => {
    const place = places.get(key);
    places.set(key, place.plus(1));
    return place;
  };
  forEachRow(rows, keyOf, take);
  const start = variable(0);
  forEach(count, (key) => {
    const taken = places.get(key);
    places.set(key, start);
    start.advance(taken);
  });
  forEachRow(rows, keyOf, (key, row) => put(row, take(key)));
}

/**
 * Replaces each row's word by its place in the chunk, and spoils up to three more. A word's bin is its distance from
 * `low`, up to `high`, shifted; and `buckets` has a uint16 for each bin.
 */
export const placeRows = routine({
  name: 'place rows in buckets',
  params: {
    words: 'i32',
    rows: 'i32',
    low: 'i32',
    high: 'i32',
    shift: 'i32',
    buckets: 'i32',
    ends: 'i32',
    count: 'i32',
  },
  write({ words: address, rows, low, high, shift, buckets, ends, count }) {
    const words = arrayAt('i32', address);
    const [least, greatest] = [low, high].map((bound) => splat('i32', bound));
    forRange(0, rows, 4, (row) => {
      const within = words.getVector(row).apply('max_u', least).apply('min_u', greatest);
      words.setVector(row, within.apply('sub', least).shift('shr_u', shift));
    });
    countingSort(
      rows,
      (row) => arrayAt('u16', buckets).get(words.get(row)),
      { ends, count },
      (row, place) => words.set(row, place),
    );
  },
});

const LINE_BYTES = 64;

/**
 * Copies runs of an array's values together, and up to a vector more. `starts` and `ends` have each run's rows. Its
 * result only keeps some loads from being dropped.
 */
export const joinRuns = routine({
  name: 'join runs',
  params: { from: 'i32', width: 'i32', starts: 'i32', ends: 'i32', runs: 'i32', to: 'i32' },
  result: 'i32',
  write({ from, width, starts, ends, runs, to }) {
    const eachRun = (visit: (start: Scalar, end: Scalar) => void): void =>
      forEach(runs, (run) => {
        const [start, end] = [starts, ends].map((rows) => from.plus(arrayAt('i32', rows).get(run).times(width)));
        visit(start, end);
      });
    // Touching every line first lets the cache misses of many runs overlap.
    const touched = variable(0);
    eachRun((start, end) =>
      forRange(start.and(-LINE_BYTES), end, LINE_BYTES, (at) => touched.advance(arrayAt('u8', at).get())),
    );
    eachRun((start, end) => {
      const gap = to.minus(start);
      forRange(start, end, VECTOR_BYTES, (at) =>
        arrayAt('i8', at.plus(gap)).setVector(0, arrayAt('i8', at).getVector()),
      );
      to.set(end.plus(gap));
    });
    return touched;
  },
});
