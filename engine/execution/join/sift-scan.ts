import type { Address, Arena } from '../../columns/arena.ts';
import { blockCount, type Column, rowsIn, ZONE_LENGTH } from '../../columns/column.ts';
import type { IntLane } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { port } from '../../kernels/operand.ts';
import { STRIDE_ROWS } from '../../kernels/wat.ts';
import { type Pipeline, PipelineLowering } from '../../lowering/pipeline.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import type { Run } from '../gathering/gather.ts';
import type { Piece } from '../relation.ts';
import { groupByLayout } from '../scan/layouts.ts';
import { lowerOnce } from '../scan/reuse.ts';
import { blocksOf, resized, type Scan, ScanBuilder, type Span } from '../scan/scan.ts';
import { blocksToScan } from '../scan/skipping.ts';
import { rangeTestOf } from './key-set.ts';
import { beforeDefinitions, type Sieve } from './sieves.ts';
import { BlockSifter, LIST_SLACK, type Test } from './sift-block.ts';

/** Roughly the nanoseconds that testing a row takes. */
const TEST_COST = 1;
const ROW_BYTES = Int32Array.BYTES_PER_ELEMENT;
const MASK_PORT = 0;

interface Sifting {
  /** Its programs, if they have any steps, store the mask of the rows that pass the filters. */
  readonly scan: Scan;
  /** By piece. */
  readonly tests: readonly (readonly Test[])[];
  /** For each block, where its rows are to be listed; the task leaves their count there instead. */
  readonly lists: Float64Array;
  readonly maskRows: number;
}

export const SIFT_ROWS: Task<Sifting, void> = {
  name: 'siftRows',
  run({ scan, tests, lists, maskRows }, context) {
    const [passed, sifter] = [context.scratch.allocate(maskRows), new BlockSifter(maskRows, context.scratch)];
    for (const block of blocksOf(scan, context)) {
      const { runner, unit, piece, start, rows } = block;
      runner.ports[MASK_PORT] = passed;
      runner.run(block);
      lists[unit] = sifter.sift(tests[piece], start, rows, runner.program.steps.length > 0 ? passed : 0, lists[unit]);
    }
  },
};

/** For each piece, the rows that pass its filters and then the sieves. */
export function* runsPassing(
  pieces: Piece[],
  sieves: readonly Sieve[],
  execution: Execution,
  scope: Scope,
): Work<Map<Piece, Run[]>> {
  const scan = new ScanBuilder();
  const scanned: { piece: Piece; spans: readonly Span[] }[] = [];
  for (const group of groupByLayout(pieces)) {
    const { pipeline, layout, rows } = group;
    const purpose = { pipeline, layout, rows, formulas: [], details: 'sift' };
    const { program, bounds } = lowerOnce(purpose, execution.runtime, scope, (builder) => {
      const lowering = new PipelineLowering(builder, pipeline, layout);
      const allowed = lowering.applyFilters();
      const inputs = [builder.graph.all(lowering.formulas.selected, 'i8')];
      const operands = [port(MASK_PORT), { kind: 'scratch', bytes: STRIDE_ROWS } as const];
      if (pipeline.filters.length > 0) builder.sink({ op: 'storeExactly', inputs, operands });
      return { program: builder.finish(), bounds: allowed };
    });
    scan.addProgram(program);
    for (const piece of group.pieces) {
      const blocks = blocksToScan(piece, bounds, execution, zoneTestOf(sieves, piece, scope.arena));
      const spans = resized(blocks, program.maxRows);
      scan.addPiece(piece, spans);
      scanned.push({ piece, spans });
    }
  }

  const spans = scanned.flatMap((each) => each.spans);
  let end = scope.allocate((rowsIn(spans) + spans.length * LIST_SLACK) * ROW_BYTES);
  const addresses = spans.map(({ rows }): Address => {
    const start = end;
    end += (rows + LIST_SLACK) * ROW_BYTES;
    return start;
  });
  const lists = scope.array(Float64Array, spans.length);
  lists.set(addresses);
  const tests = scanned.map(({ piece }) => sieves.map((sieve) => testOf(sieve, piece)));
  const maskRows = spans.reduce((most, { rows }) => Math.max(most, rows), 0);
  yield* perform(scan.job(SIFT_ROWS, { tests, lists, maskRows }, scope, rowsIn(spans) * TEST_COST));

  let unit = 0;
  const runOf = ({ start, rows }: Span): Run => {
    const count = lists[unit];
    return { rows: count === rows ? 0 : addresses[unit], first: start, count: lists[unit++] };
  };
  return new Map(scanned.map((each) => [each.piece, each.spans.map(runOf)]));
}

/** Whether a block's zones allow that it has values of every sieve. */
function zoneTestOf(sieves: readonly Sieve[], piece: Piece, arena: Arena): (block: number) => boolean {
  const tests = sieves.flatMap((sieve) => {
    const [{ zones }, { set }, low] = [columnOf(sieve, piece), sieve, Number(sieve.low)];
    if (!zones || set.hashed || Math.abs(low) + set.size > Number.MAX_SAFE_INTEGER) return [];
    const bounds = arena.view(Float64Array, zones, blockCount(piece.segment.rows) * ZONE_LENGTH);
    return { bounds, low, holdsAny: rangeTestOf(arena, set) };
  });
  return (block) =>
    tests.every(({ bounds, low, holdsAny }) =>
      holdsAny(bounds[block * ZONE_LENGTH] - low, bounds[block * ZONE_LENGTH + 1] - low),
    );
}

/** The position among a pipeline's inputs of the column that a sieve tests, or -1. */
export function inputOf(sieve: Sieve, { inputs, definitions }: Pipeline): number {
  const [{ column }] = beforeDefinitions([sieve], definitions);
  return inputs.findIndex(({ id }) => id === column);
}

function columnOf(sieve: Sieve, { pipeline, segment }: Piece): Column {
  return segment.columns[inputOf(sieve, pipeline)];
}

export function testOf(sieve: Sieve, piece: Piece): Test {
  const { data, validity, encoding } = columnOf(sieve, piece);
  return { set: sieve.set, low: sieve.low, data, validity, lane: encoding.lane as IntLane };
}
