import { INT64_MAX, INT64_MIN } from '../../columns/lane.ts';
import { allocateNumbers, type Numbers, type OrderedRows, WIDE_LANES } from '../../columns/ordered-rows.ts';
import { forEach, loopWhile, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { blend, choose, type Scalar, scalar, variable } from '../../kernels/scalar.ts';
import type { Edges } from './edges.ts';

const FOLDS = ['sum', 'avg', 'min', 'max'] as const;
export type Fold = (typeof FOLDS)[number];

/** What changes no result. */
const NEUTRAL = {
  i64: { sum: 0, avg: 0, min: INT64_MAX, max: INT64_MIN },
  f64: { sum: 0, avg: 0, min: Infinity, max: -Infinity },
} as const;

/**
 * Nothing is ever taken out of a result, which would leave the rounding of values that have left. The older part of a
 * window, before `middle`, is kept as the folds of its suffixes instead, in place of its numbers.
 */
const slideWindows = routine({
  name: 'slideWindows',
  params: { data: 'i32', present: 'i32', rows: 'i32', starts: 'i32', ends: 'i32', results: 'i32', filled: 'i32' },
  variants: combinations(WIDE_LANES, FOLDS).filter(([lane, fold]) => lane === 'f64' || fold !== 'avg'),
  write({ data, present, rows, starts, ends, results, filled }, lane, fold) {
    const [numbers, flags, neutral] = [arrayAt(lane, data), arrayAt('u8', present), scalar(lane, NEUTRAL[lane][fold])];
    const combine = (a: Scalar, b: Scalar): Scalar => {
      if (fold === 'sum' || fold === 'avg') return a.plus(b);
      return lane === 'f64' ? a[fold](b) : blend(fold === 'min' ? a.below(b) : a.above(b), a, b);
    };
    const numberAt = (place: Scalar): Scalar => {
      const bits = blend(
        flags.get(place),
        arrayAt('i64', data).get(place),
        lane === 'f64' ? neutral.reinterpret() : neutral,
      );
      return lane === 'f64' ? bits.reinterpret() : bits;
    };
    const [start, middle, end, count] = [0, 0, 0, 0].map(variable);
    const newer = variable(neutral);
    forEach(rows, (place) => {
      const [from, to] = [starts, ends].map((edges) => arrayAt('i32', edges).get(place));
      when(from.atLeast(end), () => {
        for (const edge of [start, middle, end]) edge.set(from);
        count.set(0);
        newer.set(neutral);
      });
      loopWhile(
        () => end.below(to),
        () => {
          newer.set(combine(newer, numberAt(end)));
          count.advance(flags.get(end));
          end.advance();
        },
      );
      loopWhile(
        () => start.below(from),
        () => {
          count.set(count.minus(flags.get(start)));
          start.advance();
        },
      );
      when(start.above(middle), () => {
        const suffix = variable(neutral);
        forEach(end.minus(start), (fromEnd) => {
          const first = end.minus(1).minus(fromEnd);
          suffix.set(combine(suffix, numberAt(first)));
          numbers.set(first, suffix);
        });
        middle.set(end);
        newer.set(neutral);
      });
      const folded = combine(choose(start.below(middle), numbers.get(start), neutral), newer);
      const result = fold === 'avg' ? folded.over(count.to(lane)) : folded;
      arrayAt(lane, results).set(place, result);
      arrayAt('u8', filled).set(place, count.above(0).and(result.equals(result)));
    });
  },
});

/** Folds the numbers present in each window, and uses them up. Integers wrap. */
export function foldWindows(ordered: OrderedRows, numbers: Numbers, edges: Edges, fold: Fold): Numbers {
  const results = allocateNumbers(ordered, numbers.lane);
  const params = { ...numbers, ...edges, rows: ordered.rows, results: results.data, filled: results.present };
  slideWindows(ordered.scope.arena, numbers.lane, fold)(params);
  return results;
}

const sumMagnitudes = routine({
  name: 'sumMagnitudes',
  params: { data: 'i32', present: 'i32', rows: 'i32' },
  result: 'f64',
  write({ data, present, rows }) {
    const total = variable(scalar('f64', 0));
    forEach(rows, (place) => {
      const whole = arrayAt('i64', data).get(place).times(arrayAt('u8', present).get(place).to('i64'));
      total.advance(whole.to('f64').apply('abs'));
    });
    return total;
  },
});

/** Whether every sum of some of these integers fits an int64, with room for the rounding of this test. */
export function addsExactly({ scope, rows }: OrderedRows, wholes: Numbers): boolean {
  return sumMagnitudes(scope.arena)({ ...wholes, rows }) < 2 ** 62;
}

/** The sums of the values present in each window, however large. */
export function sumWideWindows(
  { scope: { arena }, rows }: OrderedRows,
  values: readonly (bigint | null)[],
  edges: Edges,
): (bigint | null)[] {
  const [starts, ends] = [edges.starts, edges.ends].map((address) => arena.view(Int32Array, address, rows));
  const [totals, counts] = [[0n], [0]];
  for (const [place, value] of values.entries()) {
    totals.push(totals[place] + (value ?? 0n));
    counts.push(counts[place] + (value === null ? 0 : 1));
  }
  return values.map((_, place) => {
    const [start, end] = [starts[place], ends[place]];
    return counts[end] > counts[start] ? totals[end] - totals[start] : null;
  });
}
