import { type Column, columnOf, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { MomentFunction } from '../../functions/definition.ts';
import { momentsOf } from '../../kernels/summaries.ts';
import type { Call } from '../../plan/expression.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';

// The last step of the aggregates that compute a float for each group, with NaN for null.

const CHUNK_ROWS = 32_768;
/** Roughly the nanoseconds that a group takes. */
const GROUP_COST = 5;

interface FloatInput {
  readonly floats: Float64Array;
  readonly validity: Uint8Array;
  /** Unless the floats are known: the call that computes them, and the columns of its moments. */
  readonly summary?: { readonly call: Call; readonly moments: Segment };
}

export const FINISH_FLOATS: Task<FloatInput, void> = {
  name: 'finishFloats',
  run({ floats, validity, summary }, { arena, registry, units }) {
    for (const unit of units()) {
      const [from, to] = [unit * CHUNK_ROWS, Math.min(floats.length, (unit + 1) * CHUNK_ROWS)];
      if (summary) {
        const { call, moments } = summary;
        const arrays = moments.columns.map(({ data }) => arena.view(Float64Array, data, moments.rows));
        const compute = (registry.overloadOf(call) as { moments: MomentFunction }).moments;
        computeFloats(compute, call.args.length, arrays, floats, from, to);
      }
      for (let row = from; row < to; row++) validity[row] = Number.isNaN(floats[row]) ? 0 : 1;
    }
  },
};

function computeFloats(
  compute: MomentFunction,
  variables: number,
  arrays: readonly Float64Array[],
  floats: Float64Array,
  from: number,
  to: number,
): void {
  const { count, sums, products } = momentsOf(variables, (cell) => arrays[cell]);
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
  }
}

/** `floats` is an allocation of its own in `scope`. */
export function* columnOfFloats(floats: Float64Array, scope: Scope, summary?: FloatInput['summary']): Work<Column> {
  const rows = floats.length;
  const validity = scope.array(Uint8Array, rows);
  const input = { floats, validity, summary };
  yield* perform({ task: FINISH_FLOATS, input, units: Math.ceil(rows / CHUNK_ROWS), cost: rows * GROUP_COST, scope });
  return columnOf({
    encoding: { form: 'float', lane: 'f64', low: -Infinity, high: Infinity, hasNaN: false },
    data: floats.byteOffset,
    validity: validity.includes(0) ? validity.byteOffset : 0,
    zones: 0,
  });
}
