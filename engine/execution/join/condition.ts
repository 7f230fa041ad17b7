import type { Column, Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { forRange, loop } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { variable } from '../../kernels/scalar.ts';
import { type ColumnRef, columnsRead, type Expr } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { collectTogether } from '../collect.ts';
import { gatherEach, type Run, runOf } from '../gathering/gather.ts';
import { relationOver } from '../relation.ts';
import { addressOf, type Matching, type Probed } from './match.ts';
import { countPairs, endOfPairs, keepsUnmatched, listPairs, markRows } from './pairs.ts';

/** About this many pairs are tested at once, so that memory follows the pairs that are kept. */
const BATCH_PAIRS = 262_144;

/** The rows of both sides that make up a join's. */
export interface Pairs {
  readonly left: Run[];
  readonly right: Run[];
}

interface Sides {
  readonly left: Segment;
  readonly right: Segment;
  /** Names the left side's columns, then the right's. */
  readonly columns: readonly ColumnRef[];
}

/**
 * Copies the first `most` pairs of each left row that met the condition, and counts them. A row with none gets a pair
 * with -1 if it is `padded`. The candidates end with a left row of -1.
 */
const keepMet = routine({
  name: 'keep met',
  params: {
    from: 'i32',
    to: 'i32',
    most: 'i32',
    padded: 'i32',
    leftRows: 'i32',
    rightRows: 'i32',
    met: 'i32',
    validity: 'i32',
    keptLeft: 'i32',
    keptRight: 'i32',
  },
  result: 'i32',
  write({ from, to, most, padded, leftRows, rightRows, met, validity, keptLeft, keptRight }) {
    const [pair, kept] = [variable(0), variable(0)];
    forRange(from, to, 1, (row) => {
      const matches = variable(0);
      loop(({ leave }) => {
        leave(arrayAt('i32', leftRows).get(pair).differs(row));
        const isMet = arrayAt('u8', met).get(pair).and(arrayAt('u8', validity).get(pair));
        arrayAt('i32', keptLeft).set(kept, row);
        arrayAt('i32', keptRight).set(kept, arrayAt('i32', rightRows).get(pair));
        kept.advance(isMet.and(matches.below(most, 'unsigned')));
        matches.advance(isMet);
        pair.advance();
      });
      arrayAt('i32', keptLeft).set(kept, row);
      arrayAt('i32', keptRight).set(kept, -1);
      kept.advance(padded.and(matches.isZero()));
    });
    return kept;
  },
});

/** The rows of a join whose pairs must have equal keys and also meet a condition. The keys are numbered already. */
export function* pairsMeeting(
  condition: Expr,
  { how, index, marks }: Matching,
  { matches: numbers }: Probed,
  sides: Sides,
  execution: Execution,
  scope: Scope,
): Work<Pairs> {
  const { arena } = scope;
  const pairs: Pairs = { left: [], right: [] };
  const [starts, rows] = [addressOf(index.starts), addressOf(index.rows)];
  const [most, padded] = [how === 'anti' ? 0 : how === 'semi' ? 1 : -1, Number(keepsUnmatched(how))];
  for (let from = 0; from < sides.left.rows; ) {
    const working = scope.child();
    const to = endOfPairs(arena)({ numbers, starts, from, to: sides.left.rows, pairs: BATCH_PAIRS });
    const ranges = { numbers, starts, from, to, least: 0 };
    const count = Number(countPairs(arena)(ranges));
    const [left, right] = [0, 1].map(() => working.array(Int32Array, count + 1));
    const [leftRows, rightRows] = [left.byteOffset, right.byteOffset];
    listPairs(arena)({ ...ranges, rows, leftRows, rightRows });
    left[count] = -1;

    const candidates = [left, right].map((side) => runOf(side.subarray(0, count)));
    const { data: met, validity } = yield* evaluate(condition, candidates, sides, execution, working);
    const [keptLeft, keptRight] = [0, 1].map(() => working.array(Int32Array, count + to - from));
    const kept = keepMet(arena)({
      from,
      to,
      most,
      padded,
      leftRows,
      rightRows,
      met,
      validity: validity || met,
      keptLeft: keptLeft.byteOffset,
      keptRight: keptRight.byteOffset,
    });
    if (marks) markRows(arena)({ rightRows: keptRight.byteOffset, count: kept, marks });
    pairs.left.push(copyOf(keptLeft.subarray(0, kept), scope));
    pairs.right.push(copyOf(keptRight.subarray(0, kept), scope));
    working.release();
    from = to;
  }
  return pairs;
}

function copyOf(rows: Int32Array, scope: Scope): Run {
  const copy = scope.array(Int32Array, rows.length);
  copy.set(rows);
  return runOf(copy);
}

/** The condition's value for each pair of a left and a right row. */
function* evaluate(
  condition: Expr,
  [leftRows, rightRows]: readonly Run[],
  { left, right, columns }: Sides,
  execution: Execution,
  scope: Scope,
): Work<Column> {
  const read = columnsRead([condition]);
  const needed = (side: Segment, first: number): Segment => ({
    rows: side.rows,
    columns: side.columns.filter((_, n) => read.has(columns[first + n].id)),
  });
  const pickings = [
    [{ source: needed(left, 0), runs: [leftRows] }],
    [{ source: needed(right, left.columns.length), runs: [rightRows] }],
  ];
  const gathered = (yield* gatherEach(pickings, scope)).flatMap((side) => side.columns);
  const pairs = relationOver(
    columns.filter(({ id }) => read.has(id)),
    [{ rows: leftRows.count, columns: gathered }],
  );
  return (yield* collectTogether(pairs, [condition], execution, scope)).columns[0];
}
