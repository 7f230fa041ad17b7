import { columnFromNumbers } from '../../columns/build.ts';
import { type Column, columnsOf, ownersOf, type Segment, sliceSegment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { Series } from '../../columns/series.ts';
import { located } from '../../errors.ts';
import type { AggregateOverload } from '../../functions/definition.ts';
import type { Call, Expr } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { itemTask, perform, performEach, type Task, type Work } from '../../scheduling/task.ts';
import type { DataType } from '../../types/data-type.ts';
import { collectTogether } from '../collect.ts';
import { gather } from '../gather.ts';
import type { Relation } from '../relation.ts';
import { type Groups, groupRows, type Stretch, stretchesOf } from '../sort/groups.ts';
import { ascending } from '../sort/order-rows.ts';

// Aggregates such as `median` need all of a group's rows at once, so the rows are sorted into their groups.

/** A call with its arguments' columns, whose rows are in the order of the groups. */
export interface GroupedCall {
  readonly call: Call;
  readonly args: Segment;
}

/** The arguments that vary by row. A function reads the `constant` ones, which come last, from its call. */
export function varyingArguments(call: Call, execution: Execution): readonly Expr[] {
  const { params } = execution.runtime.registry.overloadOf(call);
  return call.args.filter((_, n) => !params[Math.min(n, params.length - 1)].constant);
}

/** Splits columns among calls, as `varyingArguments` lists them. */
export function groupedCalls(calls: readonly Call[], args: Segment, execution: Execution): GroupedCall[] {
  let end = 0;
  return calls.map((call) => {
    const start = end;
    end += varyingArguments(call, execution).length;
    return { call, args: columnsOf(args, start, end) };
  });
}

export function seriesOf(
  scope: Scope,
  types: readonly { readonly type: DataType }[],
  { rows, columns }: Segment,
): Series[] {
  return columns.map((column, n) => new Series(scope.arena, types[n].type, column, rows));
}

interface ReduceInput extends Pick<Groups, 'starts'> {
  readonly stretches: readonly Stretch[];
  /** `results` has one place a group: floats for `reduce`, and row numbers for `pick`. */
  readonly calls: readonly (GroupedCall & { readonly results: Float64Array | Int32Array })[];
}

export const REDUCE_GROUPS: Task<ReduceInput, void> = {
  name: 'reduceGroups',
  run({ starts, stretches, calls }, { registry, scratch, units }) {
    for (const unit of units()) {
      const { call, args, results } = calls[unit % calls.length];
      const { firstGroup, endGroup } = stretches[Math.floor(unit / calls.length)];
      const first = starts[firstGroup];
      const series = seriesOf(scratch, call.args, sliceSegment(args, first, starts[endGroup]));
      const overload = registry.overloadOf(call) as AggregateOverload;
      try {
        const compute =
          'pick' in overload ? overload.pick(call) : 'reduce' in overload ? overload.reduce(call) : undefined;
        for (let group = firstGroup; compute && group < endGroup; group++) {
          const result = compute(series, starts[group] - first, starts[group + 1] - first);
          results[group] = 'pick' in overload && result >= 0 ? result + first : result;
        }
      } catch (error) {
        throw located(error, call.place);
      }
    }
  },
};

/** NaN stands for null. */
export function columnOfFloats(scope: Scope, type: DataType, floats: Float64Array): Column {
  const validity = new Uint8Array(floats.length);
  for (let row = 0; row < floats.length; row++) validity[row] = Number.isNaN(floats[row]) ? 0 : 1;
  return columnFromNumbers(scope, type, floats, validity);
}

export const STORE_FLOATS = itemTask<{ type: DataType; floats: Float64Array }, Column>(
  'storeFloats',
  ({ type, floats }, { scope }) => columnOfFloats(scope, type, floats),
);

/** Roughly the nanoseconds that a function in TypeScript takes for a row. */
export const ROW_COST = 15;

/** The column for a function's results: floats with NaN for null, or rows of its first argument with -1 for null. */
function* columnOfResults(
  { call, args }: GroupedCall,
  results: Float64Array | Int32Array,
  execution: Execution,
  scope: Scope,
): Work<Column> {
  if (results instanceof Int32Array)
    return (yield* gather(columnsOf(args, 0, 1), results, execution, scope, true)).columns[0];
  const options = { cost: results.length * ROW_COST, scope };
  return (yield* performEach(STORE_FLOATS, [{ type: call.type, floats: results }], options))[0];
}

/** A column for each call, with a row for each group in key order, held by `scope`. There is at least one group. */
export function* reduceGroups(
  input: Relation,
  keys: readonly Expr[],
  calls: readonly Call[],
  execution: Execution,
  scope: Scope,
): Work<Column[]> {
  const working = scope.child();
  const formulas = [...keys, ...calls.flatMap((call) => varyingArguments(call, execution))];
  const rows = yield* collectTogether(input, formulas, execution, working);
  const groups = yield* groupRows(
    rows,
    keys.map(({ type }) => ascending(type)),
    keys.length,
    execution,
    working,
  );
  const unordered = columnsOf(rows, keys.length);
  const args = groups.order ? yield* gather(unordered, groups.order, execution, working) : unordered;

  const count = groups.starts.length - 1;
  const grouped = groupedCalls(calls, args, execution).map((call) => {
    const picks = 'pick' in execution.runtime.registry.overloadOf(call.call);
    return { ...call, results: picks ? working.array(Int32Array, count) : working.array(Float64Array, count) };
  });
  const stretches = stretchesOf(groups);
  yield* perform({
    task: REDUCE_GROUPS,
    input: { starts: groups.starts, stretches, calls: grouped },
    units: stretches.length * calls.length,
    cost: rows.rows * calls.length * ROW_COST,
    scope: working,
  });
  const columns: Column[] = [];
  for (const call of grouped) columns.push(yield* columnOfResults(call, call.results, execution, working));
  scope.hold(ownersOf([{ rows: count, columns }]));
  working.release();
  return columns;
}
