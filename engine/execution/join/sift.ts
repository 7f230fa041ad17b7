import type { Address, Arena } from '../../columns/arena.ts';
import { blockCount, type Column, rowsIn, ZONE_LENGTH } from '../../columns/column.ts';
import type { IntLane } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { port } from '../../kernels/operand.ts';
import { STRIDE_ROWS } from '../../kernels/wat.ts';
import { type Pipeline, PipelineLowering } from '../../lowering/pipeline.ts';
import type { ColumnRef } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import { gatherEach, type Picking, type Run, takesAll } from '../gather.ts';
import { columnsNeeded, type Piece, type Relation } from '../relation.ts';
import { groupByLayout, haveOneLayout } from '../scan/layouts.ts';
import { lowerOnce } from '../scan/reuse.ts';
import { blocksOf, resized, type Scan, ScanBuilder, type Span } from '../scan/scan.ts';
import { blocksToScan } from '../scan/skipping.ts';
import { rangeTestOf } from './key-set.ts';
import { packingsIn } from './packings.ts';
import { beforeDefinitions, type Sieve } from './sieves.ts';
import { BlockSifter, LIST_SLACK, siftListed, type Test } from './sift-block.ts';

/** A sieve that more of the rows pass than this saves less than it costs. */
const USEFUL_SHARE = 0.6;
const SAMPLE_ROWS = 256;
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

/**
 * The same relation, in which rows that fail the sieves may be missing. Only `output` is read from it. Each sieve
 * drops all the rows with a value or none, so an aggregate never sees part of a group.
 */
export function sifted(relation: Relation, sieves: readonly Sieve[], output: readonly ColumnRef[]): Relation {
  const usable = sieves.filter((sieve) =>
    relation.every(
      ({ feeds, pipeline }) => feeds.length + pipeline.positions.length === 0 && inputOf(sieve, pipeline) >= 0,
    ),
  );
  if (usable.length === 0) return relation;
  const sifter = new Sifter(usable);
  return relation.map((branch) => {
    const read = columnsNeeded(branch.pipeline.definitions, output);
    const unread = branch.pipeline.inputs.filter(({ id }) => !read.has(id));
    return { ...branch, sift: (pieces, execution, scope) => sifter.sift(pieces, unread, execution, scope) };
  });
}

function inputOf(sieve: Sieve, { inputs, definitions }: Pipeline): number {
  const [{ column }] = beforeDefinitions([sieve], definitions);
  return inputs.findIndex(({ id }) => id === column);
}

class Sifter {
  readonly #offered: readonly Sieve[];
  /** Those that were useful on the first rows, the best first. */
  #chosen: readonly Sieve[] | undefined;

  constructor(sieves: readonly Sieve[]) {
    this.#offered = sieves;
  }

  /** Copies the rows that pass the filters and sieves, without the `unread` inputs. The pieces have one pipeline. */
  *sift(pieces: Piece[], unread: readonly ColumnRef[], execution: Execution, scope: Scope): Work<Piece[]> {
    if (pieces.length === 0) return pieces;
    this.#chosen ??= usefulOn(pieces, this.#offered, scope);
    if (this.#chosen.length === 0) return pieces;

    const working = scope.child();
    const runs = yield* runsPassing(pieces, this.#chosen, execution, working);
    const { inputs } = pieces[0].pipeline;
    const isRead = (_: unknown, input: number): boolean => !unread.includes(inputs[input]);
    const pickings = pieces.map(({ segment: { rows, columns } }, n) => ({
      source: { rows, columns: columns.filter(isRead) },
      runs: runs.get(pieces[n]) ?? [],
    }));
    const segments = yield* gatherEach(together(pickings), scope);
    working.release();
    const pipeline = { ...pieces[0].pipeline, inputs: inputs.filter(isRead), filters: [] };
    return segments
      .filter(({ rows }) => rows > 0)
      .map((segment) => ({ pipeline, segment, position: 0, counted: false }));
  }
}

/** What is left of neighbouring pieces becomes one segment where it can, since each costs every later step some time. */
function together(pickings: readonly Picking[]): Picking[][] {
  const lists: Picking[][] = [];
  for (const picking of pickings) {
    const last = lists.at(-1);
    if (last && !takesAll(last[0]) && !takesAll(picking) && haveOneLayout(last[0].source, picking.source))
      last.push(picking);
    else lists.push([picking]);
  }
  return lists;
}

function columnOf(sieve: Sieve, { pipeline, segment }: Piece): Column {
  return segment.columns[inputOf(sieve, pipeline)];
}

function testOf(sieve: Sieve, piece: Piece): Test {
  const { data, validity, encoding } = columnOf(sieve, piece);
  return { set: sieve.set, low: sieve.low, data, validity, lane: encoding.lane as IntLane };
}

/** Tries each sieve on rows from all over the pieces. */
function usefulOn(pieces: readonly Piece[], sieves: readonly Sieve[], scope: Scope): Sieve[] {
  const step = Math.max(1, rowsIn(pieces.map(({ segment }) => segment)) / SAMPLE_ROWS);
  const [sample, packings] = [scope.array(Int32Array, SAMPLE_ROWS + 1 + LIST_SLACK), packingsIn(scope)];
  const shareOf = (sieve: Sieve): number => {
    let [tried, passed] = [0, 0];
    for (const piece of pieces) {
      let rows = 0;
      for (let row = 0; row < piece.segment.rows; row += step) sample[rows++] = row;
      passed += siftListed(scope.arena, testOf(sieve, piece), sample.byteOffset, rows, packings);
      tried += rows;
    }
    return passed / tried;
  };
  return sieves
    .map((sieve) => ({ sieve, share: shareOf(sieve) }))
    .filter(({ share }) => share <= USEFUL_SHARE)
    .sort((a, b) => a.share - b.share)
    .map(({ sieve }) => sieve);
}

/** For each piece, the rows that pass its filters and then the sieves. */
function* runsPassing(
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
