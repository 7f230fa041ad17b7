import { INT_LANES, type Lane } from '../columns/lane.ts';
import { forEach, forRange } from './control.ts';
import { arrayAt } from './memory.ts';
import { combinations, routine } from './routine.ts';
import { choose, type Scalar, scalar, variable } from './scalar.ts';
import { FOLDS } from './sink.ts';
import { VECTOR_BYTES } from './wat.ts';

// Routines over slots: runs of 8-byte cells, `stride` bytes apart, with one slot for each group.

export type CellLane = 'i64' | 'f64';
export const CELL_LANES: readonly CellLane[] = ['i64', 'f64'];

/** Fills memory up to `end`, and a vector past it at most, with the `period` bytes at `start`. */
export const repeatBytes = routine({
  name: 'repeat bytes',
  params: { start: 'i32', period: 'i32', end: 'i32' },
  write({ start, period, end }) {
    forRange(start.plus(period), end, VECTOR_BYTES, (at) =>
      arrayAt('i8', at).setVector(0, arrayAt('i8', at.minus(period)).getVector()),
    );
  },
});

/** Folds one cell of each slot at `from` into the same cell at `into`. */
export const mergeCells = routine({
  name: 'merge cells',
  params: { into: 'i32', from: 'i32', stride: 'i32', slots: 'i32' },
  variants: combinations(FOLDS, CELL_LANES),
  write({ into, from, stride, slots }, fold, lane) {
    forRange(0, slots.times(stride), stride, (offset) => {
      const cell = arrayAt(lane, into.plus(offset));
      const [own, other] = [cell.get(), arrayAt(lane, from.plus(offset)).get()];
      cell.set(0, fold === 'sum' ? own.plus(other) : own[fold](other));
    });
  },
});

/** Writes the int32s from `first` up to `end`. */
export const listAll = routine({
  name: 'list all slots',
  params: { first: 'i32', end: 'i32', list: 'i32' },
  write({ first, end, list }) {
    forEach(end.minus(first), (row) => arrayAt('i32', list).set(row, first.plus(row)));
  },
});

/** Lists the slots from `first` up to `end` whose cell is not `empty`, and counts them. `cells` is that of slot 0. */
export const listOccupied = routine({
  name: 'list occupied slots',
  params: { cells: 'i32', stride: 'i32', first: 'i32', end: 'i32', empty: 'i64', list: 'i32' },
  result: 'i32',
  write({ cells, stride, first, end, empty, list }) {
    const count = variable(0);
    forRange(first, end, 1, (slot) => {
      arrayAt('i32', list).set(count, slot);
      count.advance(cellOf('i64', cells, stride, slot).differs(empty));
    });
    return count;
  },
});

/** Writes, for each of a list of groups, its number plus one as often as it has rows between `from` and `to`. */
export const labelRuns = routine({
  name: 'label runs',
  params: { starts: 'i32', group: 'i32', from: 'i32', to: 'i32', labels: 'i32' },
  result: 'i32',
  write({ starts, group, from, to, labels }) {
    forRange(from, to, 1, (place) => {
      group.advance(place.atLeast(arrayAt('i32', starts).get(group, 1)));
      arrayAt('i32', labels).set(place.minus(from), group.plus(1));
    });
    return group;
  },
});

function cellOf(lane: CellLane, cells: Scalar, stride: Scalar, slot: Scalar): Scalar {
  return arrayAt(lane, cells.plus(slot.times(stride))).get();
}

/** Where a column is written. `survey` has three cells: the least number, the greatest, and a count of nulls. */
const COLUMN = { list: 'i32', rows: 'i32', data: 'i32', validity: 'i32', survey: 'i32', divisor: 'f64' } as const;
type ColumnParams = Readonly<Record<keyof typeof COLUMN, Scalar>>;

/** Writes a number for each listed slot, and 0 for a null. Integers that go to a float lane are divided. */
function writeColumn(
  { list, rows, data, validity, survey, divisor }: ColumnParams,
  lane: Lane,
  read: (slot: Scalar) => [value: Scalar, present?: Scalar],
): void {
  const bounds = arrayAt(lane.startsWith('f') ? 'f64' : 'i64', survey);
  const [low, high, nulls] = [bounds.get(0), bounds.get(1), arrayAt('i32', survey).get(4)].map(variable);
  forEach(rows, (row) => {
    const [number, present] = read(arrayAt('i32', list).get(row));
    const value = number.type === bounds.lane ? number : number.to('f64').over(divisor);
    const or = (absent: Scalar): Scalar => (present ? choose(present, value, absent) : value);
    const stored = or(scalar(value.type, 0));
    arrayAt(lane, data).set(row, lane === 'f32' ? stored.to(lane) : stored);
    low.set(low.min(or(low)));
    high.set(high.max(or(high)));
    if (!present) return;
    arrayAt('u8', validity).set(row, present);
    nulls.advance(present.isZero());
  });
  bounds.set(0, low);
  bounds.set(1, high);
  arrayAt('i32', survey).set(4, nulls);
}

const FLOAT_LANES: readonly Lane[] = ['f32', 'f64'];
const NULLABLE = [false, true];

/** A column of one cell of each slot. It is null where the cell at `present` is 0. */
export const writeCells = routine({
  name: 'write cells',
  params: { ...COLUMN, cells: 'i32', present: 'i32', stride: 'i32' },
  variants: [
    ...combinations(CELL_LANES, FLOAT_LANES, NULLABLE),
    ...combinations(['i64'] as CellLane[], INT_LANES as readonly Lane[], NULLABLE),
  ],
  write({ cells, present, stride, ...column }, from, lane, nullable) {
    writeColumn(column, lane, (slot) => [
      cellOf(from, cells, stride, slot),
      nullable ? cellOf('i64', present, stride, slot).differs(0) : undefined,
    ]);
  },
});

/** Dividing a number below 2 ** 31 by `divisor` is multiplying it by `factor` and shifting it. */
export function reciprocalOf(divisor: number): { factor: bigint; shift: bigint } {
  const shift = BigInt(31 + Math.ceil(Math.log2(divisor)));
  return { factor: ((1n << shift) + BigInt(divisor) - 1n) / BigInt(divisor), shift };
}

/**
 * A column of `low` plus one digit of each slot's number less one. The factors and shifts divide by the digit's weight
 * and by its `size`. The greatest digit is null.
 */
export const writeDigits = routine({
  name: 'write digits',
  params: {
    ...COLUMN,
    low: 'i64',
    size: 'i64',
    weightFactor: 'i64',
    weightShift: 'i64',
    sizeFactor: 'i64',
    sizeShift: 'i64',
  },
  variants: combinations([...INT_LANES, ...FLOAT_LANES], NULLABLE),
  write({ low, size, weightFactor, weightShift, sizeFactor, sizeShift, ...column }, lane, nullable) {
    writeColumn(column, lane, (slot) => {
      const higher = slot.minus(1).to('i64', 'unsigned').times(weightFactor).shiftRight(weightShift);
      const digit = higher.minus(higher.times(sizeFactor).shiftRight(sizeShift).times(size));
      return [low.plus(digit), nullable ? digit.plus(1).differs(size) : undefined];
    });
  },
});

/** Adds each int64 at `high`, shifted by `bits`, to the one at `low`. */
export const joinDigits = routine({
  name: 'join digits',
  params: { low: 'i32', high: 'i32', bits: 'i64', rows: 'i32' },
  write({ low, high, bits, rows }) {
    const sums = arrayAt('i64', low);
    forEach(rows, (row) => sums.set(row, sums.get(row).plus(arrayAt('i64', high).get(row).shiftLeft(bits))));
  },
});
