import { INT64_MIN } from '../../columns/lane.ts';
import { fitted } from '../../lowering/cast.ts';
import { quotient, remainder } from '../../lowering/division.ts';
import type { Emitter, Whole } from '../../lowering/lowered.ts';
import * as wholes from '../../lowering/whole.ts';
import type { Expr } from '../../plan/expression.ts';
import type { DataType } from '../../types/data-type.ts';
import type { Parameter, ScalarOverload } from '../definition.ts';
import { checked } from '../signatures.ts';

// Integers, decimals and times all count something, so one arithmetic serves them.

export function pair(a: Parameter['type'], b: Parameter['type'] = a): Parameter[] {
  return [
    { name: 'a', type: a },
    { name: 'b', type: b },
  ];
}

/** How an overload computes, whatever types it is declared for. */
export type Operation = Pick<ScalarOverload, 'kind' | 'emit' | 'prepare'>;

type WholeOperation = (emitter: Emitter, a: Whole, b: Whole) => Whole;

/** An operation on counted values: in SIMD lanes, and on bigints once a value passes 64 bits. */
function exactly(operate: WholeOperation, wide: (a: bigint, b: bigint) => bigint | null): Operation {
  return {
    kind: 'scalar',
    emit: (emitter, { args: [a, b], type }) =>
      fitted(emitter, { type, mode: 'strict' }, operate(emitter, emitter.whole(a), emitter.whole(b))),
    prepare: (call) => checked(call, wide),
  };
}

export const SUM = exactly(wholes.add, (a, b) => a + b);
export const DIFFERENCE = exactly(wholes.subtract, (a, b) => a - b);
export const PRODUCT = exactly(wholes.multiply, (a, b) => a * b);
export const REMAINDER = exactly(
  ({ graph }, a, b) => remainder(graph, a, b),
  (a, b) => (b === 0n ? null : a % b),
);

/** The least int64 divided by -1 would wrap in a kernel, so a column that may hold it is divided as bigints. */
export const QUOTIENT: Operation = {
  kind: 'scalar',
  emit: (emitter, { args: [a, b] }) => {
    const [dividend, divisor] = [emitter.whole(a), emitter.whole(b)];
    return dividend.low > INT64_MIN || divisor.low >= 0n ? quotient(emitter.graph, dividend, divisor) : undefined;
  },
  prepare: (call) => checked(call, (a: bigint, b: bigint) => (b === 0n ? null : a / b)),
};

/** An argument's type, or `fallback` for a bare null. */
export function orType(fallback: DataType): (arg: Expr) => DataType {
  return (arg) => (arg.type.kind === 'null' ? fallback : arg.type);
}
