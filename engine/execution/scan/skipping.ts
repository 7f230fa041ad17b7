import { BLOCK_ROWS, blockCount, ZONE_LENGTH } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { SegmentSource } from '../../columns/table-source.ts';
import type { ColumnLayout } from '../../lowering/inputs.ts';
import type { Bound } from '../../lowering/lowered.ts';
import { PipelineLowering } from '../../lowering/pipeline.ts';
import { ProgramBuilder } from '../../lowering/program-builder.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Piece } from '../relation.ts';
import { type Branch, columnsNeeded, firstPipeline } from '../relation.ts';
import type { Span } from './scan.ts';

/** The blocks of a piece whose zones allow the bounds, and that `allows`. They are counted in the query's stats. */
export function blocksToScan(
  piece: Piece,
  bounds: readonly Bound[],
  execution: Execution,
  allows?: (block: number) => boolean,
): Span[] {
  const { rows, columns } = piece.segment;
  const blocks = blockCount(rows);
  const tests = bounds
    .filter(({ input }) => columns[input].zones !== 0)
    .map(({ input, range }) => ({
      range,
      zones: execution.runtime.arena.view(Float64Array, columns[input].zones, blocks * ZONE_LENGTH),
    }));
  const spans: Span[] = [];
  let scanned = 0;
  for (let start = 0, zone = 0; start < rows; start += BLOCK_ROWS, zone += ZONE_LENGTH) {
    let allowed = allows?.(start / BLOCK_ROWS) ?? true;
    for (let test = 0; allowed && test < tests.length; test++) {
      const { range, zones } = tests[test];
      allowed = range ? overlaps(range, zones[zone], zones[zone + 1]) : zones[zone + 2] > 0;
    }
    if (!allowed) continue;
    spans.push({ start, rows: Math.min(BLOCK_ROWS, rows - start), list: 0 });
    scanned += Math.min(BLOCK_ROWS, rows - start);
  }
  if (piece.counted) {
    execution.stats.rowsScanned += scanned;
    execution.stats.blocksSkipped += blocks - spans.length;
  }
  return spans;
}

/** Whether what is known of a segment's numbers before loading shows that none of its rows passes the filters. */
export function isRuledOut(branch: Branch, source: SegmentSource, execution: Execution, scope: Scope): boolean {
  const pipeline = firstPipeline(branch);
  const encodings = branch.indexes.map((index) => source.encoding(index));
  const unknown = pipeline.inputs.filter((_, input) => (encodings[input]?.form ?? 'coded') === 'coded');
  const filters = pipeline.filters.filter((filter) => {
    const needed = columnsNeeded(pipeline.definitions, [filter]);
    return !unknown.some((column) => needed.has(column.id));
  });
  if (filters.length === 0) return false;
  const columns = encodings.map((encoding) => ({ encoding, nullable: true }) as ColumnLayout);
  const builder = new ProgramBuilder(execution.runtime, scope, 1);
  const lowering = new PipelineLowering(builder, { ...pipeline, filters }, { columns, end: Number.MAX_SAFE_INTEGER });
  return lowering.applyFilters().some(({ input, range }) => {
    const { encoding } = columns[input];
    return range && encoding.form !== 'coded' && !overlaps(range, Number(encoding.low), Number(encoding.high));
  });
}

function overlaps(range: readonly [number, number], low: number, high: number): boolean {
  return range[0] <= range[1] && low <= high && range[0] <= high && range[1] >= low;
}
