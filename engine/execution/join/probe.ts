import { columnsOf, ownersOf, rowsIn, type Segment, sideBySide } from '../../columns/column.ts';
import { zero } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { VECTOR_BYTES } from '../../kernels/wat.ts';
import { checkLimit } from '../../limits.ts';
import type { ColumnRef, Expr } from '../../plan/expression.ts';
import type { JoinNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { chunksOf, perform, type Work } from '../../scheduling/task.ts';
import { collectPieces, distinctFormulas } from '../collect.ts';
import { gatherEach } from '../gathering/gather.ts';
import type { Piece } from '../relation.ts';
import type { Indexed } from './build.ts';
import { type Pairs, pairsMeeting } from './condition.ts';
import { findDealt } from './dealt-keys.ts';
import { CHUNK_ROWS } from './key-set.ts';
import { writeKeys } from './keys.ts';
import { absentIn, MATCH_ROWS, type Matching, PAIR_ROWS, type Probed } from './match.ts';
import { nearestOf } from './nearest.ts';
import { keepsRight, keepsUnmatched } from './pairs.ts';

/** Roughly the nanoseconds that a pass takes for a row; and finding a key by its hash, or the nearest value. */
const PASS_COST = 2;
const SEARCH_COST = 8;
const ROW_BYTES = Int32Array.BYTES_PER_ELEMENT;

/** Joins left rows to an indexed right side. */
export class Probe {
  readonly #node: JoinNode;
  readonly #formulas: readonly Expr[];
  /** Those of the left side, then the right, after their keys. */
  readonly #columns: readonly ColumnRef[];
  readonly #right: Indexed;
  readonly #execution: Execution;
  /** For a join that keeps unmatched right rows: 1 for each right row that has matched. */
  readonly #marks: Uint8Array | undefined;
  #addedRows = 0;

  constructor(
    node: JoinNode,
    formulas: readonly Expr[],
    columns: readonly ColumnRef[],
    right: Indexed,
    execution: Execution,
  ) {
    this.#node = node;
    this.#formulas = formulas;
    this.#columns = columns;
    this.#right = right;
    this.#execution = execution;
    if (!keepsRight(node.how)) return;
    const { scope } = execution;
    this.#marks = zero(scope.arena, scope.array(Uint8Array, 1 + right.table.rows)).subarray(1);
  }

  *pass(pieces: readonly Piece[], scope: Scope): Work<Segment[]> {
    const working = scope.child();
    const segments = yield* this.#collect(pieces, working);
    if (segments.length === 0) return [];
    const { table, keyColumns } = this.#right;
    const [right, ...lefts] = [table, ...segments].map((side) => columnsOf(side, keyColumns.types.length));
    const matching = yield* this.#matchingOf(segments, working);
    const units = matching.chunks.length / 2;
    const counts = working.array(Float64Array, 2 * units);
    const cost = rowsIn(segments) * ('kept' in matching.index.keys || matching.nearest ? SEARCH_COST : PASS_COST);
    yield* perform({ task: MATCH_ROWS, input: { ...matching, counts }, units, cost, scope: working });

    const pairs = matching.single
      ? singlePairs(matching, counts)
      : yield* this.#allPairs(matching, counts.subarray(0, units), lefts, right, working);
    const isPadded = keepsUnmatched(matching.how) && !(matching.single && allMatched(counts));
    // The right rows of all segments are gathered together, which may make it worth going through them by regions.
    const [matched, ...own] = yield* gatherEach(
      [
        [{ source: right, runs: pairs.flatMap((runs) => runs.right), padded: isPadded }],
        ...pairs.map((runs, n) => [{ source: lefts[n], runs: runs.left }]),
      ],
      working,
    );
    const joined = sideBySide(own, [matched]);
    scope.hold(ownersOf(joined));
    working.release();
    return joined;
  }

  /** The right rows that no left row has matched, for a join that keeps them. */
  unmatchedRows(): Int32Array {
    const marks = this.#marks as Uint8Array;
    const rows = this.#execution.scope.array(Int32Array, marks.length);
    let count = 0;
    for (let row = 0; row < marks.length; row++) {
      rows[count] = row;
      count += marks[row] ^ 1;
    }
    return rows.subarray(0, count);
  }

  /** A key that is also a column is computed and copied once. */
  *#collect(pieces: readonly Piece[], scope: Scope): Work<Segment[]> {
    const { distinct, places } = distinctFormulas(this.#formulas);
    const segments = yield* collectPieces(pieces, distinct, this.#execution, scope);
    return segments.map(({ rows, columns }) => ({ rows, columns: places.map((place) => columns[place]) }));
  }

  *#matchingOf(segments: readonly Segment[], scope: Scope): Work<Matching> {
    const { how, condition } = this.#node;
    const { table, keyColumns, index, coding } = this.#right;
    const { arrays } = yield* writeKeys(segments, keyColumns, { coding }, this.#execution, scope);
    const { nearest, values } = yield* nearestOf(this.#node, [table, ...segments], index, this.#execution, scope);
    const single = !condition && (!index.starts || nearest !== undefined);
    const mayDrop = single && (how === 'anti' || !keepsUnmatched(how));
    const hashed = 'kept' in index.keys ? index.keys : undefined;
    const dealtNumbers = hashed && (yield* findDealt(hashed, arrays, absentIn(index), scope));
    const probed = arrays.map(
      (keys, n): Probed => ({
        keys,
        matches: hashed ? keys.data : scope.allocate(keys.rows * ROW_BYTES),
        leftRows: mayDrop ? scope.allocate(keys.rows * ROW_BYTES) : 0,
        values: values[n],
      }),
    );
    const marks = this.#marks?.byteOffset;
    return { how, index, segments: probed, chunks: chunksOf(arrays, CHUNK_ROWS), single, nearest, dealtNumbers, marks };
  }

  *#allPairs(
    matching: Matching,
    counts: Float64Array,
    lefts: readonly Segment[],
    right: Segment,
    scope: Scope,
  ): Work<Pairs[]> {
    const { condition, place } = this.#node;
    const total = counts.reduce((sum, count) => sum + count, 0);
    this.#addedRows += Math.max(0, total - rowsIn(lefts));
    checkLimit('joinedRows', this.#addedRows, place);

    const pairs = lefts.map((): Pairs => ({ left: [], right: [] }));
    if (condition) {
      for (const [n, left] of lefts.entries()) {
        const sides = { left, right, columns: this.#columns };
        pairs[n] = yield* pairsMeeting(condition, matching, matching.segments[n], sides, this.#execution, scope);
      }
      return pairs;
    }
    const lists = new Float64Array(2 * counts.length);
    let end = scope.allocate(2 * (total * ROW_BYTES + counts.length * VECTOR_BYTES));
    for (const [chunk, count] of counts.entries()) {
      const { left, right } = pairs[matching.chunks[2 * chunk]];
      for (const [side, runs] of [left, right].entries()) {
        lists[2 * chunk + side] = end;
        runs.push({ rows: end, first: 0, count });
        end += count * ROW_BYTES + VECTOR_BYTES;
      }
    }
    const input = { ...matching, lists, counts };
    yield* perform({ task: PAIR_ROWS, input, units: counts.length, cost: (total + rowsIn(lefts)) * PASS_COST, scope });
    return pairs;
  }
}

/** A chunk that keeps all its rows lists none, so that a segment which keeps all is shared rather than copied. */
function singlePairs({ segments, chunks }: Matching, counts: Float64Array): Pairs[] {
  const pairs = segments.map((): Pairs => ({ left: [], right: [] }));
  for (let chunk = 0; chunk < chunks.length / 2; chunk++) {
    const [segment, first, count] = [chunks[2 * chunk], chunks[2 * chunk + 1], counts[chunk]];
    const { keys, matches, leftRows } = segments[segment];
    const isWhole = count === Math.min(CHUNK_ROWS, keys.rows - first);
    pairs[segment].left.push({ rows: isWhole ? 0 : leftRows + first * ROW_BYTES, first, count });
    pairs[segment].right.push({ rows: matches + first * ROW_BYTES, first: 0, count });
  }
  return pairs;
}

function allMatched(counts: Float64Array): boolean {
  const units = counts.length / 2;
  return counts.subarray(0, units).every((count, chunk) => count === counts[units + chunk]);
}
