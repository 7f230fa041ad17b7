import { columnsOf, ownersOf, rowsIn, type Segment, sliceSegment } from '../../columns/column.ts';
import { readValues } from '../../columns/read.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Call, Expr, Literal } from '../../plan/expression.ts';
import type { SortKey, SortNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { BOOL, type Value } from '../../types/data-type.ts';
import { collectPieces } from '../collect.ts';
import { concatSegments } from '../concat.ts';
import { reachesRegistered } from '../materialize.ts';
import type { Piece, Relation } from '../relation.ts';
import { loadWave, wavesOf } from '../waves.ts';
import { sortSegment } from './sort.ts';

/** Up to this many rows are simply sorted. */
const FEW_ROWS = 2048;
const SAMPLE_SLICES = 4;

/**
 * The first rows of the order. The k-th row of any subset comes no earlier than the k-th of all, so a sample gives a
 * threshold, and an ordinary filter, with its zones, leaves only the few rows that need sorting.
 */
export function* topRows(input: Relation, node: SortNode, execution: Execution): Work<Segment> {
  const formulas = [...node.keys.map((key) => key.formula), ...node.output];
  const limit = node.limit as number;
  const types = formulas.map(({ type }) => type);
  function* topOf(segments: readonly Segment[], columns: number, scope: Scope): Work<Segment> {
    const rows = yield* concatSegments(types.slice(0, columns), segments, execution, scope);
    return yield* sortSegment(rows, node, 0, execution, scope);
  }

  const keys = formulas.slice(0, node.keys.length);
  const maySample = !reachesRegistered(input, keys, execution);
  let kept = execution.scope.child();
  let best: Segment[] = [];
  for (const wave of limit > 0 ? wavesOf(input, execution) : []) {
    const working = execution.scope.child();
    let pieces = yield* loadWave(wave, execution, working);
    const sample = maySample ? sampleOf(pieces, limit) : undefined;
    if (sample) {
      const sampled = yield* collectPieces(sample, keys, execution, working);
      const top = yield* topOf(
        [...best.map((segment) => columnsOf(segment, 0, keys.length)), ...sampled],
        keys.length,
        working,
      );
      if (top.rows === limit) pieces = noLaterThan(sliceSegment(top, limit - 1, limit), node.keys, pieces, execution);
    }
    const candidates = yield* collectPieces(pieces, formulas, execution, working);
    best = [yield* topOf([...best, ...candidates], formulas.length, working)];
    kept.release();
    kept = execution.scope.child();
    kept.hold(ownersOf(best));
    working.release();
  }
  return columnsOf(yield* concatSegments(types, best, execution), node.keys.length);
}

/** Slices that include both ends, since rows often come in the key's order; or undefined if sampling cannot pay. */
function sampleOf(pieces: readonly Piece[], limit: number): Piece[] | undefined {
  const rows = rowsIn(pieces.map((piece) => piece.segment));
  if (rows <= FEW_ROWS || limit * 8 > rows) return undefined;
  const thinned = pieces.some((piece) => piece.pipeline.filters.length > 0);
  const sliceRows = Math.max(limit, Math.ceil(Math.sqrt(rows * limit) / (thinned ? 1 : SAMPLE_SLICES)));
  const length = Math.min(sliceRows, Math.floor(rows / SAMPLE_SLICES));
  const starts = Array.from({ length: SAMPLE_SLICES }, (_, n) =>
    Math.floor(((rows - length) * n) / (SAMPLE_SLICES - 1)),
  );
  let before = 0;
  return pieces.flatMap((piece) => {
    const ranges = starts.map((start) => [
      Math.max(0, start - before),
      Math.min(piece.segment.rows, start + length - before),
    ]);
    before += piece.segment.rows;
    return ranges
      .filter(([from, to]) => from < to)
      .map(([from, to]) => ({
        ...piece,
        segment: sliceSegment(piece.segment, from, to),
        position: piece.position + from,
        counted: false,
      }));
  });
}

/** The pieces, filtered to the rows that sort no later than the one row of `threshold`. */
function noLaterThan(
  threshold: Segment,
  keys: readonly SortKey[],
  pieces: readonly Piece[],
  execution: Execution,
): Piece[] {
  const values = keys.map(
    ({ formula }, n) => readValues(execution.runtime.arena, formula.type, threshold.columns[n], 1)[0],
  );
  const condition = conditionOf(keys, values);
  if (!condition) return [...pieces];
  const pipelines = new Map(
    pieces.map(({ pipeline }) => [pipeline, { ...pipeline, filters: [...pipeline.filters, condition] }]),
  );
  return pieces.map((piece) => ({ ...piece, pipeline: pipelines.get(piece.pipeline) ?? piece.pipeline }));
}

function conditionOf(
  [key, ...laterKeys]: readonly SortKey[],
  [value, ...laterValues]: readonly Value[],
): Expr | undefined {
  if (!key || value === null || Number.isNaN(value)) return undefined;
  const test = (name: string, ...args: Expr[]): Call => ({ kind: 'call', type: BOOL, name, overload: 0, args });
  const threshold: Literal = { kind: 'literal', type: key.formula.type, value, param: 'threshold' };
  const reached = test(key.descending ? 'greaterOrEqual' : 'lessOrEqual', key.formula, threshold);
  const later = conditionOf(laterKeys, laterValues);
  const passes = later ? test('and', reached, test('or', test('notEqual', key.formula, threshold), later)) : reached;
  return key.nullsFirst ? test('or', test('isNull', key.formula), passes) : passes;
}
