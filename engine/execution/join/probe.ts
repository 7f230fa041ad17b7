import { columnsOf, ownersOf, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { checkLimit } from '../../limits.ts';
import type { ColumnRef, Expr } from '../../plan/expression.ts';
import type { JoinNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Work } from '../../scheduling/task.ts';
import { collectPieces } from '../collect.ts';
import { concatSegments } from '../concat.ts';
import { gather } from '../gather.ts';
import type { Piece } from '../relation.ts';
import type { KeyColumns, RowIndex } from './build.ts';
import { pairsMeeting } from './condition.ts';
import { type KeyArrays, type KeyCoding, writeKeys } from './keys.ts';
import { CHUNK_ROWS, keepsUnmatched, MATCH_ROWS, type Matching, type Nearest, PAIR_ROWS } from './match.ts';

/** Roughly the nanoseconds that either pass takes for a row. */
const MATCH_COST = 5;

/** Joins left rows to an indexed right side. Both sides' columns start with their keys. */
export class Probe {
  /** For a join that keeps unmatched right rows: 1 for each right row that has matched. */
  readonly matched: Uint8Array | undefined;
  readonly #node: JoinNode;
  readonly #formulas: readonly Expr[];
  /** Those of the left side, then the right, after their keys. */
  readonly #columns: readonly ColumnRef[];
  readonly #right: Segment;
  readonly #keyColumns: KeyColumns;
  readonly #index: RowIndex;
  readonly #coding: KeyCoding;
  readonly #execution: Execution;
  #addedRows = 0;

  constructor(
    node: JoinNode,
    formulas: readonly Expr[],
    columns: readonly ColumnRef[],
    right: Segment,
    keyColumns: KeyColumns,
    { index, coding }: { index: RowIndex; coding: KeyCoding },
    execution: Execution,
  ) {
    this.matched = node.how === 'right' || node.how === 'full' ? new Uint8Array(right.rows) : undefined;
    this.#node = node;
    this.#formulas = formulas;
    this.#columns = columns;
    this.#right = right;
    this.#keyColumns = keyColumns;
    this.#index = index;
    this.#coding = coding;
    this.#execution = execution;
  }

  *pass(pieces: readonly Piece[], scope: Scope): Work<Segment[]> {
    const working = scope.child();
    const segments = yield* collectPieces(pieces, this.#formulas, this.#execution, working);
    const { arrays } = yield* writeKeys(segments, this.#keyColumns, this.#coding, this.#execution, working);
    let nearest = yield* this.#nearestOf(segments, working);
    const joined: Segment[] = [];
    for (const [n, segment] of segments.entries()) {
      joined.push(yield* this.#joinSegment(segment, arrays[n], nearest, working));
      nearest &&= { ...nearest, leftStart: nearest.leftStart + segment.rows };
    }
    scope.hold(ownersOf(joined));
    working.release();
    return joined;
  }

  unmatchedRows(): Int32Array {
    const matched = this.matched as Uint8Array;
    const rows = this.#execution.scope.array(Int32Array, matched.length);
    let count = 0;
    for (let row = 0; row < matched.length; row++) if (matched[row] === 0) rows[count++] = row;
    return rows.subarray(0, count);
  }

  *#nearestOf(segments: readonly Segment[], scope: Scope): Work<Nearest | undefined> {
    const { nearest, keys } = this.#node;
    if (!nearest || segments.length === 0) return undefined;
    const { type } = nearest.left;
    const parts = [this.#right, ...segments].map((segment) => columnsOf(segment, keys.length, keys.length + 1));
    const values = yield* concatSegments([type], parts, this.#execution, scope);
    return { operator: nearest.operator, type, values, rightRows: this.#right.rows, leftStart: this.#right.rows };
  }

  *#joinSegment(segment: Segment, keys: KeyArrays, nearest: Nearest | undefined, scope: Scope): Work<Segment> {
    const { how, condition, place } = this.#node;
    const single = !condition && (this.#index.unique || how === 'semi' || how === 'anti' || how === 'asof');
    const matching: Matching = { how, index: this.#index, ...keys, single, nearest };
    const units = Math.ceil(segment.rows / CHUNK_ROWS);
    const counts = scope.array(Float64Array, units);
    yield* perform({ task: MATCH_ROWS, input: { ...matching, counts }, units, cost: segment.rows * MATCH_COST, scope });

    let rows = 0;
    const offsets = Array.from(counts, (count) => {
      rows += count;
      return rows - count;
    });
    this.#addedRows += Math.max(0, rows - segment.rows);
    checkLimit('joinedRows', this.#addedRows, place);

    // Where every left row is kept once, its columns are shared rather than copied.
    let left = columnsOf(segment, this.#keyColumns.types.length);
    let rightRows = keys.numbers;
    if (condition) {
      const sides = { left, right: columnsOf(this.#right, this.#keyColumns.types.length), columns: this.#columns };
      const pairs = yield* pairsMeeting(condition, matching, sides, this.#execution, scope);
      [rows, rightRows] = [pairs.leftRows.length, pairs.rightRows];
      left = yield* gather(left, pairs.leftRows, this.#execution, scope);
    } else if (!single || rows < segment.rows) {
      const leftRows = scope.array(Int32Array, rows);
      rightRows = scope.array(Int32Array, rows);
      yield* perform({
        task: PAIR_ROWS,
        input: { ...matching, offsets, leftRows, rightRows },
        units,
        cost: rows * MATCH_COST,
        scope,
      });
      left = yield* gather(left, leftRows, this.#execution, scope);
    }
    if (this.matched) markRows(rightRows, this.matched);
    const right = yield* gather(
      columnsOf(this.#right, this.#keyColumns.types.length),
      rightRows,
      this.#execution,
      scope,
      keepsUnmatched(how),
    );
    return { rows, columns: [...left.columns, ...right.columns] };
  }
}

function markRows(rows: Int32Array, marks: Uint8Array): void {
  for (let at = 0; at < rows.length; at++) if (rows[at] >= 0) marks[rows[at]] = 1;
}
