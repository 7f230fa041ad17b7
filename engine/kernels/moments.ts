import { when } from './control.ts';
import { type ArenaArray, arrayAt } from './memory.ts';
import { combinations, routine } from './routine.ts';
import { choose, type Scalar, scalar } from './scalar.ts';
import {
  eachRow,
  eachSummary,
  eachTwoRows,
  inputsOf,
  SUMMARY_PARAMS,
  type SummaryParams,
  withOneRow,
} from './summaries.ts';
import { splat, type VectorVariable, vectorVariable } from './vector.ts';
import { times } from './wat.ts';

// The summary behind variances and correlations.

/** The pairs of variables whose products are summed. */
function productsOf(variables: number): [number, number][] {
  const squares = times(variables, (n): [number, number] => [n, n]);
  return variables === 1 ? squares : [...squares, [0, 1]];
}

/**
 * Floats: a count, an origin for each variable, the sums of the distances from those, and of the distances' products.
 * The origins start at the first values and follow the means, so values that are large beside their spread lose
 * nothing.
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

function centreOf(moments: Moments<Scalar>): Scalar[] {
  const isCentred = moments.count.atLeast(CENTRED_FROM);
  return meansOf(moments).map((mean, n) => choose(isCentred, mean, moments.origins[n]));
}

/** `other` has values. */
function mergeInto(address: Scalar, other: Moments<Scalar>): void {
  const cells = arrayAt('f64', address);
  const known = momentsOf(other.origins.length, (cell) => cells.get(cell));
  const own = {
    ...known,
    origins: known.origins.map((origin, n) => choose(known.count.equals(0), other.origins[n], origin)),
  };
  const origins = centreOf(added(own, movedTo(own.origins, other)));
  store(cells, added(movedTo(origins, own), movedTo(origins, other)));
}

const VARIABLES = combinations([1, 2]);

/** The inputs are the variables. */
export const foldMoments = routine({
  name: 'fold moments',
  params: SUMMARY_PARAMS,
  variants: VARIABLES,
  write(params, variables) {
    const centredFrom = scalar('f64', CENTRED_FROM).reinterpret().minus(1);
    eachRow(params, variables, ({ cells: address, input }) => {
      const cells = arrayAt('f64', address);
      const values = times(variables, (n) => input(n, 'f64'));
      const count = cells.get();
      // The origins move when the count is 0 or has doubled, and so is a float with no bits of fraction.
      const bits = count.reinterpret();
      when(bits.shiftLeft(12).isZero().and(bits.minus(1).atLeast(centredFrom, 'unsigned')), () => {
        const own = momentsOf(variables, (cell) => cells.get(cell));
        when(
          bits.isZero(),
          () => store(cells, { ...own, origins: values }),
          () => store(cells, movedTo(meansOf(own), own)),
        );
      });
      cells.set(0, count.plus(1));
      const gaps = values.map((value, n) => value.minus(cells.get(1 + n)));
      const terms = [...gaps, ...productsOf(variables).map(([x, y]) => gaps[x].times(gaps[y]))];
      for (let term = 0, cell = 1 + variables; term < terms.length; term += 2, cell += 2) {
        if (term + 1 === terms.length) cells.set(cell, cells.get(cell).plus(terms[term]));
        else
          cells.setVector(cell, cells.getVector(cell).apply('add', splat('f64', terms[term]).with(1, terms[term + 1])));
      }
    });
  },
});

function momentsAround(origins: readonly Scalar[], params: SummaryParams): Moments<Scalar> {
  const arrayOf = inputsOf(params, origins.length);
  const centres = origins.map((origin) => splat('f64', origin));
  const counts = vectorVariable(splat('i64', 0));
  const totals = times(origins.length + productsOf(origins.length).length, () => vectorVariable(splat('f64', 0)));
  eachTwoRows(params, (twos) => {
    const [first, second] = twos.map(({ row, mask }) => {
      const gaps = centres.map((centre, n) =>
        arrayOf(n, 'f64').getVector(row).apply('sub', centre).bitwise('and', mask),
      );
      counts.set(counts.apply('sub', mask));
      return [...gaps, ...productsOf(origins.length).map(([x, y]) => gaps[x].apply('mul', gaps[y]))];
    });
    for (const [n, total] of totals.entries()) total.set(total.apply('add', first[n].apply('add', second[n])));
  });
  const sumOf = (total: VectorVariable): Scalar => total.reduce((a, b) => a.plus(b)).to('f64');
  const sums = totals.map(sumOf);
  return { count: sumOf(counts), origins, sums: sums.splice(0, origins.length), products: sums };
}

export const foldMomentsTogether = routine({
  name: 'fold moments together',
  params: SUMMARY_PARAMS,
  variants: VARIABLES,
  write(params, variables) {
    withOneRow(params, variables, {}, ({ cells, input }) => {
      const rough = momentsAround(
        times(variables, (n) => input(n, 'f64')),
        params,
      );
      mergeInto(cells, momentsAround(centreOf(rough), params));
    });
  },
});

export const mergeMoments = routine({
  name: 'merge moments',
  params: SUMMARY_PARAMS,
  variants: VARIABLES,
  write(params, variables) {
    eachSummary(params, momentCells(variables), ({ cells, input, next }) => {
      const other = momentsOf(variables, (cell) => input(cell, 'f64'));
      next(other.count.equals(0));
      mergeInto(cells, other);
    });
  },
});
