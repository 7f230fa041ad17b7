import { INT64_MAX, INT64_MIN } from '../columns/lane.ts';
import { BodkinError } from '../errors.ts';
import { fitted } from '../lowering/cast.ts';
import { quotient, remainder } from '../lowering/division.ts';
import type { Emitter, Real, Whole } from '../lowering/lowered.ts';
import * as reals from '../lowering/real.ts';
import * as wholes from '../lowering/whole.ts';
import { type Call, type Expr, literal } from '../plan/expression.ts';
import { finerUnit } from '../types/clock.ts';
import {
  type DataType,
  decimal,
  FLOAT64,
  INT64,
  MAX_PRECISION,
  STRING,
  TIMESTAMP,
  type TypeOf,
  type Value,
} from '../types/data-type.ts';
import { asDecimal, commonTypeOf, decimalOfLiteral, typeOfText } from './coercion.ts';
import type { FunctionFamily, Overload, Parameter, ScalarOverload, TypeClass } from './definition.ts';
import { checked, sharedType } from './signatures.ts';
import { checkTextLength } from './text-limit.ts';

const DURATION: DataType = { kind: 'duration', unit: 's' };

function pair(a: Parameter['type'], b: Parameter['type'] = a): Parameter[] {
  return [
    { name: 'a', type: a },
    { name: 'b', type: b },
  ];
}

type WholeOperation = (emitter: Emitter, a: Whole, b: Whole) => Whole;

/** An operation on counted values: in SIMD lanes, and on bigints once a value passes 64 bits. */
function exactly(operate: WholeOperation, wide: (a: bigint, b: bigint) => bigint | null) {
  return {
    kind: 'scalar',
    emit: (emitter: Emitter, { args: [a, b], type }: Call) =>
      fitted(emitter, { type, mode: 'strict' }, operate(emitter, emitter.whole(a), emitter.whole(b))),
    prepare: (call: Call) => checked(call, wide),
  } as const;
}

const SUM = exactly(wholes.add, (a, b) => a + b);
const DIFFERENCE = exactly(wholes.subtract, (a, b) => a - b);
const PRODUCT = exactly(wholes.multiply, (a, b) => a * b);
const REMAINDER = exactly(
  ({ graph }, a, b) => remainder(graph, a, b),
  (a, b) => (b === 0n ? null : a % b),
);

/** The least int64 divided by -1 would wrap in a kernel, so a column that may hold it is divided as bigints. */
const QUOTIENT: Pick<ScalarOverload, 'kind' | 'emit' | 'prepare'> = {
  kind: 'scalar',
  emit: (emitter, { args: [a, b] }) => {
    const [dividend, divisor] = [emitter.whole(a), emitter.whole(b)];
    return dividend.low > INT64_MIN || divisor.low >= 0n ? quotient(emitter.graph, dividend, divisor) : undefined;
  },
  prepare: (call) => checked(call, (a: bigint, b: bigint) => (b === 0n ? null : a / b)),
};

function onFloats(operate: (emitter: Emitter, a: Real, b: Real) => Real): ScalarOverload {
  return {
    kind: 'scalar',
    params: pair(FLOAT64),
    returns: FLOAT64,
    emit: (emitter, { args: [a, b] }) => operate(emitter, emitter.real(a), emitter.real(b)),
  };
}

/** Integers keep their types, so that a uint64 past the int64 range may still give a result within it. */
function onIntegers(operation: typeof QUOTIENT): Overload {
  return { ...operation, params: pair('int'), unify: (args) => args.map(orType(INT64)), returns: INT64 };
}

