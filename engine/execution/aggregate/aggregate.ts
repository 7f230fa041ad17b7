import { columnFromValues } from '../../columns/build.ts';
import type { Column, Segment } from '../../columns/column.ts';
import { readValues } from '../../columns/read.ts';
import type { Scope } from '../../columns/scope.ts';
import { located } from '../../errors.ts';
import type { AggregateOverload } from '../../functions/definition.ts';
import { checked } from '../../functions/signatures.ts';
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
import { EXACT_SUM, type Measure } from './plan.ts';
import { reduceGroups, varyingArguments } from './whole-groups.ts';

/**
 * The keys and then the calls, for each group in key order, held by `scope`. Each kind of aggregate is computed in its
 * own way. All give the same groups in the same order, so their columns are simply put side by side. With `kept`,
 * partial results are cached.
 */
export function* aggregate(
  input: Relation,
  keys: readonly Expr[],
  calls: readonly Call[],
  execution: Execution,
  scope: Scope,
  kept = false,
): Work<Segment> {
  const gather = kept ? accumulateKept : accumulate;
  const formulas = [...keys, ...calls.flatMap((call) => varyingArguments(call, execution))];
  const onePass = calls.every((call) => 'accumulator' in execution.runtime.registry.overloadOf(call));
  if (!onePass && reachesRegistered(input, formulas, execution)) {
    const columns = columnsTyped(formulas.map(({ type }) => type));
    const stored = (formula: Expr): Expr => columns[formulas.indexOf(formula)] ?? formula;
    const relation = relationOver(columns, yield* collect(input, formulas, execution, scope));
    const overStored = calls.map((call) => ({ ...call, args: call.args.map(stored) }));
    return yield* aggregate(relation, keys.map(stored), overStored, execution, scope);
  }

  const overloads = new Map(
    calls.map((call) => [call, execution.runtime.registry.overloadOf(call) as AggregateOverload]),
  );
  const measures = new Map<Call, Measure>();
  for (const [call, overload] of overloads) {
    if ('accumulator' in overload) measures.set(call, { accumulator: overload.accumulator, argument: call.args[0] });
  }
  const { rows, columns } = yield* gather(input, { keys, measures: [...measures.values()] }, execution, scope);
  if (rows === 0) {
    const values = (call: Call): Value[] =>
      keys.length > 0 ? [] : [overNoRows(call, overloads.get(call) as AggregateOverload)];
    const results = calls.map((call) => columnFromValues(scope, call.type, values(call)));
    return { rows: keys.length > 0 ? 0 : 1, columns: [...columns.slice(0, keys.length), ...results] };
  }

  const results = new Map<Call, Column>();
  for (const [n, [call, { accumulator }]] of [...measures].entries()) {
    const column = columns[keys.length + n];
    results.set(call, accumulator === 'sum' ? fittedSum(call, column, rows, scope) : column);
  }
  const again = input.map((branch) => ({ ...branch, counted: false }));
  for (const [call, overload] of overloads) {
    if ('distinct' in overload)
      results.set(call, yield* countDistinct(again, keys, call.args[0], gather, execution, scope));
  }
  const others = [...overloads.keys()].filter((call) => !results.has(call));
  if (others.length > 0) {
    for (const [n, column] of (yield* reduceGroups(again, keys, others, execution, scope)).entries())
      results.set(others[n], column);
  }
  return { rows, columns: [...columns.slice(0, keys.length), ...calls.map((call) => results.get(call) as Column)] };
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

/** Groups by the keys and the argument together, and counts those groups. */
function* countDistinct(
  input: Relation,
  keys: readonly Expr[],
  argument: Expr,
  gather: typeof accumulate,
  execution: Execution,
  scope: Scope,
): Work<Column> {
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
  return counts.columns[keys.length];
}
