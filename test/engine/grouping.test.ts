import { describe, expect, test } from 'vitest';
import { seeded } from '../support/dice.ts';
import { query, testRuntime } from '../support/query.ts';
import { series } from '../support/series.ts';
import { tableOf } from './tables.ts';

// Each way of finding groups, with every kind of aggregate, against plain JavaScript.

const SEGMENT_ROWS = [18_000, 700, 5001];
const random = seeded(7);
const below = (limit: number) => Math.floor(random() * limit);
const orNull = (value) => (random() < 0.1 ? null : value);

const COLUMNS = {
  few: ['int32', () => orNull(BigInt(below(5)))],
  dense: ['int32', () => BigInt(below(9000) - 100)],
  sparse: ['int64', () => orNull(BigInt(below(300)) * 30_000_000_000_000_007n - 2n ** 62n)],
  unique: ['int64', () => BigInt(below(8000)) * 1_000_000_007n],
  ordered: ['int64', (row) => BigInt(row >> 2) * 1_000_003n],
  text: ['string', () => orNull(`k${below(6000)}`)],
  real: ['float64', () => orNull(below(2000) / 7)],
  x: ['float64', () => orNull(1e9 + random())],
  cents: ['float64', () => below(500) / 100],
  big: ['int64', () => orNull(BigInt(below(1e6) - 5e5) * 2n ** 30n)],
};
const names = Object.keys(COLUMNS);
const rows = series(
  SEGMENT_ROWS.reduce((sum, count) => sum + count),
  (row) => Object.fromEntries(names.map((name) => [name, COLUMNS[name][1](row)])),
);

const runtime = testRuntime({ tuning: { dealFromGroups: 1000, bucketRows: 3000 } });
const left = [...rows];
const t = tableOf(
  runtime,
  Object.fromEntries(names.map((name) => [name, COLUMNS[name][0]])),
  ...SEGMENT_ROWS.map((count) => left.splice(0, count)).map((part) =>
    Object.fromEntries(names.map((name) => [name, part.map((row) => row[name])])),
  ),
);

const compare = (a, b) => (a === b ? 0 : a === null ? 1 : b === null || a < b ? -1 : 1);
const having = (group, ...columns) => group.filter((row) => columns.every((column) => row[column] !== null));
const present = (group, column) => having(group, column).map((row) => row[column]);
const total = (values) => (values.length > 0 ? values.reduce((sum, value) => sum + value) : null);

function quantile(values, p) {
  const [sorted, place] = [Float64Array.from(values).sort(), p * (values.length - 1)];
  const [low, high] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return values.length > 0 ? low + (high - low) * (place % 1) : null;
}

function comoment(group, a, b) {
  const [xs, ys] = [a, b].map((column) => {
    const shifted = group.map((row) => row[column] - group[0][column]);
    const mean = total(shifted) / group.length;
    return shifted.map((value) => value - mean);
  });
  return total(xs.map((x, n) => x * ys[n]));
}

function best(group, value, by, sign) {
  const rivals = having(group, value, by);
  return rivals.reduce((a, b) => (sign * compare(b[by], a[by]) > 0 ? b : a), rivals[0])?.[value] ?? null;
}

const AGGREGATES = {
  'count()': (group) => BigInt(group.length),
  'sum(cents)': (group) => total(present(group, 'cents')),
  'sum(big)': (group) => total(present(group, 'big')),
  'min(text)': (group) => best(group, 'text', 'text', -1),
  'first(text)': (group) => present(group, 'text')[0] ?? null,
  'last(x)': (group) => present(group, 'x').at(-1) ?? null,
  'argMax(unique, cents)': (group) => best(group, 'unique', 'cents', 1),
  'argMin(big, real)': (group) => best(group, 'big', 'real', -1),
  'var(x)': (group) => {
    const own = having(group, 'x');
    return own.length > 1 ? comoment(own, 'x', 'x') / (own.length - 1) : null;
  },
  'corr(x, cents)': (group) => {
    const own = having(group, 'x');
    const spread = Math.sqrt(comoment(own, 'x', 'x') * comoment(own, 'cents', 'cents'));
    return spread > 0 ? comoment(own, 'x', 'cents') / spread : null;
  },
  'countDistinct(unique)': (group) => BigInt(new Set(present(group, 'unique')).size),
  'median(cents)': (group) => quantile(present(group, 'cents'), 0.5),
  'percentile(real, 0.9)': (group) => quantile(present(group, 'real'), 0.9),
};

function expectGroups(by: string[], formulas: string[], where = 'true', keep = (_row) => true) {
  const groups = Object.values(
    rows.filter(keep).reduce((found, row) => {
      const key = `_${by.map((name) => row[name])}`;
      found[key] ??= [];
      found[key].push(row);
      return found;
    }, {}),
  ).sort((a, b) => by.reduce((order, name) => order || compare(a[0][name], b[0][name]), 0));
  const columns = Object.fromEntries(formulas.map((formula, n) => [`c${n}`, formula]));
  const steps = [
    { op: 'filter', where },
    { op: 'agg', by, columns },
  ];
  const used = runtime.arena.usedBytes;
  const { values } = query({ from: 't', steps }, { runtime, tables: { t } });
  expect(runtime.arena.usedBytes).toBe(used);
  for (const [n, name] of [...by, ...formulas].entries()) {
    const expected = groups.map(AGGREGATES[name] ?? ((group) => group[0][name]));
    const isClose = (a, b) => typeof a === 'number' && b !== null && Math.abs(a - b) <= 1e-11 * (1 + Math.abs(b));
    const wrong = expected.findIndex((value, row) => value !== values[n][row] && !isClose(values[n][row], value));
    expect([name, values[n].length, values[n][wrong]]).toEqual([name, expected.length, expected[wrong]]);
  }
}

