import type { Address } from '../../columns/arena.ts';
import { codedColumn, columnFromNumbers, columnFromValues } from '../../columns/build.ts';
import type { Column, Segment } from '../../columns/column.ts';
import { int64sToFloats } from '../../columns/packing.ts';
import type { Scope } from '../../columns/scope.ts';
import { occupiedSlots, readCell } from './cells.ts';
import { DIGIT_BITS, type Output, type SlotPlan } from './plan.ts';

/** A row for each slot that got any, in the order of the slots. It does not hold the dictionaries that it shares. */
export function readSlots(plan: SlotPlan, address: Address, slots: number, scope: Scope): Segment {
  const { arena } = scope;
  const occupied = occupiedSlots(arena, plan.cells, address, slots, plan.counter);
  const cell = (index: number): BigInt64Array | Float64Array => readCell(arena, plan.cells, address, occupied, index);
  const columns = plan.outputs.map((output) => {
    if (output.kind === 'digit') return columnOfOutput(scope, output, ...digitsOf(occupied, output));
    const validity = output.present === undefined ? undefined : nonZero(cell(output.present) as BigInt64Array);
    if (output.cells.length === 1) return columnOfOutput(scope, output, cell(output.cells[0]), validity);
    const digits = output.cells.toReversed().map(cell) as BigInt64Array[];
    const sumAt = (row: number): bigint => digits.reduce((sum, digit) => (sum << BigInt(DIGIT_BITS)) + digit[row], 0n);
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
): [Float64Array, Uint8Array] {
  const numbers = new Float64Array(slots.length);
  const validity = new Uint8Array(slots.length);
  for (let row = 0; row < slots.length; row++) {
    const digit = (((slots[row] - 1) / weight) | 0) % size;
    numbers[row] = low + digit;
    validity[row] = nullable && digit === size - 1 ? 0 : 1;
  }
  return [numbers, validity];
}

function nonZero(counts: BigInt64Array): Uint8Array {
  const floats = int64sToFloats(counts);
  const flags = new Uint8Array(floats.length);
  for (let row = 0; row < flags.length; row++) flags[row] = floats[row] === 0 ? 0 : 1;
  return flags;
}

function columnOfOutput(
  scope: Scope,
  { type, scale, dictionary }: Output,
  numbers: BigInt64Array | Float64Array,
  validity: Uint8Array | undefined,
): Column {
  if (scale === undefined && !dictionary) return columnFromNumbers(scope, type, numbers, validity);
  const floats = numbers instanceof BigInt64Array ? int64sToFloats(numbers) : numbers;
  if (dictionary) return codedColumn(scope, dictionary, floats, validity);
  const power = Number(10n ** BigInt(scale ?? 0));
  for (let row = 0; row < floats.length; row++) floats[row] /= power;
  return columnFromNumbers(scope, type, floats, validity);
}
