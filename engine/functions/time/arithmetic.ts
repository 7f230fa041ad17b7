import { INT64_MAX, INT64_MIN } from '../../columns/lane.ts';
import type { Emitter, Real } from '../../lowering/lowered.ts';
import * as reals from '../../lowering/real.ts';
import type { Call, Expr } from '../../plan/expression.ts';
import { finerUnit } from '../../types/clock.ts';
import { type DataType, FLOAT64, INT64, TIMESTAMP, type TypeOf, type Value } from '../../types/data-type.ts';
import { commonTypeOf, typeOfText } from '../coercion.ts';
import type { Overload, Parameter, TypeClass } from '../definition.ts';
import { DIFFERENCE, type Operation, orType, PRODUCT, pair } from '../numbers/exact-operations.ts';
import { checked, sharedType } from '../signatures.ts';

// The overloads of the arithmetic operators for timestamps and durations.

const DURATION: DataType = { kind: 'duration', unit: 's' };

/** An argument's type as a timestamp or duration. Text and null become `wanted`, and so does a date. */
function temporal(arg: Expr, wanted: DataType): TypeOf<'timestamp' | 'duration'> | undefined {
  const isText = arg.kind === 'literal' && typeof arg.value === 'string';
  const adapts = arg.type.kind === 'null' || (arg.type.kind === 'date' && wanted.kind === 'timestamp');
  const type = isText ? typeOfText(arg.value as string, wanted) : adapts ? wanted : arg.type;
  return type.kind === wanted.kind ? (type as TypeOf<'timestamp' | 'duration'>) : undefined;
}

/** A timestamp or duration moved by a duration, in the finer of their units. `moved` is the position of the former. */
export function onTimes(operation: Operation, kind: 'timestamp' | 'duration', moved: 0 | 1): Overload {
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

export const BETWEEN_TIMES: Overload = {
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
export function scalingDurations(duration: 0 | 1): Overload[] {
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

export const DIVIDING_DURATIONS: Overload[] = [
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
