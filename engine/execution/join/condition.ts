import type { Segment } from '../../columns/column.ts';
import { readFloats } from '../../columns/read.ts';
import type { Scope } from '../../columns/scope.ts';
import { type ColumnRef, columnsRead, type Expr } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { collectTogether } from '../collect.ts';
import { gather } from '../gather.ts';
import { relationOver } from '../relation.ts';
import { keepsUnmatched, type Matching, type Pairs } from './match.ts';

/** About this many pairs are tested at once, so that memory follows the pairs that are kept. */
const BATCH_PAIRS = 262_144;

type RowPairs = Pick<Pairs, 'leftRows' | 'rightRows'>;

interface Sides {
  readonly left: Segment;
  readonly right: Segment;
  /** Names the left side's columns, then the right's. */
  readonly columns: readonly ColumnRef[];
}

/** The rows of a join whose pairs must have equal keys and also meet a condition. `numbers` are the left keys'. */
export function* pairsMeeting(
  condition: Expr,
  matching: Matching,
  sides: Sides,
  execution: Execution,
  scope: Scope,
): Work<RowPairs> {
  const batches: RowPairs[] = [];
  for (let from = 0; from < matching.numbers.length; ) {
    const working = scope.child();
    const { to, ...candidates } = candidatesFrom(from, matching, working);
    const met = yield* evaluate(condition, candidates, sides, execution, working);
    const kept = keptPairs(matching, candidates, met, from, to, working);
    batches.push(concatenated([kept], scope));
    working.release();
    from = to;
  }
  return batches.length === 1 ? batches[0] : concatenated(batches, scope);
}

function allocate(pairs: number, scope: Scope): RowPairs {
  return { leftRows: scope.array(Int32Array, pairs), rightRows: scope.array(Int32Array, pairs) };
}

/** The pairs with equal keys, for the left rows up to `to`. */
function candidatesFrom(from: number, { numbers, index }: Matching, scope: Scope): RowPairs & { to: number } {
  const { starts, rows } = index;
  let [to, count] = [from, 0];
  for (; to < numbers.length && count < BATCH_PAIRS; to++) count += starts[numbers[to] + 1] - starts[numbers[to]];
  const { leftRows, rightRows } = allocate(count, scope);
  for (let row = from, pair = 0; row < to; row++) {
    for (let place = starts[numbers[row]], end = starts[numbers[row] + 1]; place < end; place++) {
      leftRows[pair] = row;
      rightRows[pair++] = rows[place];
    }
  }
  return { leftRows, rightRows, to };
}

/** 1 for each pair that meets the condition. */
function* evaluate(
  condition: Expr,
  { leftRows, rightRows }: RowPairs,
  { left, right, columns }: Sides,
  execution: Execution,
  scope: Scope,
): Work<Float64Array> {
  const rows = leftRows.length;
  if (rows === 0) return new Float64Array();
  const read = columnsRead([condition]);
  const needed = (side: Segment, first: number): Segment => ({
    rows: side.rows,
    columns: side.columns.filter((_, n) => read.has(columns[first + n].id)),
  });
  const gathered = [
    ...(yield* gather(needed(left, 0), leftRows, execution, scope)).columns,
    ...(yield* gather(needed(right, left.columns.length), rightRows, execution, scope)).columns,
  ];
  const pairs = relationOver(
    columns.filter(({ id }) => read.has(id)),
    [{ rows, columns: gathered }],
  );
  const results = yield* collectTogether(pairs, [condition], execution, scope);
  return readFloats(scope.arena, results.columns[0], rows);
}

function keptPairs(
  { how }: Matching,
  candidates: RowPairs,
  met: Float64Array,
  from: number,
  to: number,
  scope: Scope,
): RowPairs {
  const { leftRows, rightRows } = allocate(met.length + to - from, scope);
  const most = how === 'anti' ? 0 : how === 'semi' ? 1 : Infinity;
  const padded = keepsUnmatched(how);
  let kept = 0;
  for (let row = from, pair = 0; row < to; row++) {
    let matches = 0;
    for (; pair < met.length && candidates.leftRows[pair] === row; pair++) {
      if (met[pair] !== 1 || matches++ >= most) continue;
      leftRows[kept] = row;
      rightRows[kept++] = candidates.rightRows[pair];
    }
    if (matches > 0 || !padded) continue;
    leftRows[kept] = row;
    rightRows[kept++] = -1;
  }
  return { leftRows: leftRows.subarray(0, kept), rightRows: rightRows.subarray(0, kept) };
}

function concatenated(batches: readonly RowPairs[], scope: Scope): RowPairs {
  const all = allocate(
    batches.reduce((count, { leftRows }) => count + leftRows.length, 0),
    scope,
  );
  let at = 0;
  for (const { leftRows, rightRows } of batches) {
    all.leftRows.set(leftRows, at);
    all.rightRows.set(rightRows, at);
    at += leftRows.length;
  }
  return all;
}
