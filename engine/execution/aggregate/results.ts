import type { Address, Arena } from '../../columns/arena.ts';
import { columnFromValues } from '../../columns/build.ts';
import { type Column, columnOf, type Encoding, rowsIn, type Segment, validityOf } from '../../columns/column.ts';
import { fitsInt64, LANE_BYTES } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { CELL_BYTES } from '../../kernels/sink.ts';
import { joinDigits, reciprocalOf, writeCells, writeDigits, writeWordPairs } from '../../kernels/slots.ts';
import { times } from '../../kernels/wat.ts';
import { greater, lesser } from '../../lowering/whole.ts';
import { itemTask, performEach, type TaskContext, type Work } from '../../scheduling/task.ts';
import { powerOfTen } from '../../types/exact.ts';
import { clearSlots, slotBytes } from './cells.ts';
import { EXACT_SUM } from './grouping.ts';
import { type Cell, DIGIT_BITS, type Output, type SlotPlan } from './plan.ts';

/** A result while threads write its rows. */
export interface Draft {
  readonly plan: SlotPlan;
  readonly rows: number;
  readonly seats: number;
  /** As the plan's outputs. */
  readonly targets: readonly (readonly Target[])[];
}

interface Target {
  readonly data: Address;
  readonly validity: Address;
  /** A slot for each seat, with the bounds of what that wrote and its count of nulls. */
  readonly surveys: Address;
}

const SURVEY_CELLS = 3;

export function draftOf(plan: SlotPlan, rows: number, seats: number, scope: Scope): Draft {
  const targetOf = ({ encoding, source }: Output): Target => {
    const lane = encoding.form === 'float' ? 'f64' : 'i64';
    const survey = (['min', 'max', 'sum'] as const).map((fold): Cell => ({ fold, lane }));
    const surveys = scope.allocate(seats * slotBytes(survey));
    clearSlots(scope.arena, survey, surveys, seats);
    // Keys ascend, so finding their bounds would cost a wrong prediction for each.
    if (source.kind !== 'cell' && encoding.form === 'whole')
      for (let seat = 0; seat < seats; seat++)
        scope.arena.view(BigInt64Array, surveys + seat * slotBytes(survey), 2).set([encoding.low, encoding.high]);
    const nullable = source.kind === 'cell' ? source.present !== undefined : source.nullable;
    const data = scope.allocate(rows * LANE_BYTES[encoding.lane]);
    return { data, validity: nullable ? scope.allocate(rows) : 0, surveys };
  };
  return { plan, rows, seats, targets: plan.outputs.map((outputs) => outputs.map(targetOf)) };
}

/** Writes a row for each of the listed slots, from `firstRow` on. Hashed slots have their keys in `words`. */
export function writeRows(
  { plan, targets }: Draft,
  { address, list, rows, words = [] }: { address: Address; list: Address; rows: number; words?: readonly Address[] },
  firstRow: number,
  { arena, seat }: Pick<TaskContext, 'arena' | 'seat'>,
): void {
  const places = targets.flat();
  for (const [n, { encoding, scale = 0, source }] of plan.outputs.flat().entries()) {
    const { data, validity, surveys } = places[n];
    const column = {
      list,
      rows,
      data: data + firstRow * LANE_BYTES[encoding.lane],
      validity: validity + firstRow,
      survey: surveys + seat * SURVEY_CELLS * CELL_BYTES,
      divisor: Number(powerOfTen(scale)),
    };
    if (source.kind === 'cell') {
      const [cells, present] = [source.cell, source.present ?? 0].map((cell) => address + cell * CELL_BYTES);
      const write = writeCells(arena, plan.cells[source.cell].lane, encoding.lane, validity !== 0);
      write({ cells, present, stride: slotBytes(plan.cells), ...column });
    } else if (source.kind === 'wordPair') {
      const [uppers, lowers] = words.slice(source.word);
      const absent = source.size - 1n;
      const write = writeWordPairs(arena, encoding.lane === 'i32' ? 'i32' : 'i64', validity !== 0);
      write({ uppers, lowers, unusedBits: BigInt(64 - absent.toString(2).length), low: source.low, absent, ...column });
    } else {
      const [weight, size] = [source.weight, source.size].map(reciprocalOf);
      const write = writeDigits(arena, encoding.lane, validity !== 0, plan.addressing.kind);
      write({
        words: words[source.word] ?? 0,
        low: source.low,
        size: BigInt(source.size),
        weightFactor: weight.factor,
        weightShift: weight.shift,
        sizeFactor: size.factor,
        sizeShift: size.shift,
        ...column,
      });
    }
  }
}

