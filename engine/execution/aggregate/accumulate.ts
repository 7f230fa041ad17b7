import { type Column, columnsOf, ownersOf, rowsIn, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Expr } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, performEach, type Work } from '../../scheduling/task.ts';
import { INT32 } from '../../types/data-type.ts';
import { collectPieces } from '../collect.ts';
import { concatSegments } from '../concat.ts';
import { columnOfRows, gather } from '../gather.ts';
import type { Piece, Relation } from '../relation.ts';
import { columnsTyped, groupByLayout, lowerGroup, piecesOf } from '../scan/layouts.ts';
import { ScanBuilder } from '../scan/scan.ts';
import { blocksToScan } from '../scan/skipping.ts';
import { groupRows, labelRows } from '../sort/groups.ts';
import { ascending } from '../sort/order-rows.ts';
import { loadWave, wavesOf } from '../waves.ts';
import { FINISH_SLOTS, FOLD_ROWS } from './fold-rows.ts';
import { foldingOf, lowerGrouping } from './lower.ts';
import { type Grouping, type Measure, type SlotPlan, typesOfGrouping } from './plan.ts';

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
  let mergedRows = 0;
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
    const more = yield* foldPieces(yield* loadWave(wave, execution, working), grouping, execution, working);
    kept.hold(ownersOf(more.segments));
    working.release();
    const segments = [...partials.segments, ...more.segments];
    partials = { segments, merged: partials.merged && more.merged && segments.length <= 1 };
  }
  const result = yield* merge(partials, grouping, execution, scope);
  kept.release();
  return result;
}

/** What `accumulate` would give for all the rows, from what it gave for some of them at a time. */
export function mergePartials(
  results: readonly Segment[],
  grouping: Grouping,
  execution: Execution,
  scope: Scope,
): Work<Segment> {
  const segments = results.filter(({ rows }) => rows > 0);
  return merge({ segments, merged: segments.length <= 1 }, grouping, execution, scope);
}

/** Roughly the nanoseconds that hashing takes for a row, and that merging and reading take for a cell. */
const HASH_COST = 10;
const CELL_COST = 5;
const FEW_SLOTS = 4096;

/** With `forced`, the keys index slots directly however much memory that takes. */
function* foldPieces(
  pieces: readonly Piece[],
  grouping: Grouping,
  execution: Execution,
  scope: Scope,
  forced = false,
): Work<Partials> {
  const scan = new ScanBuilder();
  const plans: SlotPlan[] = [];
  const uncoded: Piece[] = [];
  let hashedRows = 0;
  for (const group of groupByLayout(pieces)) {
    const folding = foldingOf(group, grouping, forced ? Infinity : maxSlots(group.rows), execution.runtime, scope);
    if (!folding) {
      uncoded.push(...group.pieces);
      continue;
    }
    const { plan, program, bounds } = folding;
    plans.push(plan);
    if (plan.addressing.kind === 'hashed') hashedRows += group.rows;
    scan.addProgram(program);
    for (const piece of group.pieces) scan.addPiece(piece, blocksToScan(piece, bounds, execution));
  }

  const { seats } = execution.runtime;
  const states = scope.array(Float64Array, plans.length * seats).fill(0);
  const hashed = yield* perform(
    scan.job(FOLD_ROWS, { plans, states: states.byteOffset, seats }, scope, hashedRows * HASH_COST),
  );
  const items = plans
    .map((plan, n) => ({ plan, states: Array.from(states.subarray(n * seats, (n + 1) * seats)).filter(Boolean) }))
    .filter((item) => item.states.length > 0);
  const cells = items.reduce(
    (sum, { plan }) => sum + plan.cells.length * (plan.addressing.kind === 'direct' ? plan.addressing.slots : 0),
    0,
  );
  const direct = yield* performEach(FINISH_SLOTS, items, { cost: cells * CELL_COST, scope });
  const computed = uncoded.length > 0 ? yield* foldComputed(uncoded, grouping, execution, scope) : undefined;

  const segments = [...direct, ...hashed.flat(), ...(computed?.segments ?? [])].filter(({ rows }) => rows > 0);
  return { segments, merged: segments.length <= 1 && hashedRows === 0 && computed?.merged !== false };
}

