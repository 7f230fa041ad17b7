import { type Segment, sliceSegment } from '../../columns/column.ts';
import { Series } from '../../columns/series.ts';
import type { JoinKind, JoinNode } from '../../plan/node.ts';
import type { Task, TaskContext } from '../../scheduling/task.ts';
import type { DataType } from '../../types/data-type.ts';
import { findKeys } from '../word-table.ts';
import type { RowIndex } from './build.ts';

// Left rows are matched in two passes over chunks: one finds and counts their matches, and one lists the pairs of rows
// at the places that the counts set aside.

export const CHUNK_ROWS = 65_536;

export interface Matching {
  readonly how: JoinKind;
  readonly index: RowIndex;
  /**
   * The left rows' `KeyArrays`. The first pass leaves in `numbers` each row's key number, or its right row if `single`.
   */
  readonly numbers: Int32Array;
  readonly words: readonly Int32Array[];
  /** A left row is paired with one right row at most, and -1 stands for none. */
  readonly single: boolean;
  readonly nearest?: Nearest;
}

/** The values of an as-of join, in one encoding: the right side's, then the left rows' from `leftStart` on. */
export interface Nearest {
  readonly operator: NonNullable<JoinNode['nearest']>['operator'];
  readonly type: DataType;
  readonly values: Segment;
  readonly rightRows: number;
  readonly leftStart: number;
}

export const keepsUnmatched = (how: JoinKind): boolean =>
  how === 'left' || how === 'full' || how === 'asof' || how === 'anti';

/** Leaves each chunk's count of result rows in `counts`. */
export const MATCH_ROWS: Task<Matching & { counts: Float64Array }, void> = {
  name: 'matchRows',
  run({ how, index, numbers: all, words, single, nearest, counts }, context) {
    const right = nearest && seriesOf(nearest, 0, nearest.rightRows, context);
    for (const chunk of context.units()) {
      const start = chunk * CHUNK_ROWS;
      const numbers = all.subarray(start, start + CHUNK_ROWS);
      if (index.entries)
        findKeys(
          index.entries,
          words.map((word) => word.subarray(start)),
          numbers,
          context,
        );
      if (!single) {
        counts[chunk] = countPairs(numbers, index.starts, keepsUnmatched(how) ? 1 : 0);
        continue;
      }
      if (nearest && right) {
        const left = seriesOf(nearest, nearest.leftStart + start, numbers.length, context);
        matchNearest(numbers, index, nearest.operator, left, right);
      } else {
        matchFirst(numbers, index);
      }
      const matched = countMatched(numbers);
      counts[chunk] = how === 'anti' ? numbers.length - matched : keepsUnmatched(how) ? numbers.length : matched;
    }
  },
};

function seriesOf({ type, values }: Nearest, from: number, rows: number, { arena }: TaskContext): Series {
  return new Series(arena, type, sliceSegment(values, from, from + rows).columns[0], rows);
}

function countPairs(numbers: Int32Array, starts: Int32Array, atLeast: number): number {
  let pairs = 0;
  for (let row = 0; row < numbers.length; row++)
    pairs += Math.max(atLeast, starts[numbers[row] + 1] - starts[numbers[row]]);
  return pairs;
}

function countMatched(rightRows: Int32Array): number {
  let unmatched = 0;
  for (let row = 0; row < rightRows.length; row++) unmatched += rightRows[row] >>> 31;
  return rightRows.length - unmatched;
}

function matchFirst(numbers: Int32Array, { firsts }: RowIndex): void {
  for (let row = 0; row < numbers.length; row++) numbers[row] = firsts[numbers[row]];
}

/** Among equal right values, the last row is taken. */
function matchNearest(
  numbers: Int32Array,
  { starts, rows }: RowIndex,
  operator: Nearest['operator'],
  left: Series,
  right: Series,
): void {
  /** The first place whose right value is greater than a row of `series`, or at least as great if `orEqual`. */
  const search = (from: number, to: number, series: Series, row: number, orEqual: boolean): number => {
    let [low, high] = [from, to];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const reached = orEqual ? !right.isLess(rows[middle], row, series) : series.isLess(row, rows[middle], right);
      if (reached) high = middle;
      else low = middle + 1;
    }
    return low;
  };
  const backwards = operator.startsWith('>');
  const orEqual = operator === '>' || operator === '<=';
  for (let row = 0; row < numbers.length; row++) {
    const [from, to] = [starts[numbers[row]], starts[numbers[row] + 1]];
    const place = search(from, to, left, row, orEqual);
    if (backwards) numbers[row] = place > from ? rows[place - 1] : -1;
    else numbers[row] = place < to ? rows[search(place, to, right, rows[place], false) - 1] : -1;
  }
}

export interface Pairs {
  /** Where each chunk's pairs start. */
  readonly offsets: readonly number[];
  readonly leftRows: Int32Array;
  readonly rightRows: Int32Array;
}

export const PAIR_ROWS: Task<Matching & Pairs, void> = {
  name: 'pairRows',
  run(input, { units }) {
    for (const chunk of units()) {
      const end = Math.min(input.numbers.length, (chunk + 1) * CHUNK_ROWS);
      (input.single ? pairSingles : pairAll)(input, chunk * CHUNK_ROWS, end, input.offsets[chunk]);
    }
  },
};

/** Only for the kinds that drop rows. */
function pairSingles(
  { how, numbers, leftRows, rightRows }: Matching & Pairs,
  from: number,
  to: number,
  offset: number,
): void {
  const wantsMatch = how !== 'anti';
  for (let row = from, pair = offset; row < to; row++) {
    if (numbers[row] >= 0 !== wantsMatch) continue;
    leftRows[pair] = row;
    rightRows[pair++] = numbers[row];
  }
}

function pairAll(
  { how, index, numbers, leftRows, rightRows }: Matching & Pairs,
  from: number,
  to: number,
  offset: number,
): void {
  const { starts, rows } = index;
  const padded = keepsUnmatched(how);
  for (let row = from, pair = offset; row < to; row++) {
    const end = starts[numbers[row] + 1];
    let place = starts[numbers[row]];
    if (padded && place === end) {
      leftRows[pair] = row;
      rightRows[pair++] = -1;
    }
    for (; place < end; place++) {
      leftRows[pair] = row;
      rightRows[pair++] = rows[place];
    }
  }
}
