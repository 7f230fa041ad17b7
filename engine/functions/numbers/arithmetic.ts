import { BodkinError } from '../../errors.ts';
import { both } from '../../kernels/graph.ts';
import type { Emitter, Real } from '../../lowering/lowered.ts';
import * as reals from '../../lowering/real.ts';
import { type Expr, literal } from '../../plan/expression.ts';
import { type DataType, decimal, FLOAT64, INT64, MAX_PRECISION, STRING, type TypeOf } from '../../types/data-type.ts';
import { asDecimal, decimalOfLiteral } from '../coercion.ts';
import type { FunctionFamily, Overload, ScalarOverload } from '../definition.ts';
import { sqlArithmetic, sqlDivision } from '../sql/numbers.ts';
import { JOIN } from '../text/making.ts';
import { BETWEEN_TIMES, DIVIDING_DURATIONS, onTimes, scalingDurations } from '../time/arithmetic.ts';
import {
  DIFFERENCE,
  type Operation,
  orType,
  PRODUCT,
  pair,
  QUOTIENT,
  RATIO,
  REMAINDER,
  SUM,
} from './exact-operations.ts';

function onFloats(operate: (emitter: Emitter, a: Real, b: Real) => Real): ScalarOverload {
  return {
    kind: 'scalar',
    params: pair(FLOAT64),
    returns: FLOAT64,
    emit: (emitter, { args: [a, b] }) => operate(emitter, emitter.real(a), emitter.real(b)),
  };
}

/** Integers keep their types, so that a uint64 past the int64 range may still give a result within it. */
function onIntegers(operation: Operation): Overload {
  return { ...operation, params: pair('int'), unify: (args) => args.map(orType(INT64)), returns: INT64 };
}

/** Both arguments as decimals, if one is a decimal and the other is exact too, as a number that is written out is. */
function decimalsOf(args: readonly Expr[]): TypeOf<'decimal'>[] | undefined {
  if (!args.some((arg) => arg.type.kind === 'decimal')) return undefined;
  const types = args.map((arg) => {
    if (arg.type.kind === 'decimal') return arg.type;
    const written = arg.kind === 'literal' ? decimalOfLiteral(arg) : undefined;
    return written ?? (arg.type.kind === 'float' ? undefined : asDecimal(orType(INT64)(arg)));
  });
  return types.includes(undefined) ? undefined : (types as TypeOf<'decimal'>[]);
}

function cappedDecimal(precision: number, scale: number, args: readonly Expr[]): DataType {
  if (scale <= MAX_PRECISION && args.every((arg) => asDecimal(arg.type).precision <= MAX_PRECISION)) {
    return decimal(Math.min(precision, MAX_PRECISION), scale);
  }
  const advice = 'Cast an argument to fewer digits, or to float64.';
  throw new BodkinError('invalid_formula', `Decimal arithmetic keeps at most ${MAX_PRECISION} digits. ${advice}`);
}

/** For operations whose arguments need the same scale. */
function onAlignedDecimals(operation: Operation): Overload {
  return {
    ...operation,
    params: pair('number'),
    unify: (args) => {
      const types = decimalsOf(args);
      const scale = Math.max(0, ...(types ?? []).map((type) => type.scale));
      return types?.map(({ precision, scale: own }) =>
        decimal(Math.max(precision, Math.min(precision + scale - own, MAX_PRECISION)), scale),
      );
    },
    returns: (args) => {
      const [a, b] = args.map((arg) => asDecimal(arg.type));
      return cappedDecimal(Math.max(a.precision, b.precision) + 1, a.scale, args);
    },
  };
}

const JOINED_DEPTH = 5;

/** `a + ' ' + b` is one call, which copies each part once. */
function partsOfJoin(expr: Expr, depth: number): Expr[] {
  const isJoin = expr.kind === 'call' && expr.name === 'add' && expr.type.kind === 'string';
  return isJoin && depth > 0 ? expr.args.flatMap((arg) => partsOfJoin(arg, depth - 1)) : [expr];
}

