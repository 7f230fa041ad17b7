import { firstWhere } from '../../columns/binary-search.ts';
import { columnsOf, ownersOf, rowsIn, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Pipeline } from '../../lowering/pipeline.ts';
import type { Expr } from '../../plan/expression.ts';
import type { SortKey, SortNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { collectPieces } from '../collect.ts';
import { concatSegments } from '../concat.ts';
import { gather } from '../gathering/gather.ts';
import { reachesRegistered } from '../materialize.ts';
import { columnsNeeded, inputRows, type Piece, type Relation } from '../relation.ts';
import { columnsTyped, groupByLayout, piecesOf } from '../scan/layouts.ts';
import { loadWave, wavesOf } from '../waves.ts';
import { bestRows, type Ranking, rankingOf } from './best-rows.ts';
import { sampleBound } from './sample-bound.ts';
import { sortSegment } from './sort.ts';

/** A heap is faster than a sort for up to this many rows, or this share of them. */
const HEAP_ROWS = 1024;
const HEAP_SHARE = 1 / 512;
/** Up to this many rows, a heap is also faster for the whole order, since it needs no new program. */
const FEW_ROWS = 256;

export function suitsTopRows(input: Relation, { limit }: SortNode): boolean {
  return limit !== undefined || (inputRows(input) <= FEW_ROWS && input.every(({ feeds }) => feeds.length === 0));
}

/**
 * The first rows of the order. A scan of the keys alone finds each piece's contenders, and only their other columns
 * are read.
 */
export function* topRows(input: Relation, node: SortNode, execution: Execution): Work<Segment> {
  const formulas = [...node.keys.map((key) => key.formula), ...node.output];
  const limit = node.limit ?? FEW_ROWS;
  const types = formulas.map(({ type }) => type);
  // Keys are computed again for the contenders, and the scan numbers rows in its own way.
  const storesFirst =
    reachesRegistered(input, formulas.slice(0, node.keys.length), execution) ||
    input.some(({ pipeline }) => pipeline.positions.length > 0);

  let kept: Scope | undefined;
  let best: Segment[] = [];
  for (const wave of limit > 0 ? wavesOf(input, execution) : []) {
    const working = execution.scope.child();
    const pieces = yield* loadWave(wave, execution, working);
    const usesHeap = limit <= Math.max(HEAP_ROWS, rowsIn(pieces.map(({ segment }) => segment)) * HEAP_SHARE);
    const contest = { keys: node.keys, formulas, limit, execution, scope: working };
    let found = usesHeap && !storesFirst ? yield* contendersOf(pieces, contest) : undefined;
    if (!found) {
      const bound =
        usesHeap && !storesFirst ? yield* sampleBound(pieces, node.keys[0], limit, execution, working) : undefined;
      const stored = yield* collectPieces(bound ? filtered(pieces, bound) : pieces, formulas, execution, working);
      found = usesHeap ? yield* storedContendersOf(stored, contest) : stored;
    }
    best = [...best, ...found];
    if (best.length > 1 || !usesHeap) {
      const rows = yield* concatSegments(types, best, execution, working);
      best = [yield* sortSegment(rows, node, 0, execution, working)];
    }
    // A wave without contenders leaves the same rows the best, so they are held again before they are let go.
    const earlier = kept;
    kept = execution.scope.child();
    kept.hold(ownersOf(best));
    earlier?.release();
    working.release();
  }
  return columnsOf(best[0] ?? (yield* concatSegments(types, [], execution)), node.keys.length);
}

function filtered(pieces: readonly Piece[], filter: Expr): Piece[] {
  const pipelines = new Map(
    pieces.map(({ pipeline }) => [pipeline, { ...pipeline, filters: [...pipeline.filters, filter] }]),
  );
  return pieces.map((piece) => ({ ...piece, pipeline: pipelines.get(piece.pipeline) as Pipeline }));
}

interface Contest {
  readonly keys: readonly SortKey[];
  /** What to give of the contenders, starting with the keys. */
  readonly formulas: readonly Expr[];
  readonly limit: number;
  readonly execution: Execution;
  readonly scope: Scope;
}

/**
 * For each piece, in the keys' order, at most `limit` rows, among which are the first of all. Undefined if a key has
 * to be stored before it has an order.
 */
function* contendersOf(pieces: readonly Piece[], contest: Contest): Work<Segment[] | undefined> {
  const { keys, formulas, limit, execution, scope } = contest;
  const narrow = narrowed(pieces, keys);
  const groups = groupByLayout(narrow);
  const rankings = groups.map((group) => rankingOf(group, keys, execution, scope));
  if (rankings.includes(undefined)) return undefined;

  const chosen = pieces.map((): number[] => []);
  for (const [n, group] of groups.entries()) {
    for (const position of yield* bestRows(group, rankings[n] as Ranking, keys[0], limit, execution, scope)) {
      const piece = firstWhere(0, narrow.length, (later) => narrow[later].position > position) - 1;
      chosen[piece].push(position - narrow[piece].position);
    }
  }
  const unfiltered = new Map(pieces.map(({ pipeline }) => [pipeline, { ...pipeline, filters: [] }]));
  const gathered: Piece[] = [];
  for (const [n, { pipeline, segment }] of pieces.entries()) {
    if (chosen[n].length === 0) continue;
    const rows = scope.array(Int32Array, chosen[n].length);
    rows.set(chosen[n]);
    const picked = yield* gather(segment, rows, scope);
    gathered.push({ pipeline: unfiltered.get(pipeline) as Pipeline, segment: picked, position: 0, counted: false });
  }
  return yield* collectPieces(gathered, formulas, execution, scope);
}

/** The same for segments that hold the formulas' values. */
function* storedContendersOf(segments: readonly Segment[], contest: Contest): Work<Segment[]> {
  const formulas = columnsTyped(contest.formulas.map(({ type }) => type));
  const keys = contest.keys.map((key, n) => ({ ...key, formula: formulas[n] }));
  return (yield* contendersOf(piecesOf(formulas, segments), { ...contest, keys, formulas })) as Segment[];
}

/** The pieces numbered in a row, with only the columns that keys and filters read, so that more share a layout. */
function narrowed(pieces: readonly Piece[], keys: readonly SortKey[]): Piece[] {
  const known = new Map<Pipeline, { pipeline: Pipeline; isRead: boolean[] }>();
  let end = 0;
  return pieces.map(({ pipeline, segment: { rows, columns }, counted }) => {
    let narrow = known.get(pipeline);
    if (!narrow) {
      const read = columnsNeeded(pipeline.definitions, [...keys.map(({ formula }) => formula), ...pipeline.filters]);
      const inputs = pipeline.inputs.filter(({ id }) => read.has(id));
      narrow = { pipeline: { ...pipeline, inputs }, isRead: pipeline.inputs.map(({ id }) => read.has(id)) };
      known.set(pipeline, narrow);
    }
    const { isRead } = narrow;
    end += rows;
    const segment = { rows, columns: columns.filter((_, input) => isRead[input]) };
    return { pipeline: narrow.pipeline, segment, position: end - rows, counted };
  });
}
