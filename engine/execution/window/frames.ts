import type { Address } from '../../columns/arena.ts';
import { columnFromValues } from '../../columns/build.ts';
import { type Column, columnOf, columnsOf, type Segment } from '../../columns/column.ts';
import { LANE_BYTES } from '../../columns/lane.ts';
import { Tie, writeNumbers } from '../../columns/ordered-rows.ts';
import type { Scope } from '../../columns/scope.ts';
import { located } from '../../errors.ts';
import type { WindowOverload, WindowRows } from '../../functions/definition.ts';
import { forEach } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { choose } from '../../kernels/scalar.ts';
import type { Call } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type TaskContext, type Work } from '../../scheduling/task.ts';
import { concatSegments } from '../concat.ts';
import { gather } from '../gathering/gather.ts';
import type { RowOrder } from '../sort/order-rows.ts';

/** A call of a window function, with its arguments that vary by row. */
export interface WindowCall extends Pick<WindowRows, 'args' | 'firstKey'> {
  readonly call: Call;
}

/** A thread takes the groups that start within so many places, whose working arrays then stay in its cache. */
const STRETCH_ROWS = 16_384;
/** Roughly the nanoseconds that a function takes for a row. */
const FUNCTION_COST = 10;

const writePicked = routine({
  name: 'writePicked',
  params: { picked: 'i32', order: 'i32', rows: 'i32', sources: 'i32' },
  write({ picked, order, rows, sources }) {
    forEach(rows, (place) => {
      const from = arrayAt('i32', picked).get(place);
      const source = choose(from.below(0), -1, arrayAt('i32', order).get(from.max(0)));
      arrayAt('i32', sources).set(arrayAt('i32', order).get(place), source);
    });
  },
});

interface FrameInput extends WindowCall, Pick<RowOrder, 'order' | 'ties'> {
  /** Takes the function's `numbers`. */
  readonly target?: Column;
  /** Or takes, for each row, the row that it `picks`, or its place among the `values`. */
  readonly sources?: Int32Array;
}

interface FrameOutput {
  hasNulls: boolean;
  overflows: boolean;
  /** By the place at which they start. */
  readonly values: [number, Segment][];
}

export const RUN_FRAMES: Task<FrameInput, FrameOutput> = {
  name: 'runFrames',
  run(input, context) {
    const output: FrameOutput = { hasNulls: false, overflows: false, values: [] };
    const ties = context.arena.view(Uint8Array, input.ties, input.order.length);
    for (const unit of context.units()) {
      const [from, to] = [unit * STRETCH_ROWS, (unit + 1) * STRETCH_ROWS];
      const offset = ties.subarray(from, to).indexOf(Tie.none);
      if (offset < 0 || output.overflows) continue;
      const end = ties.indexOf(Tie.none, to);
      try {
        runStretch(input, from + offset, end < 0 ? ties.length : end, output, context);
      } catch (error) {
        throw located(error, input.call.place);
      }
    }
    return output;
  },
};

function runStretch(
  { call, args, firstKey, order, ties, target, sources }: FrameInput,
  from: number,
  to: number,
  output: FrameOutput,
  { arena, registry, scope, scratch }: TaskContext,
): void {
  const [rows, own] = [to - from, order.subarray(from, to)];
  const window = { scope: scratch.child(), rows, order: own.byteOffset, ties: ties + from, args, firstKey };
  const overload = registry.overloadOf(call) as WindowOverload;
  if ('picks' in overload) {
    writePicked(arena)({ ...window, picked: overload.picks(call, window), sources: sources?.byteOffset as Address });
  } else if (target) {
    const numbers = overload.numbers(call, window);
    if (!numbers) output.overflows = true;
    else if (writeNumbers(window, numbers, target) > 0) output.hasNulls = true;
  } else if (overload.values && sources) {
    output.values.push([from, { rows, columns: [columnFromValues(scope, call.type, overload.values(call, window))] }]);
    for (const [place, row] of own.entries()) sources[row] = from + place;
  }
  window.scope.release();
}

/** Runs a window function over the rows in order, and gives its results in the input's order. */
export function* overFrames(
  windowCall: WindowCall,
  { order, ties }: RowOrder,
  execution: Execution,
  scope: Scope,
): Work<Column> {
  const { call, args } = windowCall;
  const { rows } = args;
  const job = { task: RUN_FRAMES, units: Math.ceil(rows / STRETCH_ROWS), cost: rows * FUNCTION_COST, scope };
  const run = (results: Pick<FrameInput, 'target' | 'sources'>): Work<FrameOutput[]> =>
    perform({ ...job, input: { ...windowCall, order, ties, ...results } });

  const overload = execution.runtime.registry.overloadOf(call) as WindowOverload;
  if ('numbers' in overload) {
    const { encoding, dictionary, nullable } = overload.layout(args);
    const parts = { encoding, dictionary, data: scope.allocate(rows * LANE_BYTES[encoding.lane]), zones: 0 };
    const validity = nullable ? scope.array(Uint8Array, rows).fill(1).byteOffset : 0;
    const outputs = yield* run({ target: columnOf({ ...parts, validity }) });
    if (!outputs.some(({ overflows }) => overflows))
      return columnOf({ ...parts, validity: outputs.some(({ hasNulls }) => hasNulls) ? validity : 0 });
  }

  const sources = scope.array(Int32Array, rows);
  const values = (yield* run({ sources })).flatMap((output) => output.values).sort(([a], [b]) => a - b);
  const source =
    'picks' in overload
      ? columnsOf(args, 0, 1)
      : yield* concatSegments(
          [call.type],
          values.map(([, segment]) => segment),
          execution,
          scope,
        );
  const [column] = (yield* gather(source, sources, scope, true)).columns;
  scope.free(sources.byteOffset);
  return column;
}
