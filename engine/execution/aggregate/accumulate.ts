import { type Column, ownersOf, rowsIn, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Work } from '../../scheduling/task.ts';
import { collectPieces } from '../collect.ts';
import { concatSegments } from '../concat.ts';
import type { Piece, Relation } from '../relation.ts';
import { groupByLayout, loosened, lowerGroup, piecesOf } from '../scan/layouts.ts';
import { ScanBuilder } from '../scan/scan.ts';
import { blocksToScan } from '../scan/skipping.ts';
import { loadWave, wavesOf } from '../waves.ts';
import { FOLD_ROWS, hasGivenUp, STATE_LENGTH, tablesOf } from './fold-rows.ts';
import { foldSorted } from './fold-sorted.ts';
import { type Grouping, overPartials, overStored, type Regrouping, typesOfGrouping } from './grouping.ts';
import { type Folding, foldingOf, lowerGrouping } from './lower.ts';
import { readSlots } from './read-slots.ts';

// Each layout of the input is grouped on its own stored numbers, into partial results. Partial results are tables, so
// merging them is grouping again.

interface Partials {
  readonly segments: readonly Segment[];
  /** There is at most one segment, and it has each group once, in key order. */
  readonly merged: boolean;
}

/** A row for each group that has any, in key order with nulls last, held by `scope`. */
export function* accumulate(input: Relation, grouping: Grouping, execution: Execution, scope: Scope): Work<Segment> {
  let kept = scope.child();
  let partials: Partials = { segments: [], merged: true };
  let [mergedRows, place] = [0, 0];
  for (const wave of wavesOf(input, execution)) {
    // Merging whenever the partial results have doubled keeps both memory and time in proportion to the groups.
    if (!partials.merged && rowsIn(partials.segments) > 2 * mergedRows) {
      const [earlier, next] = [kept, scope.child()];
      partials = { segments: [yield* merge(partials, grouping, execution, next)], merged: true };
      mergedRows = rowsIn(partials.segments);
      kept = next;
      earlier.release();
    }
    const working = scope.child();
    const pieces = yield* loadWave(wave, execution, working);
    const more = yield* foldPieces(pieces, grouping, place, execution, working);
    place += rowsIn(pieces.map(({ segment }) => segment));
    kept.hold(ownersOf(more.segments));
    working.release();
    const segments = [...partials.segments, ...more.segments];
    partials = { segments, merged: partials.merged && more.merged && segments.length <= 1 };
  }
  const result = yield* merge(partials, grouping, execution, scope);
  kept.release();
  return result;
}

/** What `accumulate` would give for all the rows, from what it gave for some at a time. No summary may pick rows. */
export function mergePartials(
  results: readonly Segment[],
  grouping: Grouping,
  execution: Execution,
  scope: Scope,
): Work<Segment> {
  const segments = results.filter(({ rows }) => rows > 0);
  return merge({ segments, merged: segments.length <= 1 }, grouping, execution, scope);
}

/** Roughly the nanoseconds that hashing takes for a row, and folding a summary. */
const HASH_COST = 5;
const SUMMARY_COST = 2;
const FEW_SLOTS = 4096;
/** Clearing and merging this many slots, over all seats, takes no longer than sorting a row. */
const SLOTS_PER_ROW = 6;

/** The slots that keys may index directly. A minor share of the rows gets fewer, since its groups are merged again. */
function maxSlots(rows: number, allRows: number, { runtime }: Execution): number {
  const perRow = 2 * rows > allRows ? SLOTS_PER_ROW / Math.max(2, runtime.seats) : 1 / 4;
  return Math.max(FEW_SLOTS, Math.floor(rows * perRow));
}

