import { forRange, loop, when } from './control.ts';
import { countingSort } from './dealing.ts';
import { type ArenaArray, arrayAt } from './memory.ts';
import { routine } from './routine.ts';
import { choose, type Scalar, scalar, type Variable, variable } from './scalar.ts';
import { splat, vectorVariable } from './vector.ts';
import { times } from './wat.ts';

// Order statistics over floats, by quickselect.

/** Moves the floats for which `isLeft` holds to the front, without a branch, and gives where they end. */
function partition(floats: ArenaArray, from: Scalar, to: Scalar, isLeft: (float: Scalar) => Scalar): Scalar {
  const end = variable(from);
  forRange(from, to, 1, (at) => {
    const float = floats.get(at);
    floats.set(at, floats.get(end));
    floats.set(end, float);
    end.advance(isLeft(float));
  });
  return end;
}

/** The floats that sorting would put at `wanted` and after it. The second is infinite if there is none. */
function select(floats: ArenaArray, from: Scalar, to: Scalar, wanted: Scalar, seed: Variable): [Scalar, Scalar] {
  // The floats from `high` up to `beyond` are the next greater ones.
  const [low, high, beyond] = [from, to, to].map(variable);
  loop(({ leave }) => {
    const count = high.minus(low).to('i64');
    leave(count.atMost(1));
    // Random pivots leave no input that is slow every time.
    const [a, b, c] = [0, 1, 2].map(() => {
      seed.set(seed.times(1_664_525).plus(1_013_904_223));
      return floats.get(low.plus(seed.to('i64', 'unsigned').times(count).shiftRight(32).to('i32')));
    });
    const pivot = a.min(b).max(a.max(b).min(c));
    const end = variable(partition(floats, low, high, (float) => float.below(pivot)));
    // With nothing below the pivot, its equals are set apart, so that every turn leaves fewer.
    when(end.equals(low), () => {
      end.set(partition(floats, low, high, (float) => float.atMost(pivot)));
      leave(wanted.below(end));
    });
    when(
      wanted.below(end),
      () => {
        beyond.set(high);
        high.set(end);
      },
      () => low.set(end),
    );
  });
  const next = variable(scalar('f64', Infinity));
  const after = wanted.plus(1);
  forRange(after, choose(after.below(high), high, beyond), 1, (at) => next.set(next.min(floats.get(at))));
  return [floats.get(wanted), next];
}

/** The value at a place that may lie between those of two floats. */
function valueAt(floats: ArenaArray, from: Scalar, to: Scalar, place: Scalar, seed: Variable): Scalar {
  const whole = place.apply('floor');
  const [below, above] = select(floats, from, to, from.plus(whole.to('i32')), seed);
  const [fraction, gap] = [place.minus(whole), above.minus(below)];
  const weighted = below.times(scalar('f64', 1).minus(fraction)).plus(above.times(fraction));
  const between = choose(gap.below(Infinity), below.plus(gap.times(fraction)), weighted);
  return choose(fraction.equals(0), below, between);
}

/**
 * Copies each row's float to `grouped`, with those of a slot together. `ends` has an int32 for each slot, which starts
 * as 0, and is left as where the slot's floats end.
 */
export const groupFloats = routine({
  name: 'group floats',
  params: { slots: 'i32', floats: 'i32', rows: 'i32', ends: 'i32', count: 'i32', grouped: 'i32' },
  write({ slots, floats, rows, ends, count, grouped }) {
    countingSort(
      rows,
      (row) => arrayAt('i32', slots).get(row),
      { ends, count },
      (row, place) => arrayAt('i64', grouped).set(place, arrayAt('i64', floats).get(row)),
    );
  },
});

/**
 * Writes the value at the fraction `p` of each slot's floats, which it reorders, to a cell; and to the next whether
 * there is one. `cells` are those of slot 0, whose floats it leaves.
 */
export const selectQuantiles = routine({
  name: 'select quantiles',
  params: { grouped: 'i32', ends: 'i32', count: 'i32', p: 'f64', cells: 'i32', stride: 'i32', seed: 'i32' },
  write({ grouped, ends, count, p, cells, stride, seed }) {
    forRange(1, count, 1, (slot, { next }) => {
      const [from, to] = [slot.minus(1), slot].map((index) => arrayAt('i32', ends).get(index));
      next(to.equals(from));
      const value = valueAt(arrayAt('f64', grouped), from, to, to.minus(from).minus(1).to('f64').times(p), seed);
      const address = cells.plus(slot.times(stride));
      arrayAt('f64', address).set(0, value);
      arrayAt('i64', address).set(1, value.equals(value).to('i64'));
    });
  },
});

/** The value at a place among so many floats, which it reorders. */
export const selectValue = routine({
  name: 'select value',
  params: { floats: 'i32', count: 'i32', place: 'f64', seed: 'i32' },
  result: 'f64',
  write: ({ floats, count, place, seed }) => valueAt(arrayAt('f64', floats), scalar('i32', 0), count, place, seed),
});

/**
 * Copies the floats from `low` to `high` to `kept`, and up to three more. It writes three int32s to `counts`: of those
 * that it kept, those below, and all but the NaNs. It takes up to three floats past the last, which must be NaN.
 */
export const keepBetween = routine({
  name: 'keep floats between',
  params: { floats: 'i32', rows: 'i32', low: 'f64', high: 'f64', kept: 'i32', counts: 'i32' },
  write({ floats, rows, low, high, kept, counts }) {
    const count = variable(0);
    const [below, present] = times(2, () => vectorVariable(splat('i64', 0)));
    forRange(0, rows, 4, (row, { next }) => {
      const twos = [0, 2].map((ahead) => arrayAt('f64', floats).getVector(row, ahead));
      const between = twos.map((two) => {
        below.set(below.apply('sub', two.apply('lt', low)));
        present.set(present.apply('sub', two.apply('eq', two)));
        return two.apply('ge', low).bitwise('and', two.apply('le', high)).as('i64');
      });
      next(between[0].bitwise('or', between[1]).anyTrue().isZero());
      for (let n = 0; n < 4; n++) {
        arrayAt('f64', kept).set(count, twos[n >> 1].at(n % 2));
        count.set(count.minus(between[n >> 1].at(n % 2).to('i32')));
      }
    });
    const totals = [below, present].map((vector) => vector.reduce((a, b) => a.plus(b)));
    for (const [n, total] of [count, ...totals].entries()) arrayAt('i32', counts).set(n, total);
  },
});
