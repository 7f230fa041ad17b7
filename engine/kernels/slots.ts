import { FLOAT_LANES, INT_LANES, type Lane } from '../columns/lane.ts';
import { forEach, forRange, loop, when } from './control.ts';
import { arrayAt } from './memory.ts';
import { combinations, routine } from './routine.ts';
import { blend, type Scalar, scalar, variable } from './scalar.ts';
import { unpack } from './scatter.ts';
import { CELL_BYTES, CELL_LANES, type CellLane, FOLDS } from './sink.ts';
import { VECTOR_BYTES } from './wat.ts';

// Routines over slots: runs of 8-byte cells, `stride` bytes apart, with one slot for each group.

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
      cell.set(0, fold === 'sum' ? own.plus(other) : extremeOf(fold, own, other));
    });
  },
});

/** Empties a packed front into its slots. */
export const unpackSlots = routine({
  name: 'unpack slots',
  params: { slots: 'i32', front: 'i32', first: 'i32', end: 'i32' },
  write({ slots, front, first, end }) {
    forRange(first, end, 1, (slot) => unpack(arrayAt('i64', front).get(slot), slots.plus(slot.times(2 * CELL_BYTES))));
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

/** Sets the bits at `into` that are set at `from`, in whole vectors. */
export const mergeBits = routine({
  name: 'merge bits',
  params: { into: 'i32', from: 'i32', bytes: 'i32' },
  write({ into, from, bytes }) {
    const [own, other] = [arrayAt('i8', into), arrayAt('i8', from)];
    forRange(0, bytes, VECTOR_BYTES, (at) => own.setVector(at, own.getVector(at).bitwise('or', other.getVector(at))));
  },
});

/** Lists the set bits but bit 0, in the int64s that hold those from `first` up to `end`, and counts them. */
export const listBits = routine({
  name: 'list bits',
  params: { bits: 'i32', first: 'i32', end: 'i32', list: 'i32' },
  result: 'i32',
  write({ bits, first, end, list }) {
    const count = variable(0);
    forRange(first.and(-64), end, 64, (lowest) => {
      const all = arrayAt('i64', bits).get(lowest.shiftRight(6));
      const left = variable(all.and(lowest.isZero().to('i64').xor(-1)));
      loop(({ leave }) => {
        leave(left.isZero());
        arrayAt('i32', list).set(count, lowest.plus(left.apply('ctz').to('i32')));
        count.advance();
        left.set(left.and(left.minus(1)));
      });
    });
    return count;
  },
});

function extremeOf(fold: 'min' | 'max', a: Scalar, b: Scalar): Scalar {
  return a.isFloat ? a[fold](b) : blend(fold === 'min' ? a.below(b) : a.above(b), a, b);
}

function cellOf(lane: CellLane, cells: Scalar, stride: Scalar, slot: Scalar): Scalar {
  return arrayAt(lane, cells.plus(slot.times(stride))).get();
}

/** Where a column is written. `survey` has three cells: the least number, the greatest, and a count of nulls. */
const COLUMN = { list: 'i32', rows: 'i32', data: 'i32', validity: 'i32', survey: 'i32', divisor: 'f64' } as const;
type ColumnParams = Readonly<Record<keyof typeof COLUMN, Scalar>>;

/** Writes a number for each listed slot, and 0 for a null integer. Integers that go to a float lane are divided. */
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
    const stored = present && !value.isFloat ? blend(present, value, scalar('i64', 0)) : value;
    arrayAt(lane, data).set(row, lane === 'f32' ? stored.to(lane) : stored);
    // Nearly every number lies between those before it. A NaN does not, and spoils both bounds.
    when(
      value
        .atLeast(low)
        .and(value.atMost(high))
        .isZero()
        .and(present ?? 1),
      () => {
        low.set(low.min(value));
        high.set(high.max(value));
      },
    );
    if (!present) return;
    arrayAt('u8', validity).set(row, present);
    nulls.advance(present.isZero());
  });
  bounds.set(0, low);
  bounds.set(1, high);
  arrayAt('i32', survey).set(4, nulls);
}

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
 * A column of `low` plus one digit of each slot's word, which is in `words` or else its number less one. The factors
 * and shifts divide by the digit's weight and by its `size`. The greatest digit is null.
 */
export const writeDigits = routine({
  name: 'write digits',
  params: {
    ...COLUMN,
    words: 'i32',
    low: 'i64',
    size: 'i64',
    weightFactor: 'i64',
    weightShift: 'i64',
    sizeFactor: 'i64',
    sizeShift: 'i64',
  },
  variants: combinations([...INT_LANES, ...FLOAT_LANES], NULLABLE, ['direct', 'hashed']),
  write({ words, low, size, weightFactor, weightShift, sizeFactor, sizeShift, ...column }, lane, nullable, addressing) {
    writeColumn(column, lane, (slot) => {
      const word = addressing === 'direct' ? slot.minus(1) : arrayAt('i32', words).get(slot);
      const higher = word.to('i64', 'unsigned').times(weightFactor).shiftRight(weightShift);
      const digit = higher.minus(higher.times(sizeFactor).shiftRight(sizeShift).times(size));
      return [low.plus(digit), nullable ? digit.plus(1).differs(size) : undefined];
    });
  },
});

/**
 * A column of `low` plus the number that two words of each slot hold, but for its last `unusedBits`. `absent` is null.
 */
export const writeWordPairs = routine({
  name: 'write word pairs',
  params: { ...COLUMN, uppers: 'i32', lowers: 'i32', unusedBits: 'i64', low: 'i64', absent: 'i64' },
  variants: combinations(['i32', 'i64'], NULLABLE),
  write({ uppers, lowers, unusedBits, low, absent, ...column }, lane, nullable) {
    writeColumn(column, lane, (slot) => {
      const [upper, lower] = [uppers, lowers].map((words) => arrayAt('i32', words).get(slot).to('i64', 'unsigned'));
      const rank = upper.shiftLeft(32).or(lower).shiftRight(unusedBits);
      return [low.plus(rank), nullable ? rank.differs(absent) : undefined];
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
