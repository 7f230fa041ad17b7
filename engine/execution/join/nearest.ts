import type { Address } from '../../columns/arena.ts';
import { columnsOf, type Segment } from '../../columns/column.ts';
import { INT_LANES, LANE_BYTES, type Lane } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { forRange, loop } from '../../kernels/control.ts';
import { type ArenaArray, arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { choose, type Scalar, variable } from '../../kernels/scalar.ts';
import { times } from '../../kernels/wat.ts';
import type { JoinNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { TaskContext, Work } from '../../scheduling/task.ts';
import { concatSegments } from '../concat.ts';
import { gather } from '../gather.ts';
import type { RowIndex } from './build.ts';

type Operator = NonNullable<JoinNode['nearest']>['operator'];

/** How an as-of join searches. Both sides' values have one encoding, so their stored numbers compare as they do. */
export interface Nearest {
  readonly operator: Operator;
  readonly lane: Lane;
  /** The right side's values, in the order of the index's `rows`. */
  readonly sorted: Address;
}

/** Also gives the address of each left segment's values. They follow the keys, on both sides. */
export function* nearestOf(
  { keys, nearest }: JoinNode,
  [right, ...left]: readonly Segment[],
  { starts, rows }: RowIndex,
  execution: Execution,
  scope: Scope,
): Work<{ nearest?: Nearest; values: Address[] }> {
  if (!nearest || !starts || !rows) return { values: [] };
  const parts = [right, ...left].map((segment) => columnsOf(segment, keys.length, keys.length + 1));
  const all = yield* concatSegments([nearest.left.type], parts, execution, scope);
  const [sorted] = (yield* gather(all, rows.subarray(0, starts.at(-1)), execution, scope)).columns;
  const { data, encoding } = all.columns[0];
  let end = right.rows;
  const values = left.map((segment) => {
    end += segment.rows;
    return data + (end - segment.rows) * LANE_BYTES[encoding.lane];
  });
  return { nearest: { operator: nearest.operator, lane: encoding.lane, sorted: sorted.data }, values };
}

/** So many searches go on side by side, which overlaps their waits for memory. */
const SEARCHES = 4;
/** Rows often come in order, so a search first looks just before, at, and this far past where its key's last ended. */
const NEARBY = [-1, 0, 7];

interface Search {
  readonly value: Scalar;
  readonly from: Scalar;
  readonly to: Scalar;
  readonly hint: Scalar;
}

/** For each search, the first place whose value is greater, or at least as great if `orEqual`; or else `to`. */
function firstPlaces(sorted: ArenaArray, searches: readonly Search[], orEqual: boolean): Scalar[] {
  const ranges = searches.map((search) => ({ ...search, low: variable(search.from), high: variable(search.to) }));
  const narrow = ({ value, low, high }: (typeof ranges)[number], wanted: Scalar): void => {
    const place = wanted.max(low).min(high.minus(1));
    const found = sorted.get(place);
    const isReached = orEqual ? found.atLeast(value) : found.above(value);
    // In an empty range the place is the one before it, and neither end moves.
    high.set(choose(isReached, place.max(low), high));
    low.set(choose(isReached, low, place.plus(1)));
  };
  const areDone = (): Scalar =>
    ranges
      .map(({ low, high }) => high.minus(low))
      .reduce((a, b) => a.or(b))
      .isZero();
  loop(({ leave }) => {
    for (const offset of NEARBY) {
      for (const range of ranges) narrow(range, range.hint.plus(offset));
      if (offset === 0) leave(areDone());
    }
    loop(() => {
      leave(areDone());
      for (const range of ranges) narrow(range, range.low.plus(range.high).shiftRight(1));
    });
  });
  return ranges.map(({ low }) => low);
}

/** Replaces each key number by the nearest right row, the last among equals; or by -1. `hints` has a place a key. */
const matchNearest = routine({
  name: 'match nearest',
  params: { numbers: 'i32', values: 'i32', count: 'i32', starts: 'i32', rows: 'i32', sorted: 'i32', hints: 'i32' },
  variants: combinations([...INT_LANES, 'f32', 'f64'], ['>=', '>', '<=', '<']),
  write(params, lane, operator) {
    const [numbers, starts, hints] = [params.numbers, params.starts, params.hints].map((at) => arrayAt('i32', at));
    const sorted = arrayAt(lane, params.sorted);
    forRange(0, params.count, SEARCHES, (first) => {
      const searches = times(SEARCHES, (step) => {
        const row = first.plus(step).min(params.count.minus(1));
        const number = numbers.get(row);
        const [from, to, hint] = [starts.get(number), starts.get(number, 1), hints.get(number)];
        return { row, number, value: arrayAt(lane, params.values).get(row), from, to, hint };
      });
      const places = firstPlaces(sorted, searches, operator === '>' || operator === '<=');
      const isBackwards = operator.startsWith('>');
      const amongEquals = (): Search[] =>
        searches.map(({ to }, n) => ({ value: sorted.get(places[n]), from: places[n], to, hint: places[n].plus(1) }));
      const ends = isBackwards ? places : firstPlaces(sorted, amongEquals(), false);
      for (const [n, { row, number, from, to }] of searches.entries()) {
        const isFound = isBackwards ? places[n].above(from) : places[n].below(to);
        hints.set(number, places[n]);
        numbers.set(row, arrayAt('i32', params.rows).get(choose(isFound, ends[n].minus(1), 0)));
      }
    });
  },
});

/** One thread's search. It takes the key numbers of `count` rows, whose values are those from `first` on. */
export function nearestFinder(
  { operator, lane, sorted }: Nearest,
  index: RowIndex,
  { arena, scratch }: TaskContext,
): (numbers: Address, values: Address, first: number, count: number) => void {
  const [starts, rows] = [index.starts, index.rows] as Int32Array[];
  const hints = scratch.array(Int32Array, starts.length).fill(0).byteOffset;
  const arrays = { starts: starts.byteOffset, rows: rows.byteOffset, sorted, hints };
  return (numbers, values, first, count) =>
    matchNearest(arena, lane, operator)({ ...arrays, numbers, values: values + first * LANE_BYTES[lane], count });
}