function orType(fallback: DataType): (arg: Expr) => DataType {
  return (arg) => (arg.type.kind === 'null' ? fallback : arg.type);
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
function onAlignedDecimals(operation: typeof SUM): Overload {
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

/** An argument's type as a timestamp or duration. Text and null become `wanted`, and so does a date. */
function temporal(arg: Expr, wanted: DataType): TypeOf<'timestamp' | 'duration'> | undefined {
  const isText = arg.kind === 'literal' && typeof arg.value === 'string';
  const adapts = arg.type.kind === 'null' || (arg.type.kind === 'date' && wanted.kind === 'timestamp');
  const type = isText ? typeOfText(arg.value as string, wanted) : adapts ? wanted : arg.type;
  return type.kind === wanted.kind ? (type as TypeOf<'timestamp' | 'duration'>) : undefined;
}

/** A timestamp or duration moved by a duration, in the finer of their units. `moved` is the position of the former. */
function onTimes(operation: typeof SUM, kind: 'timestamp' | 'duration', moved: 0 | 1): Overload {
  const classes: [TypeClass, TypeClass] = moved === 0 ? [kind, 'duration'] : ['duration', kind];
  return {
    ...operation,
    params: pair(...classes).map((param) => ({ ...param, type: 'any', shownAs: param.type as TypeClass })),
    unify: (args) => {
      if (args[moved].type.kind === 'string' && args[1 - moved].type.kind !== 'duration') return undefined;
      const start = temporal(args[moved], kind === 'timestamp' ? TIMESTAMP : DURATION);
      const step = temporal(args[1 - moved], DURATION);
      if (!start || !step || (kind === 'timestamp' && isDurationText(args[moved]))) return undefined;
      const types = [start, step].map((type) => ({ ...type, unit: finerUnit(start.unit, step.unit) }));
      return moved === 0 ? types : types.reverse();
    },
    returns: (args) => args[moved].type,
  };
}

const BETWEEN_TIMES: Overload = {
  ...DIFFERENCE,
  params: pair('any').map((param) => ({ ...param, shownAs: 'timestamp' })),
  unify: (args) => {
    const common = commonTypeOf(args);
    const type = common?.kind === 'date' ? TIMESTAMP : common;
    const isTime = type?.kind === 'timestamp' || type?.kind === 'time';
    return isTime && args.every((arg) => !isDurationText(arg)) ? [type, type] : undefined;
  },
  returns: ([a]) => ({ kind: 'duration', unit: (a.type as TypeOf<'timestamp'>).unit }),
};

function isDurationText(arg: Expr): boolean {
  return arg.kind === 'literal' && typeof arg.value === 'string' && !/^[+-]?\d{4,}-\d/.test(arg.value);
}

/** A duration times a whole number is exact. Times a fraction, it is rounded to microseconds or finer. */
function scalingDurations(duration: 0 | 1): Overload[] {
  const ordered = <Item>(first: Item, second: Item): [Item, Item] =>
    duration === 0 ? [first, second] : [second, first];
  const params = (factor: TypeClass): Parameter[] =>
    pair(...ordered<TypeClass>('any', factor)).map((param, n) =>
      n === duration ? { ...param, shownAs: 'duration' } : param,
    );
  const returns = (args: readonly Expr[]): DataType => args[duration].type;
  return [
    {
      ...PRODUCT,
      params: params('int'),
      unify: (args) => {
        const type = temporal(args[duration], DURATION);
        return type && ordered(type, orType(INT64)(args[1 - duration]));
      },
      returns,
    },
    {
      kind: 'scalar',
      params: params('number'),
      unify: (args) => {
        const type = temporal(args[duration], DURATION);
        return type && ordered<DataType>({ ...type, unit: finerUnit(type.unit, 'us') }, FLOAT64);
      },
      returns,
      prepare: (call) => checked(call, (a: Value, b: Value) => nearestTick(Number(a) * Number(b))),
    },
  ];
}

function nearestTick(ticks: number): bigint {
  if (!Number.isFinite(ticks)) return ticks > 0 ? INT64_MAX + 1n : INT64_MIN - 1n;
  return BigInt(Math.sign(ticks) * Math.round(Math.abs(ticks)));
}

function floatsOf(emitter: Emitter, { args }: Call): [Real, Real] {
  return args.map((arg) => reals.realFromWhole(emitter.graph, emitter.whole(arg))) as [Real, Real];
}

const DIVIDING_DURATIONS: Overload[] = [
  {
    kind: 'scalar',
    params: pair('any').map((param) => ({ ...param, shownAs: 'duration' })),
    unify: (args) => (commonTypeOf(args)?.kind === 'duration' ? sharedType(args) : undefined),
    returns: FLOAT64,
    emit: (emitter, call) => reals.divide(emitter.graph, ...floatsOf(emitter, call)),
  },
  {
    kind: 'scalar',
    params: pair('duration', FLOAT64),
    unify: ([a]) => [
      { kind: 'duration', unit: finerUnit((temporal(a, DURATION) as TypeOf<'duration'>).unit, 'us') },
      FLOAT64,
    ],
    returns: ([a]) => a.type,
    prepare: (call) => checked(call, (a: bigint, b: number) => (b === 0 ? null : nearestTick(Number(a) / b))),
  },
];

const JOINING_TEXT: Overload = {
  kind: 'scalar',
  params: pair('any').map((param) => ({ ...param, shownAs: 'string' })),
  unify: (args) => (args.some((arg) => arg.type.kind === 'string') ? [STRING, STRING] : undefined),
  returns: STRING,
  prepare: () => (a: string, b: string) => {
    checkTextLength(a.length + b.length);
    return a + b;
  },
};

export const ARITHMETIC: FunctionFamily = {
  title: 'Arithmetic',
  functions: [
    {
      name: 'add',
      description: '`a + b`. It moves a timestamp by a duration, and with text on either side it joins text.',
      example: { formula: '9007199254740992 + 1', result: 9007199254740993n },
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
      overloads: [onFloats(({ graph }, a, b) => reals.divide(graph, a, b)), ...DIVIDING_DURATIONS],
    },
    {
      name: 'quotient',
      description: 'One integer divided by another, toward zero, as `/` in SQL. It is null if `b` is zero.',
      example: { formula: 'quotient(-7, 2)', result: -3 },
      overloads: [onIntegers(QUOTIENT)],
    },
    {
      name: 'remainder',
      description: '`a % b`, with the sign of `a`. It is null if `b` is zero.',
      example: { formula: '-7 % 2', result: -1 },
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
