import { columnOf, ownersOf, type Segment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import { readStored } from '../lowering/inputs.ts';
import { ProgramBuilder } from '../lowering/program-builder.ts';
import { isNegative } from '../lowering/whole.ts';
import type { Execution } from '../scheduling/execution.ts';
import type { Work } from '../scheduling/task.ts';
import { layoutOf } from './scan/layouts.ts';
import { allBlocks, allocateColumn, ColumnWriter, writing } from './write.ts';

/** Roughly the nanoseconds of a read that misses the cache. */
const RANDOM_READ_COST = 3;

/** Row numbers in the arena, as a column. `high` is the greatest that they may be. */
export function columnOfRows(rows: Int32Array, high: number): Segment['columns'][number] {
  const encoding = { form: 'whole', lane: 'i32', low: 0n, high: BigInt(Math.max(0, high)), scale: 0 } as const;
  return { ...columnOf({ encoding, data: rows.byteOffset, validity: 0, zones: 0 }), owners: [] };
}

/**
 * The rows of `source` that `rows` names, in that order. It lies in the arena. If `padded`, -1 gives a row of nulls.
 */
export function* gather(
  source: Segment,
  rows: Int32Array,
  execution: Execution,
  scope: Scope,
  padded = false,
): Work<Segment> {
  const builder = new ProgramBuilder(execution.runtime, scope, rows.length);
  const { graph } = builder;
  const named = graph.node('load', 'i32', [], { kind: 'data', input: 0 });
  const present = padded ? [graph.not([isNegative(graph, named)])] : [];
  const index = graph.keep([builder.live, ...present], named);
  const outputs = source.columns.map((column) => {
    const [data, validity] = [column.data, column.validity].map((address) => ({ kind: 'address', address }) as const);
    const stored = readStored(graph, layoutOf(column), data, validity, index);
    return { ...stored, valid: [...stored.valid, ...present] };
  });
  const segment = { rows: rows.length, columns: outputs.map((output) => allocateColumn(output, rows.length, scope)) };
  scope.hold(ownersOf([segment]));
  if (outputs.length === 0 || rows.length === 0) return segment;

  const writer = new ColumnWriter();
  writer.addProgram(writing(builder, outputs));
  const indexes = { rows: rows.length, columns: [columnOfRows(rows, source.rows)] };
  writer.addPiece({ segment: indexes, position: 0 }, allBlocks(rows.length), segment.columns);
  yield* writer.write(scope, rows.length * outputs.length * RANDOM_READ_COST);
  return segment;
}
