import { type Column, columnOf, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { MomentFunction } from '../../functions/definition.ts';
import { type Moments, momentsOf } from '../../kernels/moments.ts';
import type { Call } from '../../plan/expression.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';

const CHUNK_ROWS = 32_768;
/** Roughly the nanoseconds that a group takes. */
const GROUP_COST = 8;

interface Results {
  readonly floats: Float64Array;
  readonly validity: Uint8Array;
}

export const FINISH_MOMENTS: Task<{ call: Call; summary: Segment; results: Results }, void> = {
  name: 'finishMoments',
  run({ call, summary: { rows, columns }, results }, { arena, registry, units }) {
    const compute = (registry.overloadOf(call) as { moments: MomentFunction }).moments;
    const moments = momentsOf(call.args.length, (cell) => arena.view(Float64Array, columns[cell].data, rows));
    for (const unit of units())
      finish(compute, moments, results, unit * CHUNK_ROWS, Math.min(rows, (unit + 1) * CHUNK_ROWS));
  },
};

function finish(
  compute: MomentFunction,
  { count, sums, products }: Moments<Float64Array>,
  { floats, validity }: Results,
  from: number,
  to: number,
): void {
  const [x, y = x] = sums;
  const [xx, yy = xx, xy = xx] = products;
  for (let row = from; row < to; row++) {
    const n = count[row];
    floats[row] = compute(
      n,
      Math.max(0, xx[row] - (x[row] * x[row]) / n),
      Math.max(0, yy[row] - (y[row] * y[row]) / n),
      xy[row] - (x[row] * y[row]) / n,
    );
    validity[row] = Number.isNaN(floats[row]) ? 0 : 1;
  }
}

/** A call's result for each group, from the columns of its summary. */
export function* columnOfMoments(call: Call, summary: Segment, scope: Scope): Work<Column> {
  const { rows } = summary;
  const [floats, validity] = [scope.array(Float64Array, rows), scope.array(Uint8Array, rows)];
  const input = { call, summary, results: { floats, validity } };
  yield* perform({ task: FINISH_MOMENTS, input, units: Math.ceil(rows / CHUNK_ROWS), cost: rows * GROUP_COST, scope });
  return columnOf({
    encoding: { form: 'float', lane: 'f64', low: -Infinity, high: Infinity, hasNaN: false },
    data: floats.byteOffset,
    validity: validity.includes(0) ? validity.byteOffset : 0,
    zones: 0,
  });
}
