import type { Address, Arena } from '../../columns/arena.ts';
import { BLOCK_ROWS, blockCount, type Column, rowsIn, ZONE_LENGTH } from '../../columns/column.ts';
import type { IntLane } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { forEach } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { variable } from '../../kernels/scalar.ts';
import type { Pipeline } from '../../lowering/pipeline.ts';
import type { ColumnRef } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import { gatherEach, type Run } from '../gather.ts';
import { columnsNeeded, type Piece, type Relation } from '../relation.ts';
import { groupByLayout } from '../scan/layouts.ts';
import type { Span } from '../scan/scan.ts';
import { selectRows } from '../select.ts';
import { holdsAny, siftRows } from './key-set.ts';
import { beforeDefinitions, type KeyValues, type Sieve } from './sieves.ts';

/** A sieve that more of the rows pass than this saves less than it costs. */
const USEFUL_SHARE = 0.6;
const SAMPLE_ROWS = 384;
/** Roughly the nanoseconds that testing a row takes. */
const TEST_COST = 1;
const ROW_BYTES = Int32Array.BYTES_PER_ELEMENT;

/** A sieve on one column in the arena. */
interface Test extends KeyValues {
  readonly data: Address;
  readonly validity: Address;
  readonly lane: IntLane;
}

const keepPresent = routine({
  name: 'keep present',
  params: { validity: 'i32', rows: 'i32', count: 'i32' },
  result: 'i32',
  write({ validity, rows, count }) {
    const kept = variable(0);
    forEach(count, (at) => {
      const row = arrayAt('i32', rows).get(at);
      arrayAt('i32', rows).set(kept, row);
      kept.advance(arrayAt('u8', validity).get(row));
    });
    return kept;
  },
});

/** Lists at `kept` the rows of a span that pass a test, and counts them. Its list has int32s if it is `kept` itself. */
function applyTest(arena: Arena, test: Test, { start, rows, list }: Span, kept: Address): number {
  const { set, low, data, validity, lane } = test;
  const sift = siftRows(arena, lane, set.hashed, list === kept ? 'i32' : list ? 'u16' : 'none');
  const count = sift({ cells: set.cells, size: set.size, low, data, first: start, count: rows, list, kept });
  return validity ? keepPresent(arena)({ validity, rows: kept, count }) : count;
}

const SPAN_FIELDS = 5;

/** `tests` go by piece. For each span there are its piece, its own three numbers, and where its rows are to be listed. */
export const SIFT_ROWS: Task<{ tests: readonly (readonly Test[])[]; spans: Float64Array; counts: Int32Array }, void> = {
  name: 'siftRows',
  run({ tests, spans, counts }, { arena, units }) {
    for (const unit of units()) {
      const at = unit * SPAN_FIELDS;
      const kept = spans[at + 4];
      let span: Span = { start: spans[at + 1], rows: spans[at + 2], list: spans[at + 3] };
      for (const test of tests[spans[at]]) span = { start: 0, rows: applyTest(arena, test, span, kept), list: kept };
      counts[unit] = span.rows;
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
      runs: runs[n],
    }));
    const segments = yield* gatherEach(pickings, scope);
    working.release();
    const pipeline = { ...pieces[0].pipeline, inputs: inputs.filter(isRead), filters: [] };
    return segments
      .filter(({ rows }) => rows > 0)
      .map((segment) => ({ pipeline, segment, position: 0, counted: false }));
  }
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
  const sample = scope.array(Int32Array, SAMPLE_ROWS + 1);
  const shareOf = (sieve: Sieve): number => {
    let [tried, passed] = [0, 0];
    for (const piece of pieces) {
      let rows = 0;
      for (let row = 0; row < piece.segment.rows; row += step) sample[rows++] = row;
      const span = { start: 0, rows, list: sample.byteOffset };
      passed += applyTest(scope.arena, testOf(sieve, piece), span, sample.byteOffset);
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
function* runsPassing(pieces: Piece[], sieves: readonly Sieve[], execution: Execution, scope: Scope): Work<Run[][]> {
  const selected = yield* selectRows(groupByLayout(pieces), execution, scope);
  const candidates = pieces.map((piece) =>
    sieves.reduce(
      (spans, sieve) => allowedByZones(spans, sieve, piece, scope.arena),
      selected.get(piece) as readonly Span[],
    ),
  );
  const rows = rowsIn(candidates.flat());
  const fields: number[] = [];
  let kept = scope.allocate(rows * ROW_BYTES);
  for (const [piece, spans] of candidates.entries()) {
    for (const span of spans) {
      fields.push(piece, span.start, span.rows, span.list, kept);
      kept += span.rows * ROW_BYTES;
    }
  }
  const units = fields.length / SPAN_FIELDS;
  const counts = scope.array(Int32Array, units);
  const tests = pieces.map((piece) => sieves.map((sieve) => testOf(sieve, piece)));
  const input = { tests, spans: Float64Array.from(fields), counts };
  yield* perform({ task: SIFT_ROWS, input, units, cost: rows * TEST_COST, scope });

  const runs = pieces.map((): Run[] => []);
  for (let unit = 0, at = 0; unit < units; unit++, at += SPAN_FIELDS) {
    runs[fields[at]].push({ rows: fields[at + 4], first: 0, count: counts[unit] });
  }
  return runs;
}

/** Leaves out spans whose zones show that they have none of a sieve's values. A list may reach over several blocks. */
function allowedByZones(spans: readonly Span[], sieve: Sieve, piece: Piece, arena: Arena): readonly Span[] {
  const { zones: address } = columnOf(sieve, piece);
  const [low, { set }] = [Number(sieve.low), sieve];
  if (!address || set.hashed || Math.abs(low) + set.size > Number.MAX_SAFE_INTEGER) return spans;
  const zones = arena.view(Float64Array, address, blockCount(piece.segment.rows) * ZONE_LENGTH);
  const lastRowOf = ({ start, rows, list }: Span): number =>
    start + (list ? arena.view(Uint16Array, list, rows)[rows - 1] : rows - 1);
  return spans.filter((span) => {
    for (let block = Math.floor(span.start / BLOCK_ROWS); ; block++) {
      if (holdsAny(arena, set, zones[block * ZONE_LENGTH] - low, zones[block * ZONE_LENGTH + 1] - low)) return true;
      if ((block + 1) * BLOCK_ROWS > lastRowOf(span)) return false;
    }
  });
}