/** `first` is the place of the first row among all. */
function* foldPieces(
  pieces: readonly Piece[],
  grouping: Grouping,
  first: number,
  execution: Execution,
  scope: Scope,
): Work<Partials> {
  const { runtime } = execution;
  const groups = groupByLayout(pieces).map((group) => (group.pieces[0].counted ? loosened(group) : group));
  const allRows = rowsIn(groups);
  const foldings = groups.map((group) =>
    foldingOf(group, grouping, maxSlots(group.rows, allRows, execution), runtime, scope),
  );
  if (foldings.includes(undefined)) {
    // Computing the keys and arguments first gives computed text a dictionary.
    const stored = overStored(grouping);
    const segments = yield* collectPieces(pieces, stored.formulas, execution, scope);
    return yield* foldPieces(piecesOf(stored.columns, segments), stored.grouping, first, execution, scope);
  }

  let end = first;
  const placeOf = new Map<Piece, number>();
  for (const piece of pieces) {
    placeOf.set(piece, end);
    end += piece.segment.rows;
  }
  const scan = new ScanBuilder();
  let cost = 0;
  for (const [n, { plan, program, bounds }] of (foldings as Folding[]).entries()) {
    cost +=
      groups[n].rows * ((plan.addressing.kind === 'hashed' ? HASH_COST : 0) + plan.summaries.length * SUMMARY_COST);
    scan.addProgram(program);
    for (const piece of groups[n].pieces) scan.addPiece(piece, blocksToScan(piece, bounds, execution));
  }
  const mayGiveUp = foldings.every((folding) => !folding?.program.local);
  const slots = scope.child();
  const input = {
    programs: (foldings as Folding[]).map(({ plan }, n) => ({ plan, rows: groups[n].rows })),
    places: groups.flatMap((group) => group.pieces.map((piece) => placeOf.get(piece) as number)),
    states: slots.array(Float64Array, groups.length * runtime.seats * STATE_LENGTH + 1).fill(0),
    seats: runtime.seats,
    fewGroups: mayGiveUp ? runtime.tuning.sortFromGroups : Infinity,
  };
  yield* perform(scan.job(FOLD_ROWS, input, slots, cost));
  if (hasGivenUp(input)) {
    slots.release();
    return { segments: [yield* foldCopied(pieces, grouping, first, execution, scope)], merged: true };
  }
  const tables = tablesOf(input);
  const segments = yield* readSlots(tables, execution, scope);
  slots.release();
  return { segments, merged: segments.length <= 1 && tables.every(({ plan }) => plan.addressing.kind === 'direct') };
}

/** For groups too many to hash: copies the keys and arguments of pieces that were scanned before into one layout. */
function* foldCopied(
  pieces: readonly Piece[],
  grouping: Grouping,
  first: number,
  execution: Execution,
  scope: Scope,
): Work<Segment> {
  const stored = overStored(grouping);
  const again = pieces.map((piece) => ({ ...piece, counted: false }));
  const copies = scope.child();
  const segments = yield* collectPieces(again, stored.formulas, execution, copies);
  const types = stored.columns.map(({ type }) => type);
  const together = yield* concatSegments(types, segments, execution, scope);
  copies.release();
  return yield* foldSegment(together, stored, first, execution, scope);
}

function* merge(partials: Partials, grouping: Grouping, execution: Execution, scope: Scope): Work<Segment> {
  const types = typesOfGrouping(grouping);
  if (partials.merged || partials.segments.length === 0)
    return yield* concatSegments(types, partials.segments, execution, scope);
  const working = scope.child();
  const { rows, columns } = yield* concatSegments(types, partials.segments, execution, working);
  const joined = { rows, columns: columns.map(withNaNsKept) };
  const merged = yield* foldSegment(joined, overPartials(grouping), 0, execution, working);
  scope.hold(ownersOf([merged]));
  working.release();
  return merged;
}

/** A partial sum of opposite infinities is NaN, which must spoil the total rather than be skipped as a null. */
function withNaNsKept(column: Column): Column {
  return column.encoding.form === 'float' ? { ...column, encoding: { ...column.encoding, hasNaN: false } } : column;
}

/** A row for each group of a segment that has rows, in key order: by direct index, or else by sorting. */
function* foldSegment(
  segment: Segment,
  regrouping: Regrouping,
  first: number,
  execution: Execution,
  scope: Scope,
): Work<Segment> {
  const { columns, grouping } = regrouping;
  const pieces = piecesOf(columns, [segment]);
  const trial = lowerGroup(groupByLayout(pieces)[0], execution, scope);
  const { addressing } = lowerGrouping(trial, grouping, maxSlots(segment.rows, segment.rows, execution));
  if (addressing.kind !== 'direct') return yield* foldSorted(segment, regrouping, first, execution, scope);
  return (yield* foldPieces(pieces, grouping, first, execution, scope)).segments[0];
}
