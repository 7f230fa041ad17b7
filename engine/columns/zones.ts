import { forRange } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { combinations, routine } from '../kernels/routine.ts';
import { choose, type Scalar, scalar } from '../kernels/scalar.ts';
import { splat, type Vector, vectorVariable } from '../kernels/vector.ts';
import { times } from '../kernels/wat.ts';
import type { Address } from './arena.ts';
import { ZONE_LENGTH } from './column.ts';
import { INT64_MAX, INT64_MIN } from './lane.ts';
import { loadStep, type NumberBlocks, presenceMasks, SOURCE_LANES, STEP_ROWS } from './number-blocks.ts';
import type { Scope } from './scope.ts';

export interface Survey {
  readonly zones: Address;
  /** Of the numbers present, rounded to floats. With none, `low` is above `high`. */
  readonly low: number;
  readonly high: number;
  readonly nulls: number;
  readonly hasNaN: boolean;
}

/** Writes the zone of each block. */
export function surveyZones(scope: Scope, blocks: NumberBlocks): Survey {
  const zones = scope.array(Float64Array, blocks.count * ZONE_LENGTH);
  const run = surveyBlock(scope.arena, blocks.lane);
  let [low, high, missing, nulls] = [Infinity, -Infinity, 0, 0];
  for (let index = 0, zone = 0; index < blocks.count; index++, zone += ZONE_LENGTH) {
    nulls += run({ zone: zones.byteOffset + zone * zones.BYTES_PER_ELEMENT, ...blocks.at(index) });
    low = Math.min(low, zones[zone]);
    high = Math.max(high, zones[zone + 1]);
    missing += zones[zone + 2];
  }
  return { zones: zones.byteOffset, low, high, nulls, hasNaN: missing > nulls };
}

const EXTREMES = { i32: [-(2 ** 31), 2 ** 31 - 1], i64: [INT64_MIN, INT64_MAX], f64: [-Infinity, Infinity] };
/** Bounds are kept several times over, so that a vector need not wait for the one before it. */
const CHAINS = 4;

/** Gives the count of nulls. */
const surveyBlock = routine({
  name: 'surveyBlock',
  params: { numbers: 'i32', validity: 'i32', count: 'i32', zone: 'i32' },
  result: 'i32',
  variants: combinations(SOURCE_LANES),
  write({ numbers, validity, count, zone }, lane) {
    const [less, countLane] = lane === 'f64' ? (['lt', 'i64'] as const) : (['lt_s', lane] as const);
    const [highs, lows] = EXTREMES[lane].map((start) => times(CHAINS, () => vectorVariable(splat(lane, start))));
    // A mask is -1, so these count down.
    const [present, ordered] = times(2, () => vectorVariable(splat(countLane, 0)));
    const masksAt = presenceMasks(lane, validity, count);
    const sum = (masks: Vector[]): Vector => masks.reduce((a, b) => a.apply('add', b));

    const take = (row: Scalar, masks?: Vector[]): void => {
      const vectors = loadStep(lane, numbers, row);
      const within = (mask: Vector, index: number): Vector => (masks ? mask.bitwise('and', masks[index]) : mask);
      for (const [index, vector] of vectors.entries()) {
        const [low, high] = [lows[index % CHAINS], highs[index % CHAINS]];
        const isDirect = !masks && lane === 'i32';
        low.set(isDirect ? low.apply('min_s', vector) : vector.where(within(vector.apply(less, low), index), low));
        high.set(isDirect ? high.apply('max_s', vector) : vector.where(within(high.apply(less, vector), index), high));
      }
      if (masks) present.set(sum([...masks, present]));
      if (lane !== 'f64') return;
      ordered.set(sum([...vectors.map((vector, n) => within(vector.apply('eq', vector), n).as('i64')), ordered]));
    };
    const unmasked = choose(validity, 0, count.and(-STEP_ROWS));
    forRange(0, unmasked, STEP_ROWS, (row) => take(row));
    forRange(unmasked, count, STEP_ROWS, (row) => take(row, masksAt(row)));

    const restOf = (counted: Vector): Scalar => count.plus(counted.reduce((a, b) => a.plus(b)).to('i32'));
    const nulls = restOf(present).minus(unmasked);
    const missing = lane === 'f64' ? restOf(ordered) : nulls;
    const bound = (chains: Vector[], pick: 'min' | 'max', ifNone: number): Scalar => {
      const found = chains.map((chain) => chain.reduce((a, b) => a[pick](b))).reduce((a, b) => a[pick](b));
      return choose(missing.equals(count), scalar('f64', ifNone), found.to('f64'));
    };
    const parts = [bound(lows, 'min', Infinity), bound(highs, 'max', -Infinity), missing.to('f64')];
    for (const [index, part] of parts.entries()) arrayAt('f64', zone).set(index, part);
    return nulls;
  },
});
