import { forRange, when } from './control.ts';
import { identityOf } from './folds.ts';
import { arrayAt } from './memory.ts';
import { extreme } from './operations.ts';
import { combinations, routine } from './routine.ts';
import { type Scalar, scalar, variable } from './scalar.ts';
import { CELL_LANES, type CellLane } from './sink.ts';
import {
  eachRow,
  eachSummary,
  eachTwoRows,
  inputsOf,
  type Row,
  SUMMARY_PARAMS,
  type SummaryParams,
  withOneRow,
} from './summaries.ts';
import { computedVector, splat, type Vector, vectorVariable } from './vector.ts';
import { STRIDE_ROWS, times } from './wat.ts';

// The summary behind `first`, `last`, `argMin` and `argMax`.

/**
 * A pick's cells are the value of the best row so far, what it is ranked by, and its precedence: a number that is
 * greater for an earlier row, and 0 until there is one.
 */
const PICK_CELLS = 3;

const EXTREMES = ['min', 'max'] as const;

function pick({ cells, input, next }: Row, fold: 'min' | 'max', rank: Scalar, precedenceOf: () => Scalar): void {
  const [ranks, integers] = [arrayAt(rank.type, cells), arrayAt('i64', cells)];
  const best = ranks.get(1);
  next(fold === 'min' ? rank.above(best) : rank.below(best));
  const precedence = precedenceOf();
  next(rank.equals(best).and(precedence.atMost(integers.get(2))));
  integers.set(0, input(0, 'i64'));
  ranks.set(1, rank);
  integers.set(2, precedence);
}

/** The inputs are the value and its rank, unless rows are ranked by their `place`. `first` is row 0's precedence. */
const FOLDING = {
  params: { ...SUMMARY_PARAMS, first: 'i64' },
  variants: combinations(EXTREMES, [...CELL_LANES, 'place' as const]),
} as const;

function pickRow(row: Row, fold: 'min' | 'max', by: CellLane | 'place', first: Scalar): void {
  const precedenceOf = (): Scalar => first.minus(row.row.to('i64', 'unsigned'));
  pick(row, fold, by === 'place' ? scalar('i64', 0).minus(precedenceOf()) : row.input(1, by), precedenceOf);
}

export const foldPicks = routine({
  name: 'fold picks',
  ...FOLDING,
  // Ranks often ascend, and then few rows beat those after them.
  write: ({ first, ...params }, fold, by) =>
    eachRow(params, by === 'place' ? 1 : 2, (row) => pickRow(row, fold, by, first), fold === 'max'),
});

function bestRank(params: SummaryParams, fold: 'min' | 'max', lane: CellLane): Scalar {
  const ranks = inputsOf(params, 2)(1, lane);
  const worst = splat(lane, identityOf(fold, lane));
  const best = vectorVariable(worst);
  const better = (a: Vector, b: Vector): Vector => computedVector(lane, extreme(fold, lane, a.wat, b.wat));
  eachTwoRows(params, (twos) =>
    best.set(better(best, twos.map(({ row, mask }) => ranks.getVector(row).where(mask, worst)).reduce(better))),
  );
  return best.reduce((a, b) => a[fold](b));
}

/** Counts rows at the start that do not have a rank, a stride at a time. */
function rowsBefore(params: SummaryParams, rank: Scalar, lane: CellLane): Scalar {
  const [ranks, sought, passed] = [inputsOf(params, 2)(1, lane), splat(lane, rank), variable(0)];
  forRange(0, params.rows.and(-STRIDE_ROWS), STRIDE_ROWS, (row, { leave }) => {
    const stride = arrayAt(lane, ranks.addressOf(row));
    const matches = times(STRIDE_ROWS / 2, (n) => stride.getVector(2 * n).apply('eq', sought));
    leave(matches.reduce((a, b) => a.bitwise('or', b)).anyTrue());
    passed.advance(STRIDE_ROWS);
  });
  return passed;
}

export const foldPicksTogether = routine({
  name: 'fold picks together',
  ...FOLDING,
  write({ first, ...params }, fold, by) {
    const visit = (row: Row): void => pickRow(row, fold, by, first);
    if (by === 'place') return withOneRow(params, 1, { isLast: fold === 'max' }, visit);
    const [best, known] = [bestRank(params, fold, by), arrayAt(by, params.cells.plus(params.stride)).get(1)];
    when(fold === 'min' ? best.atMost(known) : best.atLeast(known), () =>
      withOneRow(
        params,
        2,
        { skipped: rowsBefore(params, best, by), holds: ({ input }) => input(1, by).equals(best) },
        visit,
      ),
    );
  },
});

export const mergePicks = routine({
  name: 'merge picks',
  params: SUMMARY_PARAMS,
  variants: combinations(EXTREMES, CELL_LANES),
  write(params, fold, lane) {
    eachSummary(params, PICK_CELLS, (row) => pick(row, fold, row.input(1, lane), () => row.input(2, 'i64')));
  },
});
