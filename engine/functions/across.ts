import { balanced } from '../balanced.ts';
import { BodkinError } from '../errors.ts';
import { type Call, type Expr, literal } from '../plan/expression.ts';
import { comparerOf } from '../types/compare.ts';
import { scaleOf } from '../types/convert.ts';
import { type DataType, FLOAT64, INT64, isNumeric, NULL, typeName, type Value } from '../types/data-type.ts';
import { magnitude, nearestFloat } from '../types/exact.ts';
import { sumType } from './coercion.ts';
import type { FunctionFamily, Overload, Parameter, Rewriter, RowFunction } from './definition.ts';
import { type Extreme, emitExtreme, emitExtremeText, lowerOrdered } from './extremes.ts';
import { checked, itemTypeOf, sharedType } from './signatures.ts';

/** Gives one value for several, of which none is null or NaN, and there is at least one. */
type Reducer = (values: never[]) => Value;

const LIST: readonly Parameter[] = [{ name: 'list', type: 'list' }];

function several(type: Parameter['type']): readonly Parameter[] {
  return [
    { name: 'a', type },
    { name: 'b', type, repeats: true },
  ];
}

function skippingNulls(reduce: Reducer): (values: readonly Value[]) => Value {
  return (values) => {
    const present = values.filter((value) => value !== null && !Number.isNaN(value));
    return present.length === 0 ? null : reduce(present as never[]);
  };
}

function overList(returns: (item: DataType) => DataType, reducer: (item: DataType, call: Call) => Reducer): Overload {
  return {
    kind: 'scalar',
    params: LIST,
    returns: ([list]) => returns(itemTypeOf(list)),
    prepare: (call) => skippingNulls(reducer(itemTypeOf(call.args[0]), call)),
  };
}

function overArguments(reducer: (type: DataType) => Reducer): (call: Call) => RowFunction {
  return (call) => {
    const reduce = skippingNulls(reducer(call.args[0].type));
    return (...values: Value[]) => reduce(values);
  };
}

function extreme(which: Extreme): Overload[] {
  const sign = which === 'min' ? 1 : -1;
  const reducer = (type: DataType): Reducer => {
    const compare = comparerOf(type);
    return (values: Value[]) => values.reduce((best, value) => (sign * compare(value, best) < 0 ? value : best));
  };
  return [
    {
      kind: 'scalar',
      params: several('any'),
      unify: sharedType,
      returns: ([first]) => first.type,
      takesNulls: true,
      neverFails: true,
      emit: (emitter, { args, type }) =>
        type.kind === 'string'
          ? args.map((arg) => emitter.coded(arg)).reduce((a, b) => emitExtremeText(emitter, which, a, b))
          : lowerOrdered(emitter, args)?.reduce((a, b) => emitExtreme(emitter, which, a, b)),
      prepare: overArguments(reducer),
    },
    overList((item) => item, reducer),
  ];
}

function total(terms: readonly Expr[], rewriter: Rewriter): Expr {
  return balanced(terms, (a, b) => rewriter.call('add', a, b));
}

function totalOfPresent(args: readonly Expr[], rewriter: Rewriter): Expr {
  return total(
    args.map((arg) => rewriter.call('coalesce', arg, literal(INT64, 0n))),
    rewriter,
  );
}

function sumOfArguments(args: readonly Expr[], rewriter: Rewriter): Expr {
  const nonePresent = rewriter.call('isNull', rewriter.call('coalesce', ...args));
  return rewriter.call('ifElse', nonePresent, literal(NULL, null), totalOfPresent(args, rewriter));
}

/** Integers are added as floats, which cannot overflow. With none present the division by zero gives null. */
function averageOfArguments(args: readonly Expr[], rewriter: Rewriter, absolute: boolean): Expr {
  const terms = args.map((arg) => (arg.type.kind === 'decimal' ? arg : rewriter.cast(arg, FLOAT64)));
  const counts = args.map((arg) => rewriter.cast(rewriter.call('not', rewriter.call('isNull', arg)), INT64));
  const sum = totalOfPresent(absolute ? terms.map((term) => rewriter.call('abs', term)) : terms, rewriter);
  return rewriter.call('divide', sum, total(counts, rewriter));
}

function numberItem(item: DataType): DataType {
  if (isNumeric(item) || item.kind === 'null') return item;
  throw new BodkinError('invalid_formula', `This needs a list of numbers, not of ${typeName(item)}.`);
}

const floatResult = (item: DataType): DataType => numberItem(item) && FLOAT64;
const addFloats = (values: number[]): number => values.reduce((sum, x) => sum + x);
const addExactly = (values: bigint[]): bigint => values.reduce((sum, n) => sum + n);

function sumReducer(item: DataType, call: Call): Reducer {
  return item.kind === 'float' ? addFloats : checked(call, addExactly);
}

function averageReducer(item: DataType, absolute: boolean): Reducer {
  if (item.kind === 'float') return (xs: number[]) => addFloats(absolute ? xs.map(Math.abs) : xs) / xs.length;
  const nearest = nearestFloat(scaleOf(item));
  return (ns: bigint[]) => nearest(addExactly(absolute ? ns.map(magnitude) : ns)) / ns.length;
}

function average(absolute: boolean): Overload[] {
  return [
    {
      kind: 'rewrite',
      params: several('number'),
      returns: FLOAT64,
      rewrite: (args, rewriter) => averageOfArguments(args, rewriter, absolute),
    },
    overList(floatResult, (item) => averageReducer(item, absolute)),
  ];
}

function medianReducer(item: DataType): Reducer {
  const compare = comparerOf(item);
  const averageOf = averageReducer(item, false);
  return (values) => averageOf(values.sort(compare).slice((values.length - 1) >> 1, (values.length >> 1) + 1));
}

/** The forms of the aggregates that work within a row: over two or more arguments, or over a list. */
export const ACROSS: Readonly<Record<'min' | 'max' | 'sum' | 'avg' | 'median', readonly Overload[]>> = {
  min: extreme('min'),
  max: extreme('max'),
  sum: [
    { kind: 'rewrite', params: several('number'), returns: 'number', rewrite: sumOfArguments },
    overList((item) => sumType(item.kind === 'duration' ? item : numberItem(item)), sumReducer),
  ],
  avg: average(false),
  median: [
    {
      kind: 'scalar',
      params: several('number'),
      unify: sharedType,
      returns: FLOAT64,
      takesNulls: true,
      prepare: overArguments(medianReducer),
    },
    overList(floatResult, medianReducer),
  ],
};

export const ACROSS_ARGUMENTS: FunctionFamily = {
  title: 'Across arguments',
  functions: [
    {
      name: 'absAvg',
      description:
        'The mean of the absolute values of its arguments, or of a list, skipping nulls. ' +
        '`min`, `max`, `sum`, `avg` and `median` also work across arguments and lists.',
      example: { formula: 'absAvg(-4, 2, null)', result: 3 },
      overloads: average(true),
    },
  ],
};
