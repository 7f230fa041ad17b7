import type { Address } from '../../columns/arena.ts';
import { codedColumn, columnFromNumbers, columnFromValues, floatColumn } from '../../columns/build.ts';
import type { Column, Segment } from '../../columns/column.ts';
import { int64sToFloats } from '../../columns/packing.ts';
import type { Scope } from '../../columns/scope.ts';
import type { TaskContext } from '../../scheduling/task.ts';
import { powerOfTen } from '../../types/exact.ts';
import { occupiedSlots, readCell } from './cells.ts';
import { DIGIT_BITS, type Output, type SlotPlan } from './plan.ts';

/** A row for each slot that got any, in the order of the slots. It does not hold the dictionaries that it shares. */
export function readSlots(plan: SlotPlan, address: Address, slots: number, { scope, scratch }: TaskContext): Segment {
  const occupied = occupiedSlots(scratch, plan.cells, address, slots, plan.counter);
  const cell = (index: number): BigInt64Array | Float64Array => readCell(scratch, plan.cells, address, occupied, index);
  const columns = plan.outputs.map((output) => {
    if (output.kind === 'digit') return columnOfOutput(scope, output, ...digitsOf(occupied, output, scratch));
    const validity = output.present === undefined ? undefined : flagsOf(cell(output.present) as Float64Array, 0);
    if (output.cells.length === 1) return columnOfOutput(scope, output, cell(output.cells[0]), validity);
    const digits = output.cells.toReversed().map(cell);
    const sumAt = (row: number): bigint =>
      digits.reduce((sum, digit) => (sum << BigInt(DIGIT_BITS)) + BigInt(digit[row]), 0n);
    return columnFromValues(
      scope,
      output.type,
      Array.from(occupied, (_, row) => (validity?.[row] === 0 ? null : sumAt(row))),
    );
  });
  return { rows: occupied.length, columns };
}

function digitsOf(
  slots: Int32Array,
  { weight, size, low, nullable }: Extract<Output, { kind: 'digit' }>,
  scratch: Scope,
): [Float64Array, Uint8Array | undefined] {
  const numbers = scratch.array(Float64Array, slots.length);
  writeDigits(slots, weight, size, low, numbers);
  return [numbers, nullable ? flagsOf(numbers, low + size - 1) : undefined];
}

function writeDigits(slots: Int32Array, weight: number, size: number, low: number, numbers: Float64Array): void {
  for (let row = 0; row < slots.length; row++) {
    const higher = weight === 1 ? slots[row] - 1 : ((slots[row] - 1) / weight) | 0;
    numbers[row] = low + (higher < size ? higher : higher % size);
  }
}

/** A validity that is 0 where a number is `absent`. */
function flagsOf(floats: Float64Array, absent: number): Uint8Array {
  const flags = new Uint8Array(floats.length);
  for (let row = 0; row < flags.length; row++) flags[row] = floats[row] === absent ? 0 : 1;
  return flags;
}

function columnOfOutput(
  scope: Scope,
  { type, scale, dictionary }: Output,
  numbers: BigInt64Array | Float64Array,
  validity: Uint8Array | undefined,
): Column {
  if (type.kind !== 'float' && !dictionary) return columnFromNumbers(scope, type, numbers, validity);
  const floats = numbers instanceof BigInt64Array ? int64sToFloats(numbers) : numbers;
  if (dictionary) return codedColumn(scope, dictionary, floats, validity);
  if (scale) divideAll(floats, Number(powerOfTen(scale)));
  return floatColumn(scope, floats, validity, type.kind === 'float' && type.bits < 64 ? 'f32' : 'f64');
}

function divideAll(floats: Float64Array, divisor: number): void {
  for (let row = 0; row < floats.length; row++) floats[row] /= divisor;
}
