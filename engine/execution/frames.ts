import { columnFromValues } from '../columns/build.ts';
import { type Column, columnsOf, type Segment, sliceSegment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import { located } from '../errors.ts';
import type { Frame, FrameFunction, WindowOverload } from '../functions/definition.ts';
import type { Expr } from '../plan/expression.ts';
import type { Execution } from '../scheduling/execution.ts';
import { perform, type Task, type TaskContext, type Work } from '../scheduling/task.ts';
import type { Value } from '../types/data-type.ts';
import { columnOfFloats, type GroupedCall, groupedCalls, ROW_COST, seriesOf } from './aggregate/whole-groups.ts';
import { concatSegments } from './concat.ts';
import { gather } from './gather.ts';
import { type Groups, labelRows, type Stretch, stretchesOf } from './sort/groups.ts';

/** The `orderBy` keys. */
interface OrderKeys {
  readonly types: readonly Pick<Expr, 'type'>[];
  readonly keys: Segment;
}

interface FrameInput extends Pick<Groups, 'starts'> {
  readonly stretches: readonly Stretch[];
  readonly order: OrderKeys;
  /** A function that picks rows writes them to `picked`. The others give a column for each stretch. */
  readonly calls: readonly (GroupedCall & { readonly picked?: Int32Array })[];
}

export const RUN_FRAMES: Task<FrameInput, [number, Segment][]> = {
  name: 'runFrames',
  run: (input, context) =>
    Array.from(context.units(), (unit) => {
      const call = input.calls[unit % input.calls.length];
      try {
        return [unit, runStretch(input, call, input.stretches[Math.floor(unit / input.calls.length)], context)];
      } catch (error) {
        throw located(error, call.call.place);
      }
    }),
};

function runStretch(
  { starts, order }: FrameInput,
  { call, args, picked }: FrameInput['calls'][number],
  { firstGroup, endGroup }: Stretch,
  { registry, scope }: TaskContext,
): Segment {
  const [first, end] = [starts[firstGroup], starts[endGroup]];
  const rows = end - first;
  const series = seriesOf(scope, call.args, sliceSegment(args, first, end));
  const orderSeries = seriesOf(scope, order.types, sliceSegment(order.keys, first, end));
  function fill<Results>(compute: FrameFunction<Results>, results: Results): Results {
    for (let group = firstGroup; group < endGroup; group++) {
      const frame: Frame = {
        args: series,
        order: orderSeries,
        from: starts[group] - first,
        to: starts[group + 1] - first,
      };
      compute(frame, results);
    }
    return results;
  }

  const overload = registry.overloadOf(call) as WindowOverload;
  if ('picks' in overload) {
    const own = fill(overload.picks(call), (picked as Int32Array).subarray(first, end));
    for (let row = 0; row < rows; row++) if (own[row] >= 0) own[row] += first;
    return { rows, columns: [] };
  }
  if ('values' in overload && !series[0].addsExactly) {
    return { rows, columns: [columnFromValues(scope, call.type, fill(overload.values(call), new Array<Value>(rows)))] };
  }
  return { rows, columns: [columnOfFloats(scope, call.type, fill(overload.numbers(call), new Float64Array(rows)))] };
}

/** Runs window functions over the rows in order, and puts their results back in the input's order. */
export function* overFrames(
  unordered: readonly GroupedCall[],
  groups: Groups,
  order: OrderKeys,
  execution: Execution,
  scope: Scope,
): Work<readonly Column[]> {
  if (unordered.length === 0) return [];
  const { rows } = order.keys;
  const overloadOf = ({ call }: GroupedCall): WindowOverload =>
    execution.runtime.registry.overloadOf(call) as WindowOverload;
  const keys = unordered.some((call) => overloadOf(call).readsOrder) ? order.keys : columnsOf(order.keys, 0, 0);
  const together = { rows, columns: [...keys.columns, ...unordered.flatMap(({ args }) => args.columns)] };
  const sorted = groups.order ? yield* gather(together, groups.order, execution, scope) : together;
  const calls = groupedCalls(
    unordered.map(({ call }) => call),
    columnsOf(sorted, keys.columns.length),
    execution,
  ).map((call) => ({
    ...call,
    picked: 'picks' in overloadOf(call) ? scope.array(Int32Array, rows) : undefined,
  }));

  const stretches = stretchesOf(groups);
  const input = {
    starts: groups.starts,
    stretches,
    calls,
    order: { ...order, keys: columnsOf(sorted, 0, keys.columns.length) },
  };
  const outputs = yield* perform({
    task: RUN_FRAMES,
    input,
    units: stretches.length * calls.length,
    cost: rows * calls.length * ROW_COST,
    scope,
  });
  const byUnit = new Map(outputs.flat());
  const columns: Column[] = [];
  for (const [n, { call, args, picked }] of calls.entries()) {
    const parts = stretches.map((_, stretch) => byUnit.get(stretch * calls.length + n) as Segment);
    const result = picked
      ? yield* gather(columnsOf(args, 0, 1), picked, execution, scope, true)
      : yield* concatSegments([call.type], parts, execution, scope);
    columns.push(result.columns[0]);
  }
  if (!groups.order) return columns;
  return (yield* gather({ rows, columns }, yield* labelRows(groups, 'place', scope), execution, scope)).columns;
}
