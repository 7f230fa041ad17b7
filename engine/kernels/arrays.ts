import { INT_LANES, LANE_BYTES } from '../columns/lane.ts';
import { forEach, forEachUnrolled } from './control.ts';
import { arrayAt, valuesAt } from './memory.ts';
import { combinations, routine } from './routine.ts';
import { splat } from './vector.ts';
import { lanesPerVector, STRIDE_ROWS, times } from './wat.ts';

// The loops over whole arrays that many operators need. `rows` are int32s.

/** `to[n] = from[rows[n]]`, where `to` may be `rows`. Row -1 reads the allocation's header, which does no harm. */
export const gatherValues = routine({
  name: 'gather values',
  params: { from: 'i32', rows: 'i32', count: 'i32', to: 'i32' },
  variants: combinations(INT_LANES),
  write({ from, rows, count, to }, lane) {
    const [named, target, base] = [arrayAt('i32', rows), arrayAt(lane, to), splat('i32', from)];
    const [width, perVector] = [LANE_BYTES[lane], lanesPerVector(lane)];
    forEachUnrolled(count, STRIDE_ROWS, (at, steps) => {
      if (steps.length === 1) return target.set(at, arrayAt(lane, from).get(named.get(at)));
      const addresses = times(STRIDE_ROWS / 4, (n) =>
        named
          .getVector(at, 4 * n)
          .shift('shl', Math.log2(width))
          .apply('add', base),
      );
      for (let row = 0; row < STRIDE_ROWS; row += perVector) target.setVector(at, valuesAt(lane, addresses, row), row);
    });
  },
});

/** `to[rows[n]] = from[n]`. */
export const scatterValues = routine({
  name: 'scatter values',
  params: { from: 'i32', rows: 'i32', count: 'i32', to: 'i32' },
  variants: combinations(INT_LANES),
  write({ from, rows, count, to }, lane) {
    forEachUnrolled(count, 4, (at, steps) => {
      const places = steps.map((step) => arrayAt('i32', rows).get(at, step));
      for (const step of steps) arrayAt(lane, to).set(places[step], arrayAt(lane, from).get(at, step));
    });
  },
});

/** Writes the int32s from `first` on. */
export const countUp = routine({
  name: 'count up',
  params: { target: 'i32', first: 'i32', count: 'i32' },
  write: ({ target, first, count }) => forEach(count, (n) => arrayAt('i32', target).set(n, first.plus(n))),
});

/** `to[n] = from[n] + amount`, for int32s. */
export const addToEach = routine({
  name: 'addToEach',
  params: { from: 'i32', to: 'i32', count: 'i32', amount: 'i32' },
  write({ from, to, count, amount }) {
    forEach(count, (index) => arrayAt('i32', to).set(index, arrayAt('i32', from).get(index).plus(amount)));
  },
});
