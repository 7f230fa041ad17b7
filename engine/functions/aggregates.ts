import { BodkinError } from '../errors.ts';
import { type Expr, literal } from '../plan/expression.ts';
import { type DataType, decimal, FLOAT64, INT64, MAX_PRECISION, NULL } from '../types/data-type.ts';
import { ACROSS } from './across.ts';
import { asDecimal, sumType } from './coercion.ts';
import type {
  FunctionDefinition,
  FunctionFamily,
  MomentFunction,
  Overload,
  Parameter,
  Rewriter,
} from './definition.ts';
import type { Extreme } from './extremes.ts';
import { constantOf } from './signatures.ts';
import { sqlCorrelation, sqlCount, sqlCountDistinct, sqlPick, sqlSum } from './sql/aggregates.ts';
import { sqlFunction } from './sql/form.ts';
import { sqlExtreme } from './sql/logic.ts';

const given = { x: [4, 1, null, 3], w: [1, 2, 3, 2], name: ['a', 'b', 'c', 'd'] };

function param(type: Parameter['type'], name = 'x'): Parameter {
  return { name, type };
}

const firstType = ([x]: readonly Expr[]): DataType => x.type;

/** An aggregate that is written in terms of others. */
function derived(
  params: readonly Parameter[],
  returns: Parameter['type'],
  rewrite: (args: readonly Expr[], rewriter: Rewriter) => Expr,
): Overload {
  return { kind: 'rewrite', aggregates: true, params, returns, rewrite };
}

function fromMoments(params: readonly Parameter[], moments: MomentFunction): Overload {
  return { kind: 'aggregate', params, returns: FLOAT64, moments };
}

function picking(params: readonly Parameter[], pick: Extreme): Overload {
  return { kind: 'aggregate', params, returns: firstType, pick };
}

/** A sum of integers that is not limited to int64, for results that are floats anyway. */
function wideSum(x: Expr, rewriter: Rewriter): Expr {
  return rewriter.call('sum', x.type.kind === 'int' ? rewriter.cast(x, decimal(MAX_PRECISION, 0)) : x);
}

/** `x` in a type whose product with `w` cannot overflow: an exact one if there is such, since the mean is a float. */
function asFactor(x: Expr, w: Expr, rewriter: Rewriter): Expr {
  if (x.type.kind === 'float' || w.type.kind === 'float') return x;
  const [own, other] = [asDecimal(x.type), asDecimal(w.type)];
  return rewriter.cast(x, own.precision + other.precision <= MAX_PRECISION ? own : FLOAT64);
}

function mean([x]: readonly Expr[], rewriter: Rewriter): Expr {
  const number = x.type.kind === 'bool' ? rewriter.cast(x, INT64) : x;
  return rewriter.call('divide', wideSum(number, rewriter), rewriter.call('count', number));
}

function extreme(name: Extreme, description: string, result: number): FunctionDefinition {
  return {
    name,
    description: `${description} With several arguments or a list, it works within each row.`,
    example: { formula: `${name}(x)`, given, result },
    sql: sqlExtreme(name),
    overloads: [...ACROSS[name], { kind: 'aggregate', params: [param('any')], returns: firstType, accumulator: name }],
  };
}

const DISTINCT: Overload = { kind: 'aggregate', params: [param('any')], returns: INT64, distinct: true };

const FIRST = picking([param('any')], 'min');

