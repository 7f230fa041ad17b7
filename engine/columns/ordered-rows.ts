import { forEach, when } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { combinations, routine } from '../kernels/routine.ts';
import { type Scalar, variable } from '../kernels/scalar.ts';
import { scalarTypeOf } from '../kernels/vector.ts';
import type { DataType } from '../types/data-type.ts';
import type { Address } from './arena.ts';
import type { Column } from './column.ts';
import { FLOAT_LANES, INT_LANES, LANES, type Lane } from './lane.ts';
import { valueReader } from './read.ts';
import type { Scope } from './scope.ts';

/** What a row has in common with the one before it in an order. Each implies the one before. */
export const Tie = { none: 0, group: 1, allKeys: 2 } as const;

/** In a routine, whether a place is the first of its group. */
export function startsGroup(ties: Scalar, place: Scalar): Scalar {
  return arrayAt('u8', ties).get(place).equals(Tie.none);
}

/** Whole groups of rows, in an order. A row's place counts from the first of them. */
export interface OrderedRows {
  /** For working memory and results. */
  readonly scope: Scope;
  readonly rows: number;
  /** For each place, its row as an int32. */
  readonly order: Address;
  /** For each place, its `Tie` as a byte. */
  readonly ties: Address;
}

export type WideLane = 'i64' | 'f64';
export const WIDE_LANES: readonly WideLane[] = ['i64', 'f64'];
const WIDE_BYTES = 8;

/** A number for each place. */
export interface Numbers {
  readonly lane: WideLane;
  readonly data: Address;
  /** A byte for each place, 1 unless its number is null or NaN. */
  readonly present: Address;
}

export function allocateNumbers({ scope, rows }: OrderedRows, lane: WideLane): Numbers {
  return { lane, data: scope.allocate(rows * WIDE_BYTES), present: scope.allocate(rows) };
}

function widened(lane: Lane): WideLane {
  return lane.startsWith('f') ? 'f64' : 'i64';
}

const readInOrder = routine({
  name: 'readInOrder',
  params: { source: 'i32', validity: 'i32', power: 'f64', order: 'i32', rows: 'i32', data: 'i32', present: 'i32' },
  variants: [...combinations(INT_LANES, WIDE_LANES), ...combinations(FLOAT_LANES, ['f64'])],
  write({ source, validity, power, order, rows, data, present }, lane, wide) {
    forEach(rows, (place) => {
      const row = arrayAt('i32', order).get(place);
      const stored = arrayAt(lane, source).get(row);
      const isPresent = variable(stored.isFloat ? stored.equals(stored) : 1);
      when(validity, () => isPresent.set(isPresent.and(arrayAt('u8', validity).get(row))));
      arrayAt(wide, data).set(place, widened(lane) === wide ? stored.to(wide) : stored.to(wide).over(power));
      arrayAt('u8', present).set(place, isPresent);
    });
  },
});

/** A column's stored numbers, place by place; or, `asFloats`, the floats that they stand for. */
export function readNumbers(ordered: OrderedRows, { encoding, data, validity }: Column, asFloats = false): Numbers {
  const numbers = allocateNumbers(ordered, asFloats ? 'f64' : widened(encoding.lane));
  const power = encoding.form === 'whole' ? 10 ** encoding.scale : 1;
  readInOrder(
    ordered.scope.arena,
    encoding.lane as 'i8',
    numbers.lane,
  )({ ...ordered, ...numbers, source: data, validity, power });
  return numbers;
}

/** The values of a counted type, place by place, for those that pass 64 bits. The column has `length` rows. */
export function readWide(
  { scope, order, rows }: OrderedRows,
  type: DataType,
  column: Column,
  length: number,
): (bigint | null)[] {
  const read = valueReader(scope.arena, type, column, length);
  return Array.from(scope.arena.view(Int32Array, order, rows), (row) => read(row) as bigint | null);
}

const writeInOrder = routine({
  name: 'writeInOrder',
  params: { target: 'i32', validity: 'i32', order: 'i32', rows: 'i32', data: 'i32', present: 'i32' },
  result: 'i32',
  variants: combinations(LANES),
  write({ target, validity, order, rows, data, present }, lane) {
    const nulls = variable(0);
    forEach(rows, (place) => {
      const row = arrayAt('i32', order).get(place);
      arrayAt(lane, target).set(row, arrayAt(widened(lane), data).get(place).to(scalarTypeOf(lane)));
      when(arrayAt('u8', present).get(place).isZero(), () => {
        arrayAt('u8', validity).set(row, 0);
        nulls.advance();
      });
    });
    return nulls;
  },
});

/** Stores numbers at their rows of a column, whose validity starts as all 1s. Gives how many were null. */
export function writeNumbers(ordered: OrderedRows, numbers: Numbers, { encoding, data, validity }: Column): number {
  return writeInOrder(ordered.scope.arena, encoding.lane)({ ...ordered, ...numbers, target: data, validity });
}