/** Roughly the nanoseconds that adding a sum's digits takes. */
const DIGIT_COST = 200;

/** The results, once their rows are written. They do not hold the dictionaries that they share. */
export function* segmentsOf(drafts: readonly Draft[], scope: Scope): Work<Segment[]> {
  const parts = drafts.map(({ plan, rows, seats, targets }) =>
    plan.outputs.map((outputs, n) => ({
      rows,
      columns: outputs.map((output, digit) => surveyed(scope.arena, output, targets[n][digit], seats)),
    })),
  );
  const wide = parts.flat().filter(({ columns }) => columns.length > 1);
  const sums = yield* performEach(ADD_DIGITS, wide, { cost: rowsIn(wide) * DIGIT_COST, scope });
  return parts.map((own, n) => ({
    rows: drafts[n].rows,
    columns: own.map(({ columns }) => (columns.length > 1 ? (sums.shift() as Column) : columns[0])),
  }));
}

function surveyed(arena: Arena, { encoding, dictionary }: Output, target: Target, seats: number): Column {
  const integers = arena.view(BigInt64Array, target.surveys, seats * SURVEY_CELLS);
  const floats = arena.view(Float64Array, target.surveys, seats * SURVEY_CELLS);
  const bySeat = <Item>(cells: ArrayLike<Item>, cell: number): Item[] =>
    times(seats, (seat) => cells[seat * SURVEY_CELLS + cell]);
  let bounded: Encoding = encoding;
  if (encoding.form === 'whole') {
    const [low, high] = [bySeat(integers, 0).reduce(lesser), bySeat(integers, 1).reduce(greater)];
    bounded = low > high ? { ...encoding, low: 0n, high: 0n } : { ...encoding, low, high };
  } else if (encoding.form === 'float') {
    const [low, high] = [Math.min(...bySeat(floats, 0)), Math.max(...bySeat(floats, 1))];
    bounded = Number.isNaN(low)
      ? { ...encoding, low: -Infinity, high: Infinity, hasNaN: true }
      : { ...encoding, ...(low > high ? { low: 0, high: 0 } : { low, high }), hasNaN: false };
  }
  const validity = bySeat(integers, 2).some(Boolean) ? target.validity : 0;
  return columnOf({ encoding: bounded, data: target.data, validity, zones: 0, dictionary });
}

/** Makes one column of the int64 digits of a sum. */
export const ADD_DIGITS = itemTask<Segment, Column>('addDigits', ({ rows, columns }, { arena, scope }) => {
  const total = (digitOf: (digit: number) => bigint): bigint =>
    columns.reduce((sum, _, digit) => sum + (digitOf(digit) << BigInt(digit * DIGIT_BITS)), 0n);
  const encodings = columns.map(({ encoding }) => encoding as Extract<Encoding, { form: 'whole' }>);
  const [low, high] = [total((digit) => encodings[digit].low), total((digit) => encodings[digit].high)];
  const [lowest, highest] = [columns[0], columns[1]];
  if (columns.length === 2 && fitsInt64(low, high)) {
    joinDigits(arena)({ low: lowest.data, high: highest.data, bits: BigInt(DIGIT_BITS), rows });
    return { ...lowest, encoding: { ...encodings[0], low, high } };
  }
  const digits = columns.map(({ data }) => arena.view(BigInt64Array, data, rows));
  const validity = validityOf(arena, lowest, rows);
  const sums = times(rows, (row) => (validity?.[row] === 0 ? null : total((digit) => digits[digit][row])));
  return columnFromValues(scope, EXACT_SUM, sums);
});