export const AGGREGATES: FunctionFamily = {
  title: 'Aggregates',
  functions: [
    {
      name: 'count',
      description: 'With no argument, the rows. With one, the values present, or the true ones of a condition.',
      example: { formula: 'count(x)', given, result: 3 },
      sql: sqlCount,
      overloads: [
        { kind: 'aggregate', params: [{ ...param('any'), optional: true }], returns: INT64, accumulator: 'count' },
      ],
    },
    {
      name: 'sum',
      description:
        'The total: 0 over no rows, and null over rows that are all null. With several arguments or a list, it works within each row.',
      example: { formula: 'sum(x)', given, result: 8 },
      sql: sqlSum,
      overloads: [
        ...(['number', 'duration'] as const).map(
          (type): Overload => ({
            kind: 'aggregate',
            params: [param(type)],
            returns: ([x]) => sumType(x.type),
            accumulator: 'sum',
          }),
        ),
        derived([param('bool')], INT64, ([x], rewriter) => rewriter.call('sum', rewriter.cast(x, INT64))),
        ...ACROSS.sum,
      ],
    },
    {
      name: 'avg',
      aliases: ['mean'],
      description: 'The mean of the values present. With several arguments or a list, it works within each row.',
      example: { formula: 'avg(w)', given, result: 2 },
      overloads: [
        derived([param('number')], FLOAT64, mean),
        derived([param('duration')], 'duration', mean),
        derived([param('bool')], FLOAT64, mean),
        ...ACROSS.avg,
      ],
    },
    extreme('min', 'The least value.', 1),
    extreme('max', 'The greatest value.', 4),
    {
      name: 'countDistinct',
      description: 'How many different values are present.',
      example: { formula: 'countDistinct(w)', given, result: 3 },
      sql: sqlCountDistinct,
      overloads: [DISTINCT],
    },
    {
      name: 'approxDistinct',
      description: 'Like `countDistinct`, for callers that would accept an estimate. The count is exact.',
      example: { formula: 'approxDistinct(w)', given, result: 3 },
      sql: sqlCountDistinct,
      overloads: [DISTINCT],
    },
    {
      name: 'first',
      description: 'The first value present.',
      example: { formula: 'first(x)', given, result: 4 },
      sql: sqlPick('min'),
      needsOrder: true,
      overloads: [FIRST],
    },
    {
      name: 'last',
      description: 'The last value present.',
      example: { formula: 'last(x)', given, result: 3 },
      sql: sqlPick('max'),
      needsOrder: true,
      overloads: [picking([param('any')], 'max')],
    },
    {
      name: 'anyValue',
      description: 'One of the values present. Unlike `first`, it needs no order, so it suits a Trino table.',
      example: { formula: 'anyValue(x)', given: { x: [null, 4] }, result: 4 },
      sql: sqlPick('min'),
      overloads: [FIRST],
    },
    {
      name: 'median',
      description:
        'The middle value, or the mean of the middle two. With several arguments or a list, it works within each row.',
      example: { formula: 'median(x)', given, result: 3 },
      overloads: [
        { kind: 'aggregate', params: [param(FLOAT64)], returns: FLOAT64, quantile: () => 0.5 },
        ...ACROSS.median,
      ],
    },
    {
      name: 'percentile',
      description:
        'The value at the fraction `p`, from 0 to 1, of the sorted values. It interpolates between neighbours.',
      example: { formula: 'percentile(x, 0.75)', given, result: 3.5 },
      overloads: [
        {
          kind: 'aggregate',
          params: [param(FLOAT64), { ...param(FLOAT64, 'p'), constant: true }],
          returns: ([, p]) => {
            const fraction = constantOf<number>(p) ?? NaN;
            if (fraction >= 0 && fraction <= 1) return FLOAT64;
            throw new BodkinError('invalid_formula', 'The p of percentile runs from 0 to 1: write 0.9 for the 90th.');
          },
          quantile: ({ args: [, p] }) => constantOf<number>(p) as number,
        },
      ],
    },
    {
      name: 'var',
      description: 'The sample variance. It is null with fewer than two values.',
      example: { formula: 'var(2 * w)', given: { w: [1, 2, 3] }, result: 4 },
      sql: sqlFunction('var_samp'),
      overloads: [fromMoments([param(FLOAT64)], (count, xx) => (count < 2 ? NaN : xx / (count - 1)))],
    },
    {
      name: 'std',
      description: 'The sample standard deviation. It is null with fewer than two values.',
      example: { formula: 'std(2 * w)', given: { w: [1, 2, 3] }, result: 2 },
      overloads: [
        derived([param(FLOAT64)], FLOAT64, ([x], rewriter) => rewriter.call('sqrt', rewriter.call('var', x))),
      ],
    },
    {
      name: 'absSum',
      description: 'The total of the absolute values.',
      example: { formula: 'absSum(x - 2)', given, result: 4 },
      overloads: [
        derived([param('number')], 'number', ([x], rewriter) => rewriter.call('sum', rewriter.call('abs', x))),
      ],
    },
    {
      name: 'wsum',
      description: 'The total of `x * w`.',
      example: { formula: 'wsum(x, w)', given, result: 12 },
      overloads: [
        derived([param('number'), param('number', 'w')], 'number', ([x, w], rewriter) =>
          rewriter.call('sum', rewriter.call('multiply', x, w)),
        ),
      ],
    },
    {
      name: 'wavg',
      description: 'The mean of `x` weighted by `w`, over the rows that have both.',
      example: { formula: 'wavg(x, w)', given, result: 2.4 },
      overloads: [
        derived([param('number'), param('number', 'w')], FLOAT64, ([x, w], rewriter) => {
          const counted = rewriter.call('ifElse', rewriter.call('isNull', x), literal(NULL, null), w);
          return rewriter.call(
            'divide',
            rewriter.call('sum', rewriter.call('multiply', asFactor(x, w, rewriter), w)),
            wideSum(counted, rewriter),
          );
        }),
      ],
    },
    {
      name: 'argMin',
      description: '`x` in the first row where `by` is least, among the rows that have both.',
      example: { formula: 'argMin(name, x)', given, result: 'b' },
      sql: sqlPick('min'),
      overloads: [picking([param('any'), param('any', 'by')], 'min')],
    },
    {
      name: 'argMax',
      description: '`x` in the first row where `by` is greatest, among the rows that have both.',
      example: { formula: 'argMax(name, x)', given, result: 'a' },
      sql: sqlPick('max'),
      overloads: [picking([param('any'), param('any', 'by')], 'max')],
    },
    {
      name: 'corr',
      description: "Pearson's correlation, over the rows that have both. It is null if either does not vary.",
      example: { formula: 'corr(x, y)', given: { x: [1, 1, 3, 3], y: [4, 4, 0, 0] }, result: -1 },
      sql: sqlCorrelation,
      overloads: [
        fromMoments([param(FLOAT64), param(FLOAT64, 'y')], (_, xx, yy, xy) =>
          xx === 0 || yy === 0 ? NaN : Math.max(-1, Math.min(1, xy / Math.sqrt(xx) / Math.sqrt(yy))),
        ),
      ],
    },
  ],
};
