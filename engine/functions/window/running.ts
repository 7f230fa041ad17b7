import type { Address } from '../../columns/arena.ts';
import { allocateNumbers, type Numbers, type OrderedRows, startsGroup, Tie } from '../../columns/ordered-rows.ts';
import { forEach } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { choose, scalar, variable } from '../../kernels/scalar.ts';
import type { Edges } from './edges.ts';

// The loops of the window functions that take one look at each row. Those that pick give an int32 place, or -1.

const RANKINGS = ['rowNumber', 'rank', 'denseRank'] as const;
export type Ranking = (typeof RANKINGS)[number];

const rankPlaces = routine({
  name: 'rankPlaces',
  params: { ties: 'i32', rows: 'i32', data: 'i32', present: 'i32' },
  variants: combinations(RANKINGS),
  write({ ties, rows, data, present }, ranking) {
    const [position, rank] = [variable(0), variable(0)];
    forEach(rows, (place) => {
      const isPeer = arrayAt('u8', ties).get(place).equals(Tie.allKeys);
      position.set(choose(startsGroup(ties, place), 1, position.plus(ranking === 'denseRank' ? isPeer.xor(1) : 1)));
      rank.set(ranking === 'rank' ? choose(isPeer, rank, position) : position);
      arrayAt('i64', data).set(place, rank.to('i64'));
      arrayAt('u8', present).set(place, 1);
    });
  },
});

export function ranksOf(ordered: OrderedRows, ranking: Ranking): Numbers {
  const ranks = allocateNumbers(ordered, 'i64');
  rankPlaces(ordered.scope.arena, ranking)({ ...ordered, ...ranks });
  return ranks;
}

const averageInPlace = routine({
  name: 'averageInPlace',
  params: { ties: 'i32', rows: 'i32', data: 'i32', present: 'i32', alpha: 'f64' },
  write({ ties, rows, data, present, alpha }) {
    const [average, kept] = [variable(scalar('f64', NaN)), scalar('f64', 1).minus(alpha)];
    forEach(rows, (place) => {
      const [before, value] = [choose(startsGroup(ties, place), NaN, average), arrayAt('f64', data).get(place)];
      const moved = choose(before.equals(before), alpha.times(value).plus(kept.times(before)), value);
      average.set(choose(arrayAt('u8', present).get(place), moved, before));
      arrayAt('f64', data).set(place, average);
      arrayAt('u8', present).set(place, average.equals(average));
    });
  },
});

/** Turns floats into their exponential moving average. */
export function movingAverages(ordered: OrderedRows, floats: Numbers, alpha: number): Numbers {
  averageInPlace(ordered.scope.arena)({ ...ordered, ...floats, alpha });
  return floats;
}

const pickPresent = routine({
  name: 'pickPresent',
  params: { ties: 'i32', rows: 'i32', present: 'i32', picked: 'i32' },
  write({ ties, rows, present, picked }) {
    const last = variable(-1);
    forEach(rows, (place) => {
      last.set(choose(arrayAt('u8', present).get(place), place, choose(startsGroup(ties, place), -1, last)));
      arrayAt('i32', picked).set(place, last);
    });
  },
});

/** Picks the last place so far that has a number. */
export function lastPresent(ordered: OrderedRows, { present }: Numbers): Address {
  const picked = ordered.scope.array(Int32Array, ordered.rows).byteOffset;
  pickPresent(ordered.scope.arena)({ ...ordered, present, picked });
  return picked;
}

/** It writes over `starts`. */
const pickWithin = routine({
  name: 'pickWithin',
  params: { starts: 'i32', ends: 'i32', rows: 'i32', steps: 'i32', data: 'i32', present: 'i32' },
  variants: combinations(['fromStart', 'fromEnd', 'byRow']),
  write({ starts, ends, rows, steps, data, present }, counting) {
    forEach(rows, (place) => {
      const [start, end] = [starts, ends].map((edges) => arrayAt('i32', edges).get(place));
      const offset =
        counting === 'byRow'
          ? choose(arrayAt('u8', present).get(place), arrayAt('i64', data).get(place), -1)
          : (counting === 'fromStart' ? steps : end.minus(start).plus(steps)).to('i64');
      const isWithin = offset.below(end.minus(start).to('i64'), 'unsigned');
      arrayAt('i32', starts).set(place, choose(isWithin, start.plus(offset.to('i32')), -1));
    });
  },
});

/** Picks row `n` of each window. The first is 1, and the last is -1. */
export function nthWithin({ scope, rows }: OrderedRows, edges: Edges, n: number): Address {
  const steps = Math.max(-rows - 1, Math.min(rows, n > 0 ? n - 1 : n));
  pickWithin(scope.arena, n > 0 ? 'fromStart' : 'fromEnd')({ ...edges, rows, steps, data: 0, present: 0 });
  return edges.starts;
}

/** Picks from each window the row that is so many places from its start. */
export function placesWithin({ scope, rows }: OrderedRows, edges: Edges, places: Numbers): Address {
  pickWithin(scope.arena, 'byRow')({ ...edges, ...places, rows, steps: 0 });
  return edges.starts;
}
