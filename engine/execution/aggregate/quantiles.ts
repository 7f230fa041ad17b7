import type { Scope } from '../../columns/scope.ts';
import { port } from '../../kernels/operand.ts';
import { selectQuantiles } from '../../kernels/selection.ts';
import type { Expr } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import { collectTogether } from '../collect.ts';
import type { Relation } from '../relation.ts';
import { columnsTyped } from '../scan/layouts.ts';
import { blocksBetween, runnerOf, type SortedScan, scanOf, sortRows } from './sorted-rows.ts';

// A quantile needs all of a group's values at once, so the rows are sorted into their groups.

const FLOAT_BYTES = Float64Array.BYTES_PER_ELEMENT;
/** The port of the floats that a program writes. */
const FLOATS = 0;

interface QuantileInput {
  /** Its program writes the values as floats, with NaN for null. */
  readonly sorted: SortedScan;
  readonly hasNulls: boolean;
  readonly fractions: readonly number[];
  /** For each fraction, a float for each group. */
  readonly results: readonly Float64Array[];
}

export const SELECT_QUANTILES: Task<QuantileInput, void> = {
  name: 'selectQuantiles',
  run({ sorted, hasNulls, fractions, results }, context) {
    const { arena, scratch } = context;
    const runner = runnerOf(sorted, context);
    for (const unit of context.units()) {
      const { firstGroup, endGroup } = sorted.stretches[unit];
      const [from, to] = [sorted.starts[firstGroup], sorted.starts[endGroup]];
      const floats = scratch.allocate((to - from) * FLOAT_BYTES);
      for (const block of blocksBetween(sorted, from, to, runner)) {
        runner.ports[FLOATS] = floats + (block.place - from) * FLOAT_BYTES;
        runner.run(block);
      }
      for (const [n, p] of fractions.entries()) {
        const select = selectQuantiles(arena, hasNulls);
        select({
          floats,
          starts: sorted.starts.subarray(firstGroup).byteOffset,
          groups: endGroup - firstGroup,
          p,
          results: results[n].subarray(firstGroup).byteOffset,
          seed: Math.random() * 2 ** 32,
        });
      }
      scratch.free(floats);
    }
  },
};

/** Roughly the nanoseconds that a selection takes for a row. */
const ROW_COST = 6;

/** For each fraction, a float for each group in key order, with NaN for null. There is at least one group. */
export function* quantiles(
  input: Relation,
  keys: readonly Expr[],
  argument: Expr,
  fractions: readonly number[],
  execution: Execution,
  scope: Scope,
): Work<Float64Array[]> {
  const working = scope.child();
  const formulas = [argument, ...keys];
  const segment = yield* collectTogether(input, formulas, execution, working);
  const columns = columnsTyped(formulas.map(({ type }) => type));
  const { sorted, lowering } = yield* sortRows(segment, columns, columns.slice(1), execution, working);
  const { builder, formulas: emitter } = lowering;
  const { node, valid } = emitter.real(columns[0]);
  const floats = builder.graph.select(valid, node, builder.graph.constant('f64', NaN));
  builder.sink({ op: 'store', inputs: [floats], operands: [port(FLOATS)] });
  const results = fractions.map(() => scope.array(Float64Array, sorted.starts.length - 1));
  yield* perform({
    task: SELECT_QUANTILES,
    input: { sorted: scanOf(sorted, builder, working), hasNulls: valid.length > 0, fractions, results },
    units: sorted.stretches.length,
    cost: segment.rows * fractions.length * ROW_COST,
    scope: working,
  });
  working.release();
  return results;
}
