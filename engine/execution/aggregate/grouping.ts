import type { Accumulator } from '../../functions/definition.ts';
import { momentCells } from '../../kernels/moments.ts';
import { ExprKeys } from '../../plan/expr-keys.ts';
import type { ColumnRef, Expr } from '../../plan/expression.ts';
import { type DataType, decimal, FLOAT64, INT64 } from '../../types/data-type.ts';
import { columnsTyped } from '../scan/layouts.ts';

/** What to compute for each group. A result has the keys, a column for each measure, and those of each summary. */
export interface Grouping {
  readonly keys: readonly Expr[];
  readonly measures: readonly Measure[];
  readonly summaries?: readonly Summary[];
  /** Their columns come last. They cannot be merged, so all rows are grouped at once. */
  readonly quantiles?: readonly Quantiles[];
}

export interface Measure {
  readonly accumulator: Accumulator;
  /** Only `count` may lack one. */
  readonly argument: Expr | undefined;
}

/**
 * Several numbers that change together, over the rows that have every argument: the moments of one or two variables;
 * or the first argument in the row where the second, or else the row's place, is least or greatest.
 */
export interface Summary {
  readonly kind: 'moments' | 'min' | 'max';
  readonly args: readonly Expr[];
  /** Its arguments are the columns of partial results. */
  readonly merges?: boolean;
}

export interface Quantiles {
  readonly argument: Expr;
  readonly fractions: readonly number[];
}

/** Holds any sum of exact numbers, since a sum may pass its type's range on the way and come back. */
export const EXACT_SUM = decimal(76, 0);

function typeOfMeasure({ accumulator, argument }: Measure): DataType {
  if (accumulator === 'count' || !argument) return INT64;
  if (accumulator !== 'sum') return argument.type;
  return argument.type.kind === 'float' ? FLOAT64 : EXACT_SUM;
}

export function typesOfSummary({ kind, args, merges }: Summary): DataType[] {
  const types = args.map(({ type }) => type);
  if (merges) return types;
  return kind === 'moments' ? Array(momentCells(args.length)).fill(FLOAT64) : [types[0], types[1] ?? INT64, INT64];
}

export function typesOfGrouping({ keys, measures, summaries = [], quantiles = [] }: Grouping): DataType[] {
  return [
    ...keys.map(({ type }) => type),
    ...measures.map(typeOfMeasure),
    ...summaries.flatMap(typesOfSummary),
    ...quantiles.flatMap(({ fractions }) => fractions.map(() => FLOAT64)),
  ];
}

export function formulasOf({ keys, measures, summaries = [], quantiles = [] }: Grouping): Expr[] {
  const formulas = [...keys];
  for (const { argument } of measures) if (argument) formulas.push(argument);
  for (const { args } of summaries) formulas.push(...args);
  for (const { argument } of quantiles) formulas.push(argument);
  return formulas;
}

/** With `formulasOf`, all that tells one grouping without quantiles from another. */
export function outlineOf({ keys, measures, summaries = [] }: Grouping): string {
  const folds = measures.map(({ accumulator, argument }) => `${accumulator}(${argument ? 1 : 0})`);
  return `by ${keys.length}: ${folds} ${summaries.map(({ kind, args }) => `${kind}(${args.length})`)}`;
}

/** A grouping of an operator's own segments, which it reads under these names. */
export interface Regrouping {
  readonly columns: readonly ColumnRef[];
  readonly grouping: Grouping;
}

/** The same grouping of rows that hold its `formulas`, each once. */
export function overStored(grouping: Grouping): Regrouping & { formulas: Expr[] } {
  const numbers = new ExprKeys();
  const distinct = new Map(formulasOf(grouping).map((formula) => [numbers.of(formula), formula]));
  const [identities, formulas] = [[...distinct.keys()], [...distinct.values()]];
  const columns = columnsTyped(formulas.map(({ type }) => type));
  const stored = (formula: Expr): Expr => columns[identities.indexOf(numbers.of(formula))];
  const { keys, measures, summaries = [] } = grouping;
  return {
    formulas,
    columns,
    grouping: {
      keys: keys.map(stored),
      measures: measures.map(({ accumulator, argument }) => ({ accumulator, argument: argument && stored(argument) })),
      summaries: summaries.map((summary) => ({ ...summary, args: summary.args.map(stored) })),
      quantiles: grouping.quantiles?.map(({ argument, fractions }) => ({ argument: stored(argument), fractions })),
    },
  };
}

/** The grouping that merges this one's partial results. */
export function overPartials(grouping: Grouping): Regrouping {
  const columns = columnsTyped(typesOfGrouping(grouping));
  const left = [...columns];
  const keys = left.splice(0, grouping.keys.length);
  const measures = grouping.measures.map(
    ({ accumulator }): Measure => ({
      accumulator: accumulator === 'count' ? 'sum' : accumulator,
      argument: left.shift(),
    }),
  );
  const summaries = grouping.summaries?.map(
    (summary): Summary => ({ kind: summary.kind, args: left.splice(0, typesOfSummary(summary).length), merges: true }),
  );
  return { columns, grouping: { keys, measures, summaries } };
}