function maxSlots(rows: number): number {
  return Math.max(FEW_SLOTS, 2 * rows);
}

/** Computes the keys and arguments first, which gives computed text a dictionary. */
function* foldComputed(
  pieces: readonly Piece[],
  { keys, measures }: Grouping,
  execution: Execution,
  scope: Scope,
): Work<Partials> {
  const formulas = [...keys, ...measures.flatMap(({ argument }) => argument ?? [])];
  const columns = columnsTyped(formulas.map(({ type }) => type));
  const columnOf = (formula: Expr): Expr => columns[formulas.indexOf(formula)];
  const grouping = {
    keys: keys.map(columnOf),
    measures: measures.map(({ accumulator, argument }) => ({ accumulator, argument: argument && columnOf(argument) })),
  };
  const segments = yield* collectPieces(pieces, formulas, execution, scope);
  return yield* foldPieces(piecesOf(columns, segments), grouping, execution, scope);
}

function* merge(partials: Partials, grouping: Grouping, execution: Execution, scope: Scope): Work<Segment> {
  const types = typesOfGrouping(grouping);
  if (partials.merged || partials.segments.length === 0)
    return yield* concatSegments(types, partials.segments, execution, scope);
  const working = scope.child();
  const joined = yield* concatSegments(types, partials.segments, execution, working);
  const merged = yield* mergeRows(
    { rows: joined.rows, columns: joined.columns.map(withNaNsKept) },
    grouping,
    execution,
    working,
  );
  scope.hold(ownersOf([merged]));
  working.release();
  return merged;
}

/** A partial sum of opposite infinities is NaN, which must spoil the total rather than be skipped as a null. */
function withNaNsKept(column: Column): Column {
  return column.encoding.form === 'float' ? { ...column, encoding: { ...column.encoding, hasNaN: false } } : column;
}

/** Merges the rows of partial results that have the same keys. */
function* mergeRows(partial: Segment, grouping: Grouping, execution: Execution, scope: Scope): Work<Segment> {
  const columns = columnsTyped([...typesOfGrouping(grouping), INT32]);
  const keys = columns.slice(0, grouping.keys.length);
  const measures = grouping.measures.map(
    ({ accumulator }, n): Measure => ({
      accumulator: accumulator === 'count' ? 'sum' : accumulator,
      argument: columns[keys.length + n],
    }),
  );
  const pieces = piecesOf(columns.slice(0, -1), [partial]);
  const trial = lowerGroup(groupByLayout(pieces)[0], execution, scope);
  if (lowerGrouping(trial, { keys, measures }, maxSlots(partial.rows)).addressing.kind === 'direct') {
    return (yield* foldPieces(pieces, { keys, measures }, execution, scope)).segments[0];
  }

  // The result must be sorted anyway, and sorting numbers the groups.
  const groups = yield* groupRows(
    partial,
    keys.map(({ type }) => ascending(type)),
    keys.length,
    execution,
    scope,
  );
  const count = groups.starts.length - 1;
  if (count === partial.rows) return groups.order ? yield* gather(partial, groups.order, execution, scope) : partial;
  const numbers = columnOfRows(yield* labelRows(groups, scope), count - 1);
  const numbered = piecesOf(columns, [{ rows: partial.rows, columns: [...partial.columns, numbers] }]);
  const byNumber = {
    keys: columns.slice(-1),
    measures: [...keys.map((argument): Measure => ({ accumulator: 'max', argument })), ...measures],
  };
  return columnsOf((yield* foldPieces(numbered, byNumber, execution, scope, true)).segments[0], 1);
}
