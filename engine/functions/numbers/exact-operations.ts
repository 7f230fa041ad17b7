import { INT64_MIN } from '../../columns/lane.ts';
import { fitted } from '../../lowering/cast.ts';
import { quotient, remainder } from '../../lowering/division.ts';
import type { Emitter, Real, Whole } from '../../lowering/lowered.ts';
import * as reals from '../../lowering/real.ts';
import * as wholes from '../../lowering/whole.ts';
import type { Expr } from '../../plan/expression.ts';
import type { DataType } from '../../types/data-type.ts';
import { factorsToOneScale } from '../coercion.ts';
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

/**
 * A float from the digits of two decimals, at one scale. While those fit 53 bits it is rounded only once, so a quotient
 * that is a half, such as 0.35 / 14, still is one for `round`.
 */
export const RATIO: Operation = {
  kind: 'scalar',
  emit: (emitter, { args }) => {
    const { graph } = emitter;
    const factors = factorsToOneScale(args);
    const [a, b] = args.map((arg, n) => {
      const digits = reals.realFromWhole(graph, emitter.whole(arg)) as Real;
      return factors[n] === 1 ? digits : reals.multiply(emitter, digits, reals.realConstant(graph, factors[n]));
    });
    return reals.divide(graph, a, b);
  },
  prepare: ({ args }) => {
    const [x, y] = factorsToOneScale(args);
    return (a: bigint, b: bigint) => (b === 0n ? null : (Number(a) * x) / (Number(b) * y));
  },
};

/** An argument's type, or `fallback` for a bare null. */
export function orType(fallback: DataType): (arg: Expr) => DataType {
  return (arg) => (arg.type.kind === 'null' ? fallback : arg.type);
}
