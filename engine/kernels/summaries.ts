import { forEach, type Jumps, when } from './control.ts';
import { type ArenaArray, arrayAt } from './memory.ts';
import { combinations, routine } from './routine.ts';
import { choose, type Scalar, scalar } from './scalar.ts';
import { CELL_LANES, type CellLane } from './slots.ts';
import { times } from './wat.ts';

// Folds whose cells change together. Each takes rows, or merges in other summaries, cell for cell.

/** Rows take turns among this many copies of a few slots, so that one need not wait for the row before it. */
export const COPIES = 4;

/**
 * `slots` has an int32 for each row, and `inputs` the address of each 8-byte input, whose rows are `step` bytes apart.
 * `cells` is the summary's first in slot 0, and `copyBytes` 0 if there are no copies.
 */
const PARAMS = {
  slots: 'i32',
  rows: 'i32',
  inputs: 'i32',
  step: 'i32',
  cells: 'i32',
  stride: 'i32',
  copyBytes: 'i32',
} as const;

interface Row extends Jumps {
  readonly row: Scalar;
  /** The address of the summary in the row's slot. */
  readonly cells: Scalar;
  input(index: number, lane: CellLane): Scalar;
}

function eachRow(params: Record<keyof typeof PARAMS, Scalar>, inputs: number, fold: (row: Row) => void): void {
  const { slots, rows, step, cells, stride, copyBytes } = params;
  const arrays = times(inputs, (index) => arrayAt('i32', params.inputs).get(index));
  forEach(rows, (row, jumps) => {
    const copy = row.and(COPIES - 1).times(copyBytes);
    fold({
      ...jumps,
      row,
      cells: cells.plus(copy).plus(arrayAt('i32', slots).get(row).times(stride)),
      input: (index, lane) => arrayAt(lane, arrays[index].plus(row.times(step))).get(),
    });
  });
}

/** The pairs of variables whose products are summed. */
export function productsOf(variables: number): [number, number][] {
  const squares = times(variables, (n): [number, number] => [n, n]);
  return variables === 1 ? squares : [...squares, [0, 1]];
}

/**
 * Floats: a count, an origin for each variable, the sums of the distances from those, and of the distances' products.
 * The origins start at the first values and follow the means, so values that are large beside their spread lose nothing.
 */
export interface Moments<Float> {
  readonly count: Float;
  readonly origins: readonly Float[];
  readonly sums: readonly Float[];
  readonly products: readonly Float[];
}

export function momentCells(variables: number): number {
  return 1 + 2 * variables + productsOf(variables).length;
}

export function momentsOf<Float>(variables: number, cellAt: (cell: number) => Float): Moments<Float> {
  const [count, ...rest] = times(momentCells(variables), cellAt);
  return { count, origins: rest.splice(0, variables), sums: rest.splice(0, variables), products: rest };
}

/** With fewer values the origin stays one of them, which keeps the moments of small whole numbers exact. */
const CENTRED_FROM = 32;

function store(cells: ArenaArray, { count, origins, sums, products }: Moments<Scalar>): void {
  for (const [cell, value] of [count, ...origins, ...sums, ...products].entries()) cells.set(cell, value);
}

function movedTo(origins: readonly Scalar[], moments: Moments<Scalar>): Moments<Scalar> {
  const gaps = moments.origins.map((origin, n) => origin.minus(origins[n]));
  const sums = moments.sums.map((sum, n) => sum.plus(gaps[n].times(moments.count)));
  const products = productsOf(origins.length).map(([x, y], n) =>
    moments.products[n].plus(gaps[x].times(sums[y]).plus(gaps[y].times(moments.sums[x]))),
  );
  return { count: moments.count, origins, sums, products };
}

function added(a: Moments<Scalar>, b: Omit<Moments<Scalar>, 'origins'>): Moments<Scalar> {
  return {
    count: a.count.plus(b.count),
    origins: a.origins,
    sums: a.sums.map((sum, n) => sum.plus(b.sums[n])),
    products: a.products.map((product, n) => product.plus(b.products[n])),
  };
}

function meansOf({ count, origins, sums }: Moments<Scalar>): Scalar[] {
  return origins.map((origin, n) => origin.plus(sums[n].over(count)));
}

/** The moments, with these origins if they have no values yet. */
function startedAt(origins: readonly Scalar[], moments: Moments<Scalar>): Moments<Scalar> {
  const isEmpty = moments.count.equals(0);
  return { ...moments, origins: moments.origins.map((origin, n) => choose(isEmpty, origins[n], origin)) };
}

/** The inputs are the variables. */
export const foldMoments = routine({
  name: 'fold moments',
  params: PARAMS,
  variants: combinations([1, 2]),
  write(params, variables) {
    eachRow(params, variables, ({ cells: address, input }) => {
      const cells = arrayAt('f64', address);
      const values = times(variables, (n) => input(n, 'f64'));
      const own = startedAt(
        values,
        momentsOf(variables, (cell) => cells.get(cell)),
      );
      const sums = values.map((value, n) => value.minus(own.origins[n]));
      const products = productsOf(variables).map(([x, y]) => sums[x].times(sums[y]));
      const moments = added(own, { count: scalar('f64', 1), sums, products });
      store(cells, moments);
      // A count that has doubled is a float with no bits of fraction.
      when(moments.count.reinterpret().shiftLeft(12).isZero().and(moments.count.atLeast(CENTRED_FROM)), () =>
        store(cells, movedTo(meansOf(moments), moments)),
      );
    });
  },
});

export const mergeMoments = routine({
  name: 'merge moments',
  params: PARAMS,
  variants: combinations([1, 2]),
  write(params, variables) {
    eachRow(params, momentCells(variables), ({ cells: address, input, next }) => {
      const cells = arrayAt('f64', address);
      const other = momentsOf(variables, (cell) => input(cell, 'f64'));
      next(other.count.equals(0));
      const own = startedAt(
        other.origins,
        momentsOf(variables, (cell) => cells.get(cell)),
      );
      const together = added(own, movedTo(own.origins, other));
      const isCentred = together.count.atLeast(CENTRED_FROM);
      const origins = meansOf(together).map((mean, n) => choose(isCentred, mean, own.origins[n]));
      store(cells, added(movedTo(origins, own), movedTo(origins, other)));
    });
  },
});

/**
 * A pick's cells are the value of the best row so far, what it is ranked by, and its precedence: a number that is
 * greater for an earlier row, and 0 until there is one.
 */
export const PICK_CELLS = 3;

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
export const foldPicks = routine({
  name: 'fold picks',
  params: { ...PARAMS, first: 'i64' },
  variants: combinations(EXTREMES, [...CELL_LANES, 'place' as const]),
  write({ first, ...params }, fold, by) {
    eachRow(params, by === 'place' ? 1 : 2, (row) => {
      const place = (): Scalar => row.row.to('i64', 'unsigned').minus(first);
      pick(row, fold, by === 'place' ? place() : row.input(1, by), () => scalar('i64', 0).minus(place()));
    });
  },
});

export const mergePicks = routine({
  name: 'merge picks',
  params: PARAMS,
  variants: combinations(EXTREMES, CELL_LANES),
  write(params, fold, lane) {
    eachRow(params, PICK_CELLS, (row) => pick(row, fold, row.input(1, lane), () => row.input(2, 'i64')));
  },
});