const JOINING_TEXT: Overload = {
  kind: 'scalar',
  params: pair('any').map((param) => ({ ...param, shownAs: 'string' })),
  unify: (args) => (args.some((arg) => arg.type.kind === 'string') ? [STRING, STRING] : undefined),
  returns: STRING,
  neverFails: false,
  takesNulls: true,
  emit: (emitter, call) => {
    const parts = partsOfJoin(call, JOINED_DEPTH);
    const valid = parts.map((part) => emitter.lower(part).valid).reduce(both);
    return { ...emitter.within(valid, () => emitter.callRoutine(JOIN, parts)), valid };
  },
};

export const ARITHMETIC: FunctionFamily = {
  title: 'Arithmetic',
  functions: [
    {
      name: 'add',
      description: '`a + b`. It moves a timestamp by a duration, and with text on either side it joins text.',
      example: { formula: '9007199254740992 + 1', result: 9007199254740993n },
      sql: sqlArithmetic('+'),
      overloads: [
        onIntegers(SUM),
        onAlignedDecimals(SUM),
        onFloats(reals.add),
        onTimes(SUM, 'timestamp', 0),
        onTimes(SUM, 'timestamp', 1),
        onTimes(SUM, 'duration', 0),
        JOINING_TEXT,
      ],
    },
    {
      name: 'subtract',
      description: '`a - b`. The difference of two timestamps is a duration.',
      example: { formula: "cast('0.30', 'decimal(9,2)') - 0.1", result: 0.2 },
      sql: sqlArithmetic('-'),
      overloads: [
        onIntegers(DIFFERENCE),
        onAlignedDecimals(DIFFERENCE),
        onFloats(reals.subtract),
        BETWEEN_TIMES,
        onTimes(DIFFERENCE, 'timestamp', 0),
        onTimes(DIFFERENCE, 'duration', 0),
      ],
    },
    {
      name: 'multiply',
      description: '`a * b`. The scales of decimals add up.',
      example: { formula: '6 * 7', result: 42 },
      sql: sqlArithmetic('*'),
      overloads: [
        onIntegers(PRODUCT),
        {
          ...PRODUCT,
          params: pair('number'),
          unify: decimalsOf,
          returns: (args) => {
            const [a, b] = args.map((arg) => asDecimal(arg.type));
            return cappedDecimal(a.precision + b.precision, a.scale + b.scale, args);
          },
        },
        onFloats(reals.multiply),
        ...scalingDurations(0),
        ...scalingDurations(1),
      ],
    },
    {
      name: 'divide',
      description: '`a / b`, as a float. Division by zero gives null.',
      example: { formula: '7 / 2', result: 3.5 },
      sql: sqlDivision('/'),
      overloads: [
        { ...RATIO, params: pair('number'), unify: decimalsOf, returns: FLOAT64 },
        onFloats(({ graph }, a, b) => reals.divide(graph, a, b)),
        ...DIVIDING_DURATIONS,
      ],
    },
    {
      name: 'quotient',
      description: 'One integer divided by another, toward zero, as `/` in SQL. It is null if `b` is zero.',
      example: { formula: 'quotient(-7, 2)', result: -3 },
      sql: sqlDivision('/'),
      overloads: [onIntegers(QUOTIENT)],
    },
    {
      name: 'remainder',
      description: '`a % b`, with the sign of `a`. It is null if `b` is zero.',
      example: { formula: '-7 % 2', result: -1 },
      sql: sqlDivision('%'),
      overloads: [
        onIntegers(REMAINDER),
        onAlignedDecimals(REMAINDER),
        { kind: 'scalar', params: pair(FLOAT64), returns: FLOAT64, prepare: () => (a: number, b: number) => a % b },
      ],
    },
    {
      name: 'negate',
      description: '`-x`.',
      example: { formula: '-(2 - 5)', result: 3 },
      sql: (_, __, { raw: [x] }) => `(-${x})`,
      overloads: [
        {
          kind: 'scalar',
          params: [{ name: 'x', type: 'float' }],
          unify: (args) => args.map(orType(FLOAT64)),
          returns: ([x]) => x.type,
          emit: (emitter, { args: [x] }) => reals.negate(emitter.graph, emitter.real(x)),
        },
        ...(['exact', 'duration'] as const).map(
          (type): Overload => ({
            kind: 'rewrite',
            params: [{ name: 'x', type }],
            returns: type,
            rewrite: ([x], rewriter) => rewriter.call('subtract', literal(x.type, 0n), x),
          }),
        ),
      ],
    },
  ],
};
