import type { Address } from '../../columns/arena.ts';
import { columnsOf, type Segment } from '../../columns/column.ts';
import { LANE_BYTES, LANES, type Lane } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { forEach, forRange, loopWhile, when } from '../../kernels/control.ts';
import { type ArenaArray, arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { type Scalar, type Variable, variable } from '../../kernels/scalar.ts';
import type { JoinNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { itemTask, performEach, type TaskContext, type Work } from '../../scheduling/task.ts';
import { concatSegments } from '../concat.ts';
import { gather } from '../gathering/gather.ts';
import type { RowIndex } from './build.ts';

type Operator = NonNullable<JoinNode['nearest']>['operator'];

/** How an as-of join searches. Both sides' values have one encoding, so their stored numbers compare as they do. */
export interface Nearest {
  readonly operator: Operator;
  readonly lane: Lane;
  /** The right side's values, in the order of the index's `rows`. */
  readonly sorted: Address;
  readonly starts: Int32Array;
  /** Each key's range of values is cut into as many equal buckets as it has rows, so most searches end at once. */
  readonly scales: Address;
  readonly buckets: Address;
}

/** Roughly the nanoseconds that a right row takes. */
const BUCKET_COST = 3;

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
  const [sorted] = (yield* gather(all, rows.subarray(0, starts.at(-1)), scope)).columns;
  const { data, encoding } = all.columns[0];
  let end = right.rows;
  const values = left.map((segment) => {
    end += segment.rows;
    return data + (end - segment.rows) * LANE_BYTES[encoding.lane];
  });
  const scales = scope.array(Float64Array, starts.length).byteOffset;
  const buckets = scope.array(Int32Array, rows.length + 2).fill(1, 0, 3).byteOffset;
  const search = { operator: nearest.operator, lane: encoding.lane, sorted: sorted.data, starts, scales, buckets };
  yield* performEach(BUCKET_VALUES, [search], { cost: rows.length * BUCKET_COST, scope });
  return { nearest: search, values };
}

/** A value's bucket among its key's `count`. It never falls as the value grows, whatever is rounded or infinite. */
function bucketOf(value: Scalar, least: Scalar, scale: Scalar, count: Scalar): Scalar {
  const position = value.to('f64').minus(least.to('f64')).times(scale);
  return position.min(count.minus(1).to('f64')).to('i32', 'unsigned');
}

const INDEX_PARAMS = { starts: 'i32', sorted: 'i32', scales: 'i32', buckets: 'i32' } as const;
/** Gives each key its scale, and each of its buckets the first place that is in it or a later one. */
const fillBuckets = routine({
  name: 'fill buckets',
  params: { ...INDEX_PARAMS, keys: 'i32' },
  variants: combinations(LANES),
  write(params, lane) {
    const [starts, buckets, sorted] = [
      arrayAt('i32', params.starts),
      arrayAt('i32', params.buckets),
      arrayAt(lane, params.sorted),
    ];
    forEach(params.keys, (key) => {
      const [from, to] = [starts.get(key), starts.get(key, 1)];
      const [least, count, bucket] = [sorted.get(from), to.minus(from), variable(from)];
      const scale = count.to('f64').over(sorted.get(to.minus(1)).to('f64').minus(least.to('f64')));
      arrayAt('f64', params.scales).set(key, scale);
      const fillUpTo = (last: Scalar, place: Scalar): void =>
        loopWhile(
          () => bucket.atMost(last),
          () => {
            buckets.set(bucket, place);
            bucket.advance();
          },
        );
      forRange(from, to, 1, (place) => fillUpTo(from.plus(bucketOf(sorted.get(place), least, scale, count)), place));
      fillUpTo(to, to);
    });
  },
});

export const BUCKET_VALUES = itemTask<Nearest, void>(
  'bucketValues',
  ({ lane, starts, sorted, scales, buckets }, { arena }) =>
    fillBuckets(arena, lane)({ starts: starts.byteOffset, sorted, scales, buckets, keys: starts.length - 1 }),
);

/**
 * Halves a range that may be empty, towards the first place whose value is greater, or at least as great if `orEqual`.
 */
function halve(sorted: ArenaArray, value: Scalar, low: Variable, high: Variable, orEqual: boolean): void {
  const middle = low.plus(high).shiftRight(1);
  const isBefore = (orEqual ? sorted.get(middle).below(value) : sorted.get(middle).atMost(value)).and(low.below(high));
  low.advance(middle.plus(1).minus(low).times(isBefore));
  high.set(middle.plus(high.minus(middle).times(isBefore)));
}

/**
 * Replaces each key number by the place of the nearest right row, the last among equals; or by 0. The first loop has no
 * branch, so its waits for memory overlap. `ranges` has room for two int32s a row.
 */
const findNearest = routine({
  name: 'find nearest',
  params: { ...INDEX_PARAMS, numbers: 'i32', values: 'i32', count: 'i32', ranges: 'i32' },
  variants: combinations(LANES, ['>=', '>', '<=', '<']),
  write(params, lane, operator) {
    const [numbers, starts, buckets] = [params.numbers, params.starts, params.buckets].map((at) => arrayAt('i32', at));
    const [sorted, values] = [params.sorted, params.values].map((at) => arrayAt(lane, at));
    const rangeOf = (row: Scalar): ArenaArray => arrayAt('i32', arrayAt('i64', params.ranges).addressOf(row));
    const orEqual = operator === '>' || operator === '<=';
    forEach(params.count, (row) => {
      const [key, value] = [numbers.get(row), values.get(row)];
      const [from, to] = [starts.get(key), starts.get(key, 1)];
      const bucket = from.plus(
        bucketOf(value, sorted.get(from), arrayAt('f64', params.scales).get(key), to.minus(from)),
      );
      const [low, high] = [variable(buckets.get(bucket)), variable(buckets.get(bucket, 1))];
      halve(sorted, value, low, high, orEqual);
      rangeOf(row).set(0, low);
      rangeOf(row).set(1, high);
    });
    forEach(params.count, (row, { next }) => {
      const key = numbers.get(row);
      next(key.isZero());
      const [low, high] = [variable(rangeOf(row).get(0)), variable(rangeOf(row).get(1))];
      const search = (value: Scalar, stopsAtEqual: boolean): void =>
        loopWhile(
          () => low.below(high),
          () => halve(sorted, value, low, high, stopsAtEqual),
        );
      search(values.get(row), orEqual);
      if (operator.startsWith('>')) return numbers.set(row, low.minus(1).times(low.above(starts.get(key))));
      const [nearest, to] = [sorted.get(low), starts.get(key, 1)];
      const isFound = low.below(to);
      low.advance();
      when(sorted.get(low).equals(nearest), () => {
        high.set(to);
        search(nearest, false);
      });
      numbers.set(row, low.minus(1).times(isFound));
    });
  },
});

/** What the first loop fetches for so many rows is still in the cache for the second. */
const BATCH_ROWS = 512;

/** One thread's search. It takes the key numbers of `count` rows, whose values are those from `first` on. */
export function nearestFinder(
  { operator, lane, starts: { byteOffset: starts }, sorted, scales, buckets }: Nearest,
  { arena, scratch }: TaskContext,
): (numbers: Address, values: Address, first: number, count: number) => void {
  const find = findNearest(arena, lane, operator);
  const ranges = scratch.array(Int32Array, 2 * BATCH_ROWS).byteOffset;
  return (allNumbers, allValues, first, rows) => {
    for (let done = 0; done < rows; done += BATCH_ROWS) {
      const numbers = allNumbers + done * Int32Array.BYTES_PER_ELEMENT;
      const [values, count] = [allValues + (first + done) * LANE_BYTES[lane], Math.min(BATCH_ROWS, rows - done)];
      find({ starts, sorted, scales, buckets, numbers, values, count, ranges });
    }
  };
}
