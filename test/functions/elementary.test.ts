import { expect, test } from 'vitest';
import { seeded } from '../support/dice.ts';
import { query } from '../support/query.ts';
import { series } from '../support/series.ts';

const random = seeded(3);

function compute(formula: string, x: number[], y = x): number[] {
  const text = (numbers: number[]) => numbers.map((number) => (Object.is(number, -0) ? '-0' : String(number)));
  const from = { values: { x: text(x), y: text(y) }, types: { x: 'float64', y: 'float64' } };
  const [results] = query({ from, steps: [{ op: 'view', columns: { z: formula } }] }).values;
  return results.map((result) => (result ?? Number.NaN) as number);
}

function unitsApart(a: number, b: number): number {
  const [bitsA, bitsB] = new BigInt64Array(Float64Array.of(a, b).buffer);
  return Object.is(a, b) ? 0 : Math.abs(Number(bitsA - bitsB));
}

const EDGES = [
  0,
  -0,
  1,
  -1,
  5e-324,
  2 ** -1022,
  Number.MAX_VALUE,
  Infinity,
  -Infinity,
  700,
  709.7,
  -745,
  2 ** 20,
  1e22,
];
const ARGUMENTS = [
  ...EDGES,
  ...series(3000, () => (random() - 0.3) * 10 ** (random() * 12 - 5)),
  ...series(3000, () => 2 ** ((random() - 0.5) * 2046)),
  ...series(2000, () => 1 + (random() - 0.5) * 2 ** (-random() * 50)),
  ...series(2000, (n) => ((n * n) % 600_000) * (Math.PI / 2)),
];

// The library's log2 and log10 are themselves over a unit off at times.
test.each([
  ['log', 1],
  ['log2', 2],
  ['log10', 2],
  ['exp', 1],
  ['sin', 1],
  ['cos', 1],
] as const)('%s is within %i of the last place of the library’s', (name, units) => {
  const results = compute(`${name}(x)`, ARGUMENTS);
  expect(ARGUMENTS.filter((x, n) => unitsApart(results[n], Math[name](x)) > units)).toEqual([]);
});

test('pow is within the last place of the library’s', () => {
  const exponents = ARGUMENTS.map((_, n) => (n % 3 === 0 ? EDGES[n % EDGES.length] : (random() - 0.5) * 40));
  const results = compute('x ^ y', ARGUMENTS, exponents);
  expect(ARGUMENTS.filter((x, n) => unitsApart(results[n], x ** exponents[n]) > 1)).toEqual([]);
});

test('a table over a column of few values gives the same results', () => {
  const packed = series(200_000, (n) => ((n % 20_001) - 500) / 100);
  const direct = compute('log(x) + sin(x)', [...packed.slice(0, 20_001), Math.PI]);
  const results = compute('log(x) + sin(x)', packed);
  expect(results.findIndex((result, n) => !Object.is(result, direct[n % 20_001]))).toBe(-1);
});

test('a result that a float can hold is exact', () => {
  const powers = series(2000, (n) => series(17, (exponent) => [n + 1, exponent, BigInt(n + 1) ** BigInt(exponent)]))
    .flat()
    .filter(([, , power]) => power < 2n ** 53n);
  const [bases, exponents, results] = [0, 1, 2].map((part) => powers.map((each) => Number(each[part])));
  expect(compute('x ^ y', bases, exponents)).toEqual(results);
  expect(compute('(x * x) ^ 0.5', bases)).toEqual(bases);
  const orders = series(45, (n) => n - 22);
  expect(
    compute(
      'log10(x)',
      orders.map((order) => Number(`1e${order}`)),
    ),
  ).toEqual(orders);
  expect(
    compute(
      'log2(x)',
      orders.map((order) => 2 ** order),
    ),
  ).toEqual(orders);
});
