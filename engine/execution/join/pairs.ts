import { forEachUnrolled, forRange, loop } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { type Scalar, variable } from '../../kernels/scalar.ts';
import { splat, vectorOf, vectorVariable } from '../../kernels/vector.ts';
import type { JoinKind } from '../../plan/node.ts';
import { packer } from './packings.ts';
import { heldConstant } from './places.ts';

// The loops that turn left rows' key numbers into pairs of rows. `starts` and `rows` are those of a `RowIndex`.

export const keepsUnmatched = (how: JoinKind): boolean =>
  how === 'left' || how === 'full' || how === 'asof' || how === 'anti';

export const keepsRight = (how: JoinKind): boolean => how === 'right' || how === 'full';

/** Counts the right rows that are not -1. */
export const countMatched = routine({
  name: 'count matched',
  params: { matches: 'i32', count: 'i32' },
  result: 'i32',
  write({ matches, count }) {
    const [array, lanes, total] = [arrayAt('i32', matches), vectorVariable(splat('i32', 0)), variable(count)];
    forEachUnrolled(count, 4, (at, steps) => {
      if (steps.length === 1) total.advance(array.get(at).shiftRight(31, 'signed'));
      else lanes.set(lanes.apply('add', array.getVector(at).shift('shr_s', 31)));
    });
    return total.plus(lanes.reduce((a, b) => a.plus(b)));
  },
});

/** Lists the rows, from `first`, that have a match or those that have none. The matches move to the front likewise. */
export const keepMatched = routine({
  name: 'keep matched',
  params: { matches: 'i32', count: 'i32', first: 'i32', leftRows: 'i32', packings: 'i32' },
  variants: combinations(['matched', 'unmatched']),
  write({ matches, count, first, leftRows, packings }, which) {
    const four = heldConstant(4, count);
    const rows = vectorVariable(splat('i32', first).apply('add', vectorOf('i32', Number)));
    const bytes = variable(0);
    forRange(0, count, 4, (at) => {
      const found = arrayAt('i32', matches).getVector(at);
      const { pack, packedBytes } = packer(packings, found.bitmask().xor(which === 'matched' ? 15 : 0));
      arrayAt('i32', leftRows.plus(bytes)).setVector(0, pack(rows));
      if (which === 'matched') arrayAt('i32', matches.plus(bytes)).setVector(0, pack(found));
      bytes.advance(packedBytes);
      rows.set(rows.apply('add', four));
    });
  },
});

const RANGES = { numbers: 'i32', starts: 'i32', from: 'i32', to: 'i32' } as const;

function rangeOf({ numbers, starts }: { numbers: Scalar; starts: Scalar }, row: Scalar): [Scalar, Scalar] {
  const number = arrayAt('i32', numbers).get(row);
  const start = arrayAt('i32', starts).get(number);
  return [start, arrayAt('i32', starts).get(number, 1).minus(start)];
}

/** `least` is 0 or 1. */
function atLeast(count: Scalar, least: Scalar): Scalar {
  return count.plus(count.isZero().and(least));
}

/** Counts the pairs that some rows give, each at least `least`. */
export const countPairs = routine({
  name: 'count pairs',
  params: { ...RANGES, least: 'i32' },
  result: 'i64',
  write(params) {
    const pairs = variable(0n);
    forRange(params.from, params.to, 1, (row) =>
      pairs.advance(atLeast(rangeOf(params, row)[1], params.least).to('i64')),
    );
    return pairs;
  },
});

/** The row after the first ones that give `pairs` pairs, or else `to`. */
export const endOfPairs = routine({
  name: 'end of pairs',
  params: { ...RANGES, pairs: 'i32' },
  result: 'i32',
  write(params) {
    const { from, to, pairs } = params;
    loop(({ leave }) => {
      leave(from.atLeast(to).or(pairs.atMost(0)));
      pairs.set(pairs.minus(rangeOf(params, from)[1]));
      from.advance();
    });
    return from;
  },
});

const ROWS_AHEAD = 128;

/**
 * Lists the pairs that `countPairs` counts, with -1 for no right row. It writes up to a vector past each list's end.
 */
export const listPairs = routine({
  name: 'list pairs',
  params: { ...RANGES, least: 'i32', rows: 'i32', leftRows: 'i32', rightRows: 'i32' },
  result: 'i32',
  write(params) {
    const [rows, leftRows, rightRows] = [params.rows, params.leftRows, params.rightRows].map((at) =>
      arrayAt('i32', at),
    );
    const listed = variable(0);
    const touched = variable(0);
    const list = (row: Scalar): void => {
      const [start, count] = rangeOf(params, row);
      const [place, pair, repeated] = [variable(start.times(count.differs(0))), variable(listed), splat('i32', row)];
      listed.advance(atLeast(count, params.least));
      loop(({ leave }) => {
        leftRows.setVector(pair, repeated);
        rightRows.setVector(pair, rows.getVector(place));
        pair.advance(4);
        place.advance(4);
        leave(pair.atLeast(listed));
      });
    };
    // Each key's first row is read ahead, since there cache misses overlap, as they cannot among branches.
    forRange(params.from, params.to, ROWS_AHEAD, (first) => {
      const end = first.plus(ROWS_AHEAD).min(params.to);
      forRange(first, end, 1, (row) => touched.advance(rows.get(rangeOf(params, row)[0])));
      forRange(first, end, 1, list);
    });
    return touched;
  },
});

/** Sets the byte of each right row. -1 sets the one before the first. */
export const markRows = routine({
  name: 'mark rows',
  params: { rightRows: 'i32', count: 'i32', marks: 'i32' },
  write({ rightRows, count, marks }) {
    forRange(0, count, 1, (at, { next }) => {
      // Writing only what changes leaves threads their shared cache lines.
      const row = arrayAt('i32', rightRows).get(at);
      next(arrayAt('u8', marks).get(row));
      arrayAt('u8', marks).set(row, 1);
    });
  },
});
