import { type Column, columnsOf, ownersOf, rowsIn, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { type ColumnRef, literal } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Work } from '../../scheduling/task.ts';
import { collect, collectPieces } from '../collect.ts';
import { concatSegments } from '../concat.ts';
import type { Piece, Relation } from '../relation.ts';
import { groupByLayout, loosened, lowerGroup, piecesOf } from '../scan/layouts.ts';
import { ScanBuilder } from '../scan/scan.ts';
import { blocksToScan } from '../scan/skipping.ts';
import { callOf, sampleBound } from '../sort/sample-bound.ts';
import { loadWave, wavesOf } from '../waves.ts';
import { foldBuckets, type Outlook } from './fold-buckets.ts';
import { FOLD_ROWS, resultsOf, STATE_LENGTH, tooManyGroups } from './fold-rows.ts';
import { type Grouping, type Measure, overPartials, overStored, type Regrouping, typesOfGrouping } from './grouping.ts';
import { type Folding, foldingOf, lowerGrouping } from './lower.ts';
import { oneGroupQuantiles } from './one-group-quantiles.ts';

// Each layout of the input is grouped on its own stored numbers, into partial results. Partial results are tables, so
// merging them is grouping again.

const UNKNOWN: Outlook = { first: 0, groups: Infinity };

/** A row for each group that has any, in key order with nulls last, held by `scope`. */
export function* accumulate(input: Relation, grouping: Grouping, execution: Execution, scope: Scope): Work<Segment> {
  if (grouping.quantiles?.length) return yield* foldAtOnce(input, grouping, execution, scope);
  let kept = scope.child();
  let partials: Segment[] = [];
  let [mergedRows, place] = [0, 0];
  for (const wave of wavesOf(input, execution)) {
    // Merging whenever the partial results have doubled keeps both memory and time in proportion to the groups.
    if (partials.length > 1 && rowsIn(partials) > 2 * mergedRows) {
      const [earlier, next] = [kept, scope.child()];
      partials = [yield* mergePartials(partials, grouping, execution, next)];
      mergedRows = rowsIn(partials);
      kept = next;
      earlier.release();
    }
    const working = scope.child();
    const pieces = yield* loadWave(wave, execution, working);
    const more = yield* foldPieces(pieces, grouping, place, execution, working);
    place += rowsIn(pieces.map(({ segment }) => segment));
    kept.hold(ownersOf(more));
    working.release();
    partials.push(...more);
  }
  const result = yield* mergePartials(partials, grouping, execution, scope);
  kept.release();
  return result;
}

function* foldAtOnce(input: Relation, grouping: Grouping, execution: Execution, scope: Scope): Work<Segment> {
  const { formulas, columns, grouping: stored } = overStored(grouping);
  const working = scope.child();
  const segments = yield* collect(input, formulas, execution, working);
  const apart = stored.keys.length === 0 && segments.length > 0 ? (stored.quantiles ?? []) : [];
  const rest = { columns, grouping: apart.length > 0 ? { ...stored, quantiles: [] } : stored };
  const result = yield* foldStored(segments, rest, UNKNOWN, execution, scope);
  const quantiles: Column[] = [];
  for (const { argument, fractions } of apart) {
    const index = columns.indexOf(argument as ColumnRef);
    const values = segments.map((segment) => columnsOf(segment, index, index + 1));
    quantiles.push(...(yield* oneGroupQuantiles(values, fractions, execution, scope)));
  }
  working.release();
  return { rows: result.rows, columns: [...result.columns, ...quantiles] };
}

/**
 * What `accumulate` would give for all the rows, from what it gave for some at a time. Picks must come from one run of
 * it.
 */
export function* mergePartials(
  partials: readonly Segment[],
  grouping: Grouping,
  execution: Execution,
  scope: Scope,
): Work<Segment> {
  const types = typesOfGrouping(grouping);
  if (partials.filter(({ rows }) => rows > 0).length <= 1)
    return yield* concatSegments(types, partials, execution, scope);
  const working = scope.child();
  const { rows, columns } = yield* concatSegments(types, partials, execution, working);
  const joined = { rows, columns: columns.map(withNaNsKept) };
  const merged = yield* foldStored([joined], overPartials(grouping), UNKNOWN, execution, scope);
  working.release();
  return merged;
}

