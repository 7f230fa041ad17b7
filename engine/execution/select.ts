import type { Address } from '../columns/arena.ts';
import { rowsIn } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import { port } from '../kernels/operand.ts';
import { SET_BITS } from '../kernels/sinks.ts';
import { STRIDE_ROWS } from '../kernels/wat.ts';
import { PipelineLowering } from '../lowering/pipeline.ts';
import type { Execution } from '../scheduling/execution.ts';
import { perform, type Task, type Work } from '../scheduling/task.ts';
import type { Piece } from './relation.ts';
import type { Group } from './scan/layouts.ts';
import { lowerOnce } from './scan/reuse.ts';
import { blocksOf, resized, type Scan, ScanBuilder, type Span } from './scan/scan.ts';
import { blocksToScan } from './scan/skipping.ts';

const LIST = 0;
const TABLE = 1;
const COUNT = 2;

export const LIST_ROWS: Task<{ scan: Scan; counts: Address }, void> = {
  name: 'listRows',
  run({ scan, counts }, context) {
    const table = context.scratch.array(Uint8Array, SET_BITS.length);
    table.set(SET_BITS);
    for (const block of blocksOf(scan, context)) {
      block.runner.ports[TABLE] = table.byteOffset;
      block.runner.ports[LIST] = block.list;
      block.runner.ports[COUNT] = counts + block.unit * Int32Array.BYTES_PER_ELEMENT;
      block.runner.run(block);
    }
  },
};

/** The rows of each piece that pass its filters. Without filters they are whole blocks, and else lists in `scope`. */
export function* selectRows(groups: readonly Group[], execution: Execution, scope: Scope): Work<Map<Piece, Span[]>> {
  const selected = new Map<Piece, Span[]>();
  const listed: Piece[] = [];
  const scan = new ScanBuilder();
  for (const group of groups) {
    if (group.pipeline.filters.length === 0) {
      for (const piece of group.pieces) selected.set(piece, blocksToScan(piece, [], execution));
      continue;
    }
    const purpose = { ...group, formulas: [], details: 'select' };
    const { program, bounds } = lowerOnce(purpose, execution.runtime, scope, (builder) => {
      const lowering = new PipelineLowering(builder, group.pipeline, group.layout);
      const allowed = lowering.applyFilters();
      const mask = builder.graph.all(lowering.formulas.selected, 'i8');
      builder.sink({ op: 'listRows', inputs: [mask], operands: [port(LIST), port(TABLE), port(COUNT)] });
      return { program: builder.finish(), bounds: allowed };
    });
    scan.addProgram(program);
    for (const piece of group.pieces) {
      const spans = withLists(resized(blocksToScan(piece, bounds, execution), program.maxRows), scope);
      scan.addPiece(piece, spans);
      selected.set(piece, spans);
      listed.push(piece);
    }
  }
  if (listed.length === 0) return selected;

  const counts = scope.array(Int32Array, scan.units);
  yield* perform(scan.job(LIST_ROWS, { counts: counts.byteOffset }, scope));
  let unit = 0;
  for (const piece of listed) {
    const spans = (selected.get(piece) as Span[]).map(({ start, list }) => ({ start, rows: counts[unit++], list }));
    selected.set(
      piece,
      spans.filter((span) => span.rows > 0),
    );
  }
  return selected;
}

/** Only a piece's last block is short, and its list may be written to the end of its last stride. */
function withLists(spans: readonly Span[], scope: Scope): Span[] {
  let end = scope.allocate((rowsIn(spans) + STRIDE_ROWS) * Uint16Array.BYTES_PER_ELEMENT);
  return spans.map(({ start, rows }) => {
    const list = end;
    end += rows * Uint16Array.BYTES_PER_ELEMENT;
    return { start, rows, list };
  });
}

/** The rows that are still wanted from a relation: `take` of them, after `skip`. It counts down as they go by. */
export interface RowWindow {
  skip: number;
  take: number;
}

/** What the window leaves of some spans. */
export function trimmed(spans: readonly Span[], window: RowWindow): Span[] {
  return spans.flatMap(({ start, rows, list }) => {
    const skipped = Math.min(window.skip, rows);
    const taken = Math.min(window.take, rows - skipped);
    window.skip -= skipped;
    window.take -= taken;
    if (taken === 0) return [];
    return {
      start: list ? start : start + skipped,
      rows: taken,
      list: list && list + skipped * Uint16Array.BYTES_PER_ELEMENT,
    };
  });
}
