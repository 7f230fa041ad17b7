import { forEach, forRange, loop, when } from './control.ts';
import { type ArenaArray, arrayAt } from './memory.ts';
import { combinations, routine } from './routine.ts';
import { choose, type Scalar, scalar, type Variable, variable } from './scalar.ts';

// Order statistics over floats, by quickselect. NaN stands for null.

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
    const isLeft = wanted.below(end);
    beyond.set(choose(isLeft, high, beyond));
    high.set(choose(isLeft, end, high));
    low.set(choose(isLeft, low, end));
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
 * Writes the value at the fraction `p` of each group's floats, which it reorders. `starts` has int32s: where each group
 * starts, and where the last ends. The floats begin with the first group's.
 */
export const selectQuantiles = routine({
  name: 'select quantiles',
  params: { floats: 'i32', starts: 'i32', groups: 'i32', p: 'f64', results: 'i32', seed: 'i32' },
  variants: combinations([false, true]),
  write({ floats: address, starts: listed, groups, p, results, seed }, hasNulls) {
    const [floats, starts] = [arrayAt('f64', address), arrayAt('i32', listed)];
    const first = starts.get();
    forEach(groups, (group, { next }) => {
      const [from, end] = [0, 1].map((ahead) => starts.get(group, ahead).minus(first));
      const to = hasNulls ? partition(floats, from, end, (float) => float.equals(float)) : end;
      arrayAt('f64', results).set(group, NaN);
      next(to.equals(from));
      arrayAt('f64', results).set(group, valueAt(floats, from, to, to.minus(from).minus(1).to('f64').times(p), seed));
    });
  },
});
