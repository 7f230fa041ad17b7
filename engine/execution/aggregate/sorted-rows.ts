import type { Address } from '../../columns/arena.ts';
import { BLOCK_ROWS, blockCount, type Segment } from '../../columns/column.ts';
import { LANE_BYTES } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { port } from '../../kernels/operand.ts';
import { PipelineLowering } from '../../lowering/pipeline.ts';
import type { Program } from '../../lowering/program.ts';
import { ProgramBuilder } from '../../lowering/program-builder.ts';
import type { ColumnRef, Expr } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { TaskContext, Work } from '../../scheduling/task.ts';
import { groupByLayout, piecesOf } from '../scan/layouts.ts';
import { createMemos, Memo } from '../scan/memo.ts';
import { type BlockInput, ProgramRunner } from '../scan/program-runner.ts';
import { groupRows, type Stretch, stretchesOf } from '../sort/groups.ts';
import { ascending } from '../sort/order-rows.ts';
import { ORDER } from './plan.ts';

/** A segment's rows, sorted into groups without being moved. It is plain data. */
export interface SortedRows extends Pick<BlockInput, 'data' | 'validity' | 'widths'> {
  /** Of int32 row numbers; or 0 if the rows are in order as they are. */
  readonly order: Address;
  /** Where each group starts in the order, and where the last ends. */
  readonly starts: Int32Array;
  readonly stretches: readonly Stretch[];
}

/** Sorts a segment's rows by some of its `columns`, and starts a program that reads them in that order. */
export function* sortRows(
  segment: Segment,
  columns: readonly ColumnRef[],
  keys: readonly Expr[],
  execution: Execution,
  scope: Scope,
): Work<{ sorted: SortedRows; lowering: PipelineLowering }> {
  const keyed = { rows: segment.rows, columns: keys.map((key) => segment.columns[columns.indexOf(key as ColumnRef)]) };
  const directions = keys.map(({ type }) => ascending(type));
  const groups = yield* groupRows(keyed, directions, keys.length, execution, scope);
  const [{ pipeline, layout }] = groupByLayout(piecesOf(columns, [segment]));
  const builder = new ProgramBuilder(execution.runtime, scope, segment.rows);
  const { graph, live } = builder;
  const index = groups.order && graph.keep([live], graph.node('load', 'i32', [], port(ORDER)));
  const sorted = {
    order: groups.order?.byteOffset ?? 0,
    starts: groups.starts,
    stretches: stretchesOf(groups),
    data: segment.columns.map(({ data }) => data),
    validity: segment.columns.map(({ validity }) => validity),
    widths: segment.columns.map(({ encoding }) => LANE_BYTES[encoding.lane]),
  };
  return { sorted, lowering: new PipelineLowering(builder, pipeline, layout, index) };
}

/** Such a program, when it is finished, with the memo of its calls. */
export interface SortedScan extends SortedRows {
  readonly program: Program;
  readonly memo: Address;
}

export function scanOf(sorted: SortedRows, builder: ProgramBuilder, scope: Scope): SortedScan {
  const program = builder.finish();
  return { program, memo: createMemos([program], [blockCount(builder.rows)], scope)[0], ...sorted };
}

export function runnerOf({ program, memo }: SortedScan, context: TaskContext): ProgramRunner {
  return new ProgramRunner(program, new Memo(program, memo, context.scope), context);
}

/** The blocks for such a program from one place in the order up to another, each with its first place. */
export function* blocksBetween(
  { order, data, validity, widths }: SortedRows,
  from: number,
  to: number,
  runner: ProgramRunner,
): Iterable<BlockInput & { place: number }> {
  for (let place = from; place < to; place += BLOCK_ROWS) {
    runner.ports[ORDER] = order + place * Int32Array.BYTES_PER_ELEMENT;
    const rows = Math.min(BLOCK_ROWS, to - place);
    yield { place, start: order ? 0 : place, position: 0, rows, data, validity, widths };
  }
}
