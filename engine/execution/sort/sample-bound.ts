import { rowsIn } from '../../columns/column.ts';
import { readValues } from '../../columns/read.ts';
import type { Scope } from '../../columns/scope.ts';
import { type Call, type Expr, literal } from '../../plan/expression.ts';
import type { SortKey } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { BOOL, type Value } from '../../types/data-type.ts';
import { collectPieces } from '../collect.ts';
import { concatSegments } from '../concat.ts';
import { gather } from '../gathering/gather.ts';
import { reachesRegistered } from '../materialize.ts';
import { columnsNeeded, type Piece } from '../relation.ts';
import { directionOf, orderRows } from './order-rows.ts';

// Computed text has no order until it has a dictionary, and making one costs several times as much as comparing each
// value with a constant. So where only the first few are wanted, a sample gives a value that none of those comes after.

/** A sample of more than one row in so many saves too little. */
const LEAST_STEP = 16;
/** With so many rows for each value, a dictionary costs less than comparing the rows. */
const ROWS_PER_VALUE = 8;

function hasFewValues({ pipeline, segment }: Piece, formula: Expr): boolean {
  const read = columnsNeeded(pipeline.definitions, [formula]);
  const sizes = pipeline.inputs.map(({ id }, n) =>
    read.has(id) ? (segment.columns[n].dictionary?.size ?? Infinity) : 1,
  );
  return sizes.reduce((a, b) => a * b, ROWS_PER_VALUE) <= segment.rows;
}

export function callOf(name: string, type: Call['type'], ...args: Expr[]): Call {
  return { kind: 'call', type, name, overload: 0, args };
}

/** A condition that holds in the first `limit` rows by a key and in their ties, and in few others; if one is worth it. */
export function* sampleBound(
  pieces: readonly Piece[],
  key: SortKey,
  limit: number,
  execution: Execution,
  scope: Scope,
): Work<Expr | undefined> {
  const { formula, descending, nullsFirst } = key;
  const { type } = formula;
  // About as many rows then pass the bound as were sampled.
  const step = Math.floor(Math.sqrt(rowsIn(pieces.map(({ segment }) => segment)) / limit));
  if (type.kind !== 'string' || step < LEAST_STEP || pieces.some(({ pipeline }) => pipeline.positions.length > 0))
    return;
  if (reachesRegistered(pieces, [formula], execution) || pieces.every((piece) => hasFewValues(piece, formula))) return;

  const working = scope.child();
  const samples: Piece[] = [];
  for (const { pipeline, segment } of pieces) {
    const rows = working.array(Int32Array, Math.floor(segment.rows / step));
    for (let n = 0; n < rows.length; n++) rows[n] = n * step;
    if (rows.length > 0)
      samples.push({ pipeline, segment: yield* gather(segment, rows, working), position: 0, counted: false });
  }
  const values = yield* concatSegments(
    [type],
    yield* collectPieces(samples, [formula], execution, working),
    execution,
    working,
  );
  let bound: Value = null;
  if (values.rows >= limit) {
    const { order } = yield* orderRows(values, [directionOf(key)], { limit }, execution, working);
    const last = yield* gather(values, order.subarray(limit - 1), working);
    [bound] = readValues(scope.arena, type, last.columns[0], 1);
  }
  working.release();
  if (bound === null) return;
  const within = callOf(descending ? 'greaterOrEqual' : 'lessOrEqual', BOOL, formula, literal(type, bound));
  return nullsFirst ? callOf('or', BOOL, callOf('isNull', BOOL, formula), within) : within;
}
