import type { Address } from '../../columns/arena.ts';
import { columnFromValues } from '../../columns/build.ts';
import { BLOCK_ROWS, type Column, rowsIn, type Segment } from '../../columns/column.ts';
import { moveBytes } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Operand } from '../../kernels/operand.ts';
import { keepBetween, selectValue } from '../../kernels/selection.ts';
import { CELL_BYTES } from '../../kernels/sink.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { itemTask, perform, performEach, type Task, type Work } from '../../scheduling/task.ts';
import { FLOAT64 } from '../../types/data-type.ts';
import { gatherEach, runOf } from '../gathering/gather.ts';
import { columnsTyped, groupByLayout, lowerGroup, piecesOf } from '../scan/layouts.ts';
import { blocksOf, type Scan, ScanBuilder } from '../scan/scan.ts';
import { allBlocks } from '../write.ts';

// With one group there is nothing for threads to share but its rows. A sample tells between which two values each
// quantile lies, nearly for certain. One scan counts the values below those and keeps the few between.

const SAMPLE_ROWS = 16_384;
/** How far off a sample's quantile may be, in standard deviations. */
const MARGIN = 4;

type Range = readonly [low: number, high: number];
const EVERYTHING: Range = [-Infinity, Infinity];

/** What some rows have of a range. */
interface Found {
  readonly kept: Address;
  readonly rows: number;
  readonly below: number;
  readonly present: number;
}

/** Gives, for each block, what it has of each range. `floats` is by program. */
export const KEEP_RANGES: Task<{ scan: Scan; floats: readonly Operand[]; ranges: readonly Range[] }, Found[][]> = {
  name: 'keepRanges',
  run({ scan, floats, ranges }, context) {
    const { arena, scope, scratch } = context;
    const [between, counts] = [scratch.allocate(BLOCK_ROWS * CELL_BYTES), scratch.array(Int32Array, 3)];
    return Array.from(blocksOf(scan, context), (block) => {
      block.runner.run(block);
      const address = block.runner.array(Uint8Array, floats[block.program]).byteOffset;
      return ranges.map(([low, high]) => {
        keepBetween(arena)({ floats: address, rows: block.rows, low, high, kept: between, counts: counts.byteOffset });
        const kept = scope.allocate(counts[0] * CELL_BYTES);
        moveBytes(arena)({ to: kept, from: between, count: counts[0] * CELL_BYTES });
        return { kept, rows: counts[0], below: counts[1], present: counts[2] };
      });
    });
  },
};

function* findRanges(
  segments: readonly Segment[],
  ranges: readonly Range[],
  execution: Execution,
  scope: Scope,
): Work<Found[][]> {
  const columns = columnsTyped([FLOAT64]);
  const scan = new ScanBuilder();
  const floats = groupByLayout(piecesOf(columns, segments)).map((group) => {
    const { builder, formulas } = lowerGroup(group, execution, scope);
    const { node, valid } = formulas.real(columns[0]);
    const array = builder.spill(
      builder.graph.select([builder.live, ...valid], node, builder.graph.constant('f64', NaN)),
    );
    scan.addProgram({ ...builder.finish(), maxRows: BLOCK_ROWS });
    for (const piece of group.pieces) scan.addPiece(piece, allBlocks(piece.segment.rows));
    return array;
  });
  const blocks = (yield* perform(
    scan.job(KEEP_RANGES, { floats, ranges }, scope, rowsIn(segments) * ranges.length),
  )).flat();
  return ranges.map((_, range) => blocks.map((block) => block[range]));
}

function together(parts: readonly Found[], scope: Scope): Float64Array {
  const floats = scope.array(Float64Array, rowsIn(parts));
  let to = floats.byteOffset;
  for (const { kept, rows } of parts) {
    moveBytes(scope.arena)({ to, from: kept, count: rows * CELL_BYTES });
    to += rows * CELL_BYTES;
  }
  return floats;
}

function valueAt(floats: Float64Array, place: number, { arena }: Scope): number {
  return selectValue(arena)({ floats: floats.byteOffset, count: floats.length, place, seed: Math.random() * 2 ** 32 });
}

/** Gives the quantile, with NaN for null; or undefined if it is not among the values that were kept. */
export const SELECT_KEPT = itemTask<{ parts: readonly Found[]; p: number }, number | undefined>(
  'selectKept',
  ({ parts, p }, { scratch }) => {
    const total = (count: 'below' | 'present'): number => parts.reduce((sum, part) => sum + part[count], 0);
    if (total('present') === 0) return NaN;
    const place = p * (total('present') - 1) - total('below');
    if (place < 0 || place > rowsIn(parts) - 1) return undefined;
    return scratch.briefly((own) => valueAt(together(parts, own), place, own));
  },
);

function* likelyRanges(
  segments: readonly Segment[],
  fractions: readonly number[],
  execution: Execution,
  scope: Scope,
): Work<Range[]> {
  const gap = rowsIn(segments) / SAMPLE_ROWS;
  if (gap < 4) return fractions.map(() => EVERYTHING);
  const pickings = segments.map((source) => {
    const rows = scope.array(Int32Array, Math.floor(source.rows / gap));
    for (let n = 0; n < rows.length; n++) rows[n] = (n + Math.random()) * gap;
    return [{ source, runs: [runOf(rows)] }];
  });
  const [parts] = yield* findRanges(yield* gatherEach(pickings, scope), [EVERYTHING], execution, scope);
  const sample = together(parts, scope);
  return fractions.map((p) => {
    const margin = MARGIN * Math.sqrt(p * (1 - p) * sample.length) + MARGIN;
    const [from, to] = [Math.floor(p * sample.length - margin), Math.ceil(p * sample.length + margin)];
    return [
      from > 0 ? valueAt(sample, from, scope) : -Infinity,
      to < sample.length ? valueAt(sample, to, scope) : Infinity,
    ];
  });
}

/** Roughly the nanoseconds that a selection takes for a value. */
const SELECTION_COST = 4;

/** A column of one row for each fraction, from segments of one column of floats. */
export function* oneGroupQuantiles(
  segments: readonly Segment[],
  fractions: readonly number[],
  execution: Execution,
  scope: Scope,
): Work<Column[]> {
  const working = scope.child();
  let values: (number | undefined)[] = [];
  for (let ranges = yield* likelyRanges(segments, fractions, execution, working); ; ) {
    const found = yield* findRanges(segments, ranges, execution, working);
    const items = fractions.map((p, n) => ({ p, parts: found[n] }));
    values = yield* performEach(SELECT_KEPT, items, { cost: rowsIn(found.flat()) * SELECTION_COST, scope: working });
    if (!values.includes(undefined)) break;
    ranges = ranges.map((range, n) => (values[n] === undefined ? EVERYTHING : range));
  }
  working.release();
  return values.map((value) => columnFromValues(scope, FLOAT64, [Number.isNaN(value) ? null : (value as number)]));
}
