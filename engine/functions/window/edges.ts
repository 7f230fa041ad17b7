import type { Address } from '../../columns/arena.ts';
import { type Numbers, type OrderedRows, startsGroup, WIDE_LANES } from '../../columns/ordered-rows.ts';
import { forEach, loop, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { choose, type Scalar, type Variable, variable } from '../../kernels/scalar.ts';

/** For each place, as int32s, where its window starts and where it ends. Neither ever moves back. */
export interface Edges {
  readonly starts: Address;
  readonly ends: Address;
}

const edgesAtSteps = routine({
  name: 'edgesAtSteps',
  params: { ties: 'i32', rows: 'i32', low: 'i32', high: 'i32', starts: 'i32', ends: 'i32' },
  write({ ties, rows, low, high, starts, ends }) {
    const [first, end] = [variable(0), variable(rows)];
    forEach(rows, (fromEnd) => {
      const place = rows.minus(1).minus(fromEnd);
      arrayAt('i32', ends).set(place, end);
      end.set(choose(startsGroup(ties, place), place, end));
    });
    forEach(rows, (place) => {
      first.set(choose(startsGroup(ties, place), place, first));
      const last = place.plus(high).plus(1).max(first).min(arrayAt('i32', ends).get(place));
      arrayAt('i32', starts).set(place, place.plus(low).max(first).min(last));
      arrayAt('i32', ends).set(place, last);
    });
  },
});

/** Steps that reach no further than they need to, so that they fit an int32. */
export function withinRows({ rows }: OrderedRows, steps: number): number {
  return Math.max(-rows, Math.min(rows, steps));
}

/** The rows of a row's group that are from `low` to `high` places after it. */
export function edgesByRows(ordered: OrderedRows, low = -Infinity, high = Infinity): Edges {
  const { scope, rows, ties } = ordered;
  const [starts, ends] = [0, 1].map(() => scope.array(Int32Array, rows).byteOffset);
  edgesAtSteps(scope.arena)({
    ties,
    rows,
    low: withinRows(ordered, low),
    high: withinRows(ordered, high),
    starts,
    ends,
  });
  return { starts, ends };
}

/** An edge lies at a row's number in `origins` plus the distance, whose bits are those of the keys' lane. */
export interface Reach {
  readonly origins: Address;
  readonly distance: bigint;
}

const edgesAtKeys = routine({
  name: 'edgesAtKeys',
  params: {
    data: 'i32',
    present: 'i32',
    rows: 'i32',
    lowOrigins: 'i32',
    low: 'i64',
    highOrigins: 'i32',
    high: 'i64',
    skipsAbsent: 'i32',
    starts: 'i32',
    ends: 'i32',
  },
  variants: combinations(WIDE_LANES),
  write({ data, present, rows, lowOrigins, low, highOrigins, high, skipsAbsent, starts, ends }, lane) {
    const [start, end] = [variable(0), variable(0)];
    forEach(rows, (place) => {
      const [groupStart, groupEnd] = [starts, ends].map((edges) => arrayAt('i32', edges).get(place));
      const hasKey = arrayAt('u8', present).get(place);
      const advance = (edge: Variable, origins: Scalar, distance: Scalar): void => {
        const limit = arrayAt(lane, origins)
          .get(place)
          .plus(lane === 'f64' ? distance.reinterpret() : distance);
        loop(({ leave }) => {
          leave(edge.atLeast(groupEnd));
          const key = arrayAt(lane, data).get(edge);
          const isShort = edge === start ? key.below(limit) : key.above(limit).isZero();
          const amongAlike = choose(hasKey, isShort, edge === start ? skipsAbsent : 1);
          leave(choose(arrayAt('u8', present).get(edge).equals(hasKey), amongAlike, edge.below(place)).isZero());
          edge.advance();
        });
      };
      start.set(start.max(groupStart));
      end.set(choose(highOrigins, end.max(groupStart), groupEnd));
      when(lowOrigins, () => advance(start, lowOrigins, low));
      when(highOrigins, () => advance(end, highOrigins, high));
      arrayAt('i32', starts).set(place, start.min(end));
      arrayAt('i32', ends).set(place, end);
    });
  },
});

/**
 * The rows of a row's group whose keys, which rise, are within its reaches. Rows without a key lie beyond any reach of
 * the rest. They have each other as their window, unless it `skipsAbsent`.
 */
export function edgesByKeys(
  ordered: OrderedRows,
  keys: Numbers,
  [low, high]: readonly (Reach | undefined)[],
  skipsAbsent = false,
): Edges {
  const edges = edgesByRows(ordered);
  edgesAtKeys(
    ordered.scope.arena,
    keys.lane,
  )({
    ...keys,
    ...edges,
    rows: ordered.rows,
    lowOrigins: low?.origins ?? 0,
    low: low?.distance ?? 0n,
    highOrigins: high?.origins ?? 0,
    high: high?.distance ?? 0n,
    skipsAbsent: Number(skipsAbsent),
  });
  return edges;
}