/** Roughly the nanoseconds that hashing takes for a row, and folding a summary. */
const HASH_COST = 5;
const SUMMARY_COST = 2;
const FEW_SLOTS = 4096;
/** Clearing and merging this many slots, over all seats, takes no longer than dealing a row. */
const SLOTS_PER_ROW = 6;

/** The slots that keys may index directly. A minor share of the rows gets fewer, since its groups are merged again. */
function maxSlots(rows: number, allRows: number, { runtime }: Execution): number {
  const perRow = 2 * rows > allRows ? SLOTS_PER_ROW / Math.max(2, runtime.seats) : 1 / 4;
  return Math.max(FEW_SLOTS, Math.floor(rows * perRow));
}

/** Partial results, each in key order. `first` is the place of the first row among all. */
function* foldPieces(
  pieces: readonly Piece[],
  grouping: Grouping,
  first: number,
  execution: Execution,
  scope: Scope,
): Work<Segment[]> {
  const { runtime } = execution;
  const groups = groupByLayout(pieces).map((group) => (group.pieces[0].counted ? loosened(group) : group));
  const allRows = rowsIn(groups);
  const foldings = groups.map((group) =>
    foldingOf(group, grouping, maxSlots(group.rows, allRows, execution), runtime, scope),
  );
  if (foldings.includes(undefined)) {
    // Computing the keys and arguments first gives computed text a dictionary.
    const stored = overStored(yield* withBoundedExtremes(pieces, grouping, execution, scope));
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
    fewGroups: mayGiveUp ? runtime.tuning.dealFromGroups : Infinity,
  };
  yield* perform(scan.job(FOLD_ROWS, input, slots, cost));
  if (tooManyGroups(input)) {
    const outlook = { first, groups: tooManyGroups(input) };
    slots.release();
    const stored = overStored(grouping);
    const again = pieces.map((piece) => ({ ...piece, counted: false }));
    const segments = yield* collectPieces(again, stored.formulas, execution, scope);
    return [yield* foldStored(segments, stored, outlook, execution, scope)];
  }
  const segments = yield* resultsOf(input, execution, scope);
  slots.release();
  return segments;
}

/** The same grouping. Without keys, text that is known not to be the least or the greatest becomes null. */
function* withBoundedExtremes(
  pieces: readonly Piece[],
  grouping: Grouping,
  execution: Execution,
  scope: Scope,
): Work<Grouping> {
  if (grouping.keys.length > 0) return grouping;
  const measures: Measure[] = [];
  for (const { accumulator, argument: formula } of grouping.measures) {
    const isExtreme = formula && (accumulator === 'min' || accumulator === 'max');
    const key = isExtreme && { formula, descending: accumulator === 'max', nullsFirst: false };
    const bound = key && (yield* sampleBound(pieces, key, 1, execution, scope));
    const argument = bound ? callOf('ifElse', formula.type, bound, formula, literal(formula.type, null)) : formula;
    measures.push({ accumulator, argument });
  }
  return { ...grouping, measures };
}

/** Groups all of some rows at once, which hold the formulas that `overStored` lists. */
function* foldStored(
  segments: readonly Segment[],
  { columns, grouping }: Regrouping,
  outlook: Outlook,
  execution: Execution,
  scope: Scope,
): Work<Segment> {
  if (rowsIn(segments) === 0) return yield* concatSegments(typesOfGrouping(grouping), [], execution, scope);
  const working = scope.child();
  let [group, ...others] = groupByLayout(piecesOf(columns, segments));
  if (others.length > 0) {
    const types = columns.map(({ type }) => type);
    [group] = groupByLayout(piecesOf(columns, [yield* concatSegments(types, segments, execution, working)]));
  }
  const slots = grouping.quantiles?.length ? 0 : maxSlots(group.rows, group.rows, execution);
  const result =
    lowerGrouping(lowerGroup(group, execution, working), grouping, slots).addressing.kind === 'direct'
      ? (yield* foldPieces(group.pieces, grouping, outlook.first, execution, working))[0]
      : yield* foldBuckets(group, grouping, outlook, execution, working);
  scope.hold(ownersOf([result]));
  working.release();
  return result;
}

/** A partial sum of opposite infinities is NaN, which must spoil the total rather than be skipped as a null. */
function withNaNsKept(column: Column): Column {
  return column.encoding.form === 'float' ? { ...column, encoding: { ...column.encoding, hasNaN: false } } : column;
}