describe.each([
  ['no key', []],
  ['a few slots', ['few']],
  ['many slots', ['dense']],
  ['a hashed key', ['sparse']],
  ['too many keys to hash', ['unique']],
  ['keys that arrive in order', ['ordered']],
  ['text with several dictionaries', ['text']],
  ['several wide keys', ['sparse', 'few', 'real']],
])('%s', (_, by) => {
  test('gives every aggregate', () => {
    const formulas = Object.keys(AGGREGATES);
    expectGroups(by, formulas.slice(0, -2));
    expectGroups(by, ['first(text)', 'sum(big)', ...formulas.slice(-2)]);
  });

  test('finds its groups with no count, past a filter', () => {
    for (const formula of ['var(x)', 'argMax(unique, cents)', 'sum(cents)'])
      expectGroups(by, [formula], 'cents > 4', (row) => row.cents > 4);
  });
});

test.each([['few'], ['dense'], ['few', 'text'], ['unique'], ['dense', 'text']])(
  'distinct keys need no cells: %s',
  (...by) => expectGroups(by, []),
);

test('a sum and a count that share a word are kept exact in a crowded group', () => {
  const steps = [
    { op: 'agg', by: ['k = i % 2 == 0 ? 0 : i % 100'], columns: { s: 'sum(i % 3 - 2000000000)', n: 'count()' } },
  ];
  expect(query({ from: { empty: 300_000 }, steps }).rows.slice(0, 2)).toEqual([
    [0, 150_000 * (1 - 2e9), 150_000],
    [1, 3000 * (1 - 2e9), 3000],
  ]);
});

test.each([
  ['values in order', 'i', [0, 49_999.5, 98_999.01, 99_999]],
  ['many ties', 'i % 2', [0, 0.5, 1, 1]],
  ['values that a sample misses', 'i % 50000 == 7 ? i : null', [7, 25_007, 49_507, 50_007]],
])('quantiles of one large group: %s', (_, x, expected) => {
  const columns = [0, 0.5, 0.99, 1].map((p, n) => `q${n} = percentile(${x}, ${p})`);
  const [row] = query({ from: { empty: 100_000 }, steps: [{ op: 'agg', columns }] }).rows;
  expect(row).toEqual(expected.map((value) => expect.closeTo(value, 9)));
});

test('a sum over a list has the type of a sum over rows', () => {
  const sumOf = (type, items) => {
    const { types, rows } = query({
      from: { values: { x: [items] }, types: { x: `list<${type}>` } },
      steps: [{ op: 'view', columns: ['s = sum(x)'] }],
    });
    const overRows = query({
      from: { values: { x: items }, types: { x: type } },
      steps: [{ op: 'agg', columns: ['s = sum(x)'] }],
    });
    expect([types, rows]).toEqual([overRows.types, overRows.rows]);
    return rows[0][0];
  };
  expect(sumOf('duration(s)', ['PT1M', 'PT30S'])).toBe('PT1M30S');
  expect(sumOf('decimal(30,2)', ['9e27', '9e27'])).toBe(1.8e28);
});

test('rows that a filter removes reach no packed sum', () => {
  const steps = [
    { op: 'filter', where: 'i < 1000' },
    { op: 'agg', by: ['k = i % 100'], columns: { s: 'sum(i % 3)', n: 'count()' } },
    { op: 'agg', columns: { groups: 'count()', s: 'sum(s)', n: 'sum(n)' } },
  ];
  expect(query({ from: { empty: 600_000 }, steps }).rows).toEqual([[100, 999, 1000]]);
});

test('a few slots take two rows at a time, with every kind of cell', () => {
  const count = 70_001;
  const view = { op: 'view', columns: ['k = i * i % 7', 'x = i % 5 == 0 ? null : i * 7919 % 1001 - 500'] };
  const columns = [
    'n = count()',
    'c = count(x)',
    's = sum(x * 3000000000)',
    'low = min(x)',
    'high = max(x / 7)',
    'l = last(x)',
  ];
  const steps = [view, { op: 'filter', where: 'k != 4' }, { op: 'agg', by: ['k'], columns }];
  const expected = [0, 1, 2].map((k) => {
    const own = series(count, Number).filter((i) => (i * i) % 7 === k);
    const xs = own.filter((i) => i % 5 !== 0).map((i) => ((i * 7919) % 1001) - 500);
    return [k, own.length, xs.length, total(xs) * 3e9, Math.min(...xs), Math.max(...xs) / 7, xs.at(-1)];
  });
  expect(query({ from: { empty: count }, steps }).rows).toEqual(expected);
});

test('a variance loses nothing to a first value far from the rest', () => {
  const count = 200_000;
  const steps = [{ op: 'agg', columns: { v: 'var(i == 0 ? 0 : 1e9 + 0.1)' } }];
  expect(query({ from: { empty: count }, steps }).rows[0][0] / ((1e9 + 0.1) ** 2 / count)).toBeCloseTo(1, 12);
});
