import { columnFromValues } from '../../columns/build.ts';
import type { Column, Segment } from '../../columns/column.ts';
import { readValues } from '../../columns/read.ts';
import type { Scope } from '../../columns/scope.ts';
import { located } from '../../errors.ts';
import type { AggregateOverload } from '../../functions/definition.ts';
import { checked } from '../../functions/signatures.ts';
import { ExprKeys } from '../../plan/expr-keys.ts';
import type { Call, Expr } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { INT32, type Value } from '../../types/data-type.ts';
import { collect } from '../collect.ts';
import { accumulateKept } from '../kept/partials.ts';
import { reachesRegistered } from '../materialize.ts';
import { type Relation, relationOver } from '../relation.ts';
import { columnsTyped } from '../scan/layouts.ts';
import { accumulate } from './accumulate.ts';
import { EXACT_SUM, type Measure, type Summary, typesOfSummary } from './grouping.ts';
import { columnOfMoments } from './moments.ts';

/**
 * The keys and then the calls, for each group in key order, held by `scope`. Each distinct count takes a pass of its
 * own, and the rest share one. All give the same groups in the same order, so their columns are simply put side by
 * side. With `kept`, partial results are cached, and no call picks rows or takes quantiles.
 */
export function* aggregate(
  input: Relation,
  keys: readonly Expr[],
  calls: readonly Call[],
  execution: Execution,
  scope: Scope,
  kept = false,
): Work<Segment> {
  const overloadOf = (call: Call): AggregateOverload =>
    execution.runtime.registry.overloadOf(call) as AggregateOverload;
  const onePass = calls.every((call) => !('distinct' in overloadOf(call)));
  const formulas = onePass ? [] : [...keys, ...calls.flatMap((call) => varyingArguments(call, execution))];
  if (!onePass && reachesRegistered(input, formulas, execution)) {
    const columns = columnsTyped(formulas.map(({ type }) => type));
    const stored = (formula: Expr): Expr => columns[formulas.indexOf(formula)] ?? formula;
    const relation = relationOver(columns, yield* collect(input, formulas, execution, scope));
    const overStored = calls.map((call) => ({ ...call, args: call.args.map(stored) }));
    return yield* aggregate(relation, keys.map(stored), overStored, execution, scope);
  }

  const measures = new Map<Call, Measure>();
  const summaries = new Map<Call, Summary>();
  const distinct: Call[] = [];
  const fractions = new Map<Call, number>();
  for (const call of calls) {
    const overload = overloadOf(call);
    if ('accumulator' in overload) measures.set(call, { accumulator: overload.accumulator, argument: call.args[0] });
    else if ('distinct' in overload) distinct.push(call);
    else if ('quantile' in overload) fractions.set(call, overload.quantile(call));
    else summaries.set(call, { kind: 'pick' in overload ? overload.pick : 'moments', args: call.args });
  }

  const ranked = fractions.size > 0 ? byArgument([...fractions.keys()]) : [];
  const quantiles = ranked.map((alike) => ({
    argument: alike[0].args[0],
    fractions: alike.map((call) => fractions.get(call) as number),
  }));

  // The first pass gives the keys, and counts in the query's stats.
  const gather = kept ? accumulateKept : accumulate;
  const grouping = { keys, measures: [...measures.values()], summaries: [...summaries.values()], quantiles };
  const leader = distinct.length === calls.length ? distinct.shift() : undefined;
  const { rows, columns } = yield* leader
    ? countDistinct(input, keys, leader.args[0], gather, execution, scope)
    : gather(input, grouping, execution, scope);
  const left = columns.slice(keys.length);
  const results = new Map<Call, Column>(leader && [[leader, left[0]]]);
  if (rows === 0) {
    const values = (call: Call): Value[] => (keys.length > 0 ? [] : [overNoRows(call, overloadOf(call))]);
    const empty = calls.map((call) => columnFromValues(scope, call.type, values(call)));
    return { rows: keys.length > 0 ? 0 : 1, columns: [...columns.slice(0, keys.length), ...empty] };
  }

  for (const [call, { accumulator }] of measures) {
    const column = left.shift() as Column;
    results.set(call, accumulator === 'sum' ? fittedSum(call, column, rows, scope) : column);
  }
  for (const [call, summary] of summaries) {
    const own = { rows, columns: left.splice(0, typesOfSummary(summary).length) };
    if (summary.kind !== 'moments') results.set(call, own.columns[0]);
    else results.set(call, yield* columnOfMoments(call, own, scope));
  }
  for (const call of ranked.flat()) results.set(call, left.shift() as Column);
  const again = input.map((branch) => ({ ...branch, counted: false }));
  for (const call of distinct)
    results.set(call, (yield* countDistinct(again, keys, call.args[0], gather, execution, scope)).columns[keys.length]);
  return { rows, columns: [...columns.slice(0, keys.length), ...calls.map((call) => results.get(call) as Column)] };
}

/** The arguments that vary by row. A function reads the `constant` ones, which come last, from its call. */
export function varyingArguments(call: Call, execution: Execution): readonly Expr[] {
  const { params } = execution.runtime.registry.overloadOf(call);
  return call.args.filter((_, n) => !params[Math.min(n, params.length - 1)].constant);
}

/** The calls that have the same first argument, together. */
function byArgument(calls: readonly Call[]): Call[][] {
  const keys = new ExprKeys();
  const numbers = calls.map(({ args }) => keys.of(args[0]));
  return Array.from(new Set(numbers), (number) => calls.filter((_, n) => numbers[n] === number));
}

function overNoRows(call: Call, overload: AggregateOverload): Value {
  const isZero = 'distinct' in overload || ('accumulator' in overload && /count|sum/.test(overload.accumulator));
  return !isZero ? null : call.type.kind === 'float' ? 0 : 0n;
}

/** A sum that passed 64 bits, in its call's own type. */
function fittedSum(call: Call, column: Column, rows: number, scope: Scope): Column {
  if (!column.dictionary) return column;
  try {
    const sums = readValues(scope.arena, EXACT_SUM, column, rows) as (bigint | null)[];
    return columnFromValues(scope, call.type, sums.map(checked(call, (sum: bigint | null) => sum)));
  } catch (error) {
    throw located(error, call.place);
  }
}

/** Groups by the keys and the argument together, and counts those groups: the keys, and then the counts. */
function* countDistinct(
  input: Relation,
  keys: readonly Expr[],
  argument: Expr,
  gather: typeof accumulate,
  execution: Execution,
  scope: Scope,
): Work<Segment> {
  const working = scope.child();
  const pairs = yield* gather(input, { keys: [...keys, argument], measures: [] }, execution, working);
  // Bools are read as the integers that they are stored as, since counting a bool would count only the true one.
  const columns = columnsTyped([
    ...keys.map(({ type }) => type),
    argument.type.kind === 'bool' ? INT32 : argument.type,
  ]);
  const grouping = {
    keys: columns.slice(0, -1),
    measures: [{ accumulator: 'count', argument: columns.at(-1) } as const],
  };
  const counts = yield* accumulate(relationOver(columns, [pairs]), grouping, execution, scope);
  working.release();
  return counts;
}
