import { describe, expect, test } from 'vitest';
import { createRegistry } from '../../engine/functions/builtins.ts';
import { Runtime } from '../../engine/scheduling/runtime.ts';
import { evaluate, faultOf, query, testRuntime } from '../support/query.ts';
import { series } from '../support/series.ts';
import { tableOf } from './tables.ts';

function windowed(from, formula, orderBy = ['t']) {
  return query({
    from,
    steps: [
      { op: 'window', orderBy, columns: { y: formula } },
      { op: 'select', columns: ['y'] },
    ],
  }).rows.flat();
}

describe('rolling windows', () => {
  const days = {
    values: {
      t: ['2024-01-01', '2024-01-02', '2024-01-02', '2024-01-03', null, '2024-01-09'],
      x: [1, 2, 4, 8, 16, 32],
    },
  };

  test.each(['date', 'timestamp(s)', 'timestamp(ns,Europe/Oslo)'])(
    'a duration over %s is open at its start, and takes ties',
    (t) => {
      expect(windowed({ ...days, types: { t } }, "rollingSum(x, 'P2D')")).toEqual([1, 7, 7, 14, null, 32]);
      expect(windowed({ ...days, types: { t } }, 'rollingMin(x, 36 * HOUR)')).toEqual([1, 1, 1, 2, null, 32]);
    },
  );

  test('a duration needs a time to order by', () => {
    const fault = faultOf(() => windowed(days, "rollingSum(x, '1h')", ['x']));
    expect(fault).toMatchObject({ code: 'invalid_formula', message: expect.stringContaining('orderBy') });
  });

  test('a duration looks back along a falling order too', () => {
    const from = { ...days, types: { t: 'date' } };
    expect(windowed(from, "rollingSum(x, 'P2D')", ['-t'])).toEqual([7, 14, 14, 8, null, 32]);
  });

  test('a frame of rows takes the whole steps within its edges', () => {
    expect(windowed(days, "frameSum(x, 0, 'rows', 0.5, 2.5)", ['x'])).toEqual([6, 12, 24, 48, 32, null]);
  });

  test('a value that has left the window leaves no trace', () => {
    const from = {
      values: { t: [1, 2, 3, 4, 5], x: ['1e30', 'Infinity', '0.1', '0.2', '0.3'] },
      types: { x: 'float64' },
    };
    expect(windowed(from, 'rollingSum(x, 2)')).toEqual([1e30, 'Infinity', 'Infinity', 0.1 + 0.2, 0.5]);
  });
});

describe('sums', () => {
  const runtime = testRuntime();
  const sumOf = (type, ...segments) => {
    const tables = { t: tableOf(runtime, { x: type }, ...segments.map((x) => ({ x }))) };
    return query({ from: 't', steps: [{ op: 'agg', columns: { s: 'sum(x)' } }] }, { runtime, tables }).values[0][0];
  };
  const greatest = 2n ** 63n - 1n;

  test('may pass int64 on the way', () => {
    expect(sumOf('int64', [greatest, greatest], [1n], [-greatest, -2n])).toBe(greatest - 1n);
    expect(faultOf(() => sumOf('int64', [greatest], [1n])).code).toBe('overflow');
  });

  test('of opposite infinities do not depend on the segments', () => {
    expect(sumOf('float64', [Infinity, -Infinity], [1])).toBeNaN();
  });
});

test('a merge that widens floats gives NaN back as it came', () => {
  const from = [{ values: { x: ['NaN', null] }, types: { x: 'float32' } }, { values: { x: [0.1] } }];
  expect(query({ from }).values).toEqual([[NaN, null, 0.1]]);
});

test('a choice between a wide and a narrow decimal keeps their nulls', () => {
  const from = {
    values: { wide: ['1e30', null, null], narrow: [null, null, '1.5'] },
    types: { wide: 'decimal(38,2)', narrow: 'decimal(5,2)' },
  };
  const steps = [{ op: 'agg', by: ['x = coalesce(wide, narrow)'], columns: { n: 'count()' } }];
  expect(query({ from, steps }).rows).toEqual([
    [1.5, 1],
    [1e30, 1],
    [null, 1],
  ]);
});

test('text beside a duration is a timestamp or a duration, as it is written', () => {
  expect(evaluate('start + DAY', { start: '2024-02-28' })).toBe('2024-02-29T00:00:00.000000Z');
  expect(evaluate("'2024-03-01T00:00Z' - HOUR")).toBe('2024-02-29T23:00:00.000000Z');
  expect(evaluate("'30m' + HOUR")).toBe('PT1H30M');
});

test('a weighted mean of the widest decimals does not overflow', () => {
  const from = { values: { x: ['9e31', '3e31'], w: [5, 5] }, types: { x: 'decimal(38,6)' } };
  expect(query({ from, steps: [{ op: 'agg', columns: { mean: 'wavg(x, w)' } }] }).rows[0][0] / 6e31).toBeCloseTo(1, 14);
});

describe('with little memory', () => {
  const small = () => new Runtime({ memoryBytes: 16 << 20, registry: createRegistry() });
  const numbers = (rows) => ({ from: { empty: rows }, steps: [{ op: 'view', columns: ['n = i', 'k = i % 10'] }] });

  test('a join streams its left side into an aggregate', () => {
    const names = { values: { k: series(10, Number), even: series(10, (k) => k % 2 === 0) } };
    const steps = [
      { op: 'join', with: names, on: ['k'] },
      { op: 'agg', by: ['even'], columns: { s: 'sum(n)' } },
    ];
    const half = 2_000_000;
    expect(query({ from: numbers(2 * half), steps }, { runtime: small() }).rows).toEqual([
      [false, half * half],
      [true, half * (half - 1)],
    ]);
  });

  test('what cannot fit is refused, and leaves nothing behind', () => {
    const runtime = small();
    const crossed = [{ op: 'join', with: numbers(200_000), how: 'cross', suffix: '2' }];
    for (const plan of [
      { from: numbers(9_000_000), steps: [{ op: 'sort', by: ['k'] }] },
      { from: numbers(200_000), steps: crossed },
    ]) {
      expect(faultOf(() => query(plan, { runtime })).code).toBe('limit_exceeded');
      expect(runtime.arena.usedBytes).toBe(0);
    }
  });
});

test.each([1, 2, 3])('hashing tells apart keys of %i sparse columns while its table grows', (width) => {
  const by = series(width, (n) => `k${n} = (i % ${[70_001, 7, 3][n]}) * ${n === 0 ? 30_011 : 1_000_000_007_000}`);
  const counted = { from: { empty: 150_000 }, steps: [{ op: 'agg', by, columns: { n: 'count()' } }] };
  const on = series(width, (n) => `k${n}`);
  const steps = [
    { op: 'view', columns: by },
    { op: 'join', with: counted, on },
    { op: 'agg', columns: { pairs: 'sum(n)' } },
  ];
  const sizes = new Map();
  for (const key of series(150_000, (i) => [i % 70_001, i % 7, i % 3].slice(0, width).join()))
    sizes.set(key, (sizes.get(key) ?? 0) + 1);
  expect(query({ from: { empty: 150_000 }, steps }).rows).toEqual([
    [[...sizes.values()].reduce((sum, n) => sum + n * n, 0)],
  ]);
});
