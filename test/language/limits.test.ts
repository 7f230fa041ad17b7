import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../engine/limits.ts';
import { evaluate, explain, faultOf, query, testRuntime } from '../support/query.ts';
import { series } from '../support/series.ts';

const from = { values: { x: [1, 2] } };
const viewing = (formula, functions?) => ({ from, steps: [{ op: 'view', columns: { y: formula } }], functions });
const chained = (count, body) =>
  Object.fromEntries(series(count, (n) => [`f${n}`, { args: ['a'], body: n ? body(`f${n - 1}`) : 'a + 1' }]));
const nestedPlan = (depth) =>
  series(depth, () => 0).reduce<unknown>((inner) => ({ from: inner, steps: [{ op: 'tail', n: 9 }] }), from);

const cyclic: unknown[] = [];
cyclic.push(cyclic);

test.each<[string, unknown]>([
  ['brackets', viewing(`${'('.repeat(100_000)}x${')'.repeat(100_000)}`)],
  ['signs', viewing(`${'-'.repeat(100_000)}x`)],
  ['a sum', viewing(`x${' + x'.repeat(100_000)}`)],
  ['methods', viewing(`x${'.abs()'.repeat(100_000)}`)],
  ['choices', viewing(`${'x > 1 ? 1 : '.repeat(100_000)}0`)],
  ['a sum in a function', viewing('f()', { f: { body: `x${' + x'.repeat(100_000)}` } })],
  [
    'functions that double their calls',
    viewing(
      'f30(x)',
      chained(31, (f) => `${f}(a) + ${f}(a)`),
    ),
  ],
  [
    'functions that double their argument',
    viewing(
      'f30(x)',
      chained(31, (f) => `${f}(a + a)`),
    ),
  ],
  [
    'functions that compute nothing',
    viewing('f30(x)', { ...chained(31, (f) => `${f}(${f}(a))`), f0: { args: ['a'], body: 'a' } }),
  ],
  [
    'a chain of functions',
    viewing(
      'f4999(x)',
      chained(5000, (f) => `${f}(a)`),
    ),
  ],
  ['a chain of columns', { from, steps: [{ op: 'update', columns: series(5000, () => 'x = x + 1') }] }],
  ['steps', { from, steps: series(5000, () => ({ op: 'filter', where: 'x > 0' })) }],
  ['nested windows', { from, steps: [{ op: 'update', columns: series(5000, () => 'x = x_[i]') }] }],
  ['nested JSON', `{"from": ${'['.repeat(100_000)}${']'.repeat(100_000)}}`],
  ['nested plans', nestedPlan(200)],
  ['a value that holds itself', { from: cyclic }],
  ['sparse rows', { from: { values: series(5000, (n) => ({ [`c${n}`]: n })) } }],
  ['empty rows', { from: { empty: 1e15 } }],
  ['empty rows in parts', { from: series(200, () => ({ empty: 1e6 })) }],
  ['ticks', { from: { timeTable: { period: '1ns', start: '2000-01-01', end: '2001-01-01' } } }],
  ['buckets', { from, steps: [{ op: 'fillGaps', column: 'x', every: 1, end: 1e15 }] }],
])('refuses too much of %s', (_, plan) => {
  expect(faultOf(() => query(plan)).code).toBe('limit_exceeded');
});

describe.each([true, false])('just within the limits, with the optimizer %s', (optimize) => {
  const options = { runtime: testRuntime({ tuning: { optimize } }) };
  const depth = LIMITS.formulaDepth.most - 5;
  const column = (plan) => {
    expect(explain(plan, options)).toContain('values');
    return query(plan, options).rows.map((row) => row.at(-1));
  };

  test('deep formulas run', () => {
    expect(column(viewing(`x${' + x'.repeat(depth)}`))).toEqual([depth + 1, 2 * depth + 2]);
    expect(column(viewing(`${'abs('.repeat(depth)}x${')'.repeat(depth)}`))).toEqual([1, 2]);
    expect(column(viewing(`${series(depth, (n) => `x == ${n + 2} ? ${n + 7} : `).join('')}0`))).toEqual([0, 7]);
    expect(evaluate(`${'('.repeat(depth)}1${')'.repeat(depth)}`)).toBe(1);
  });

  test('long runs of || are not deep', () => {
    expect(column(viewing(series(2000, (n) => `x == ${n + 2}`).join(' || ')))).toEqual([false, true]);
  });

  test('long chains of columns run', () => {
    const depth = LIMITS.chainDepth.most - 5;
    expect(
      column({
        from,
        steps: [...series(depth, () => ({ op: 'update', columns: ['x = x + 1'] })), { op: 'filter', where: 'x > 0' }],
      }),
    ).toEqual([depth + 1, depth + 2]);
    expect(
      column({
        from,
        steps: [...series(60, () => ({ op: 'update', columns: ['x = x + x - x'] })), { op: 'filter', where: 'x > 1' }],
      }),
    ).toEqual([2]);
  });

  test('long plans run', () => {
    const kinds = [
      { op: 'sort', by: ['x'] },
      { op: 'tail', n: 5 },
      { op: 'filter', where: 'x > 0' },
      { op: 'distinct' },
    ];
    expect(column({ from, steps: series(LIMITS.planDepth.most - 1, (n) => kinds[n % kinds.length]) })).toEqual([1, 2]);
    expect(column(nestedPlan(LIMITS.sourceDepth.most))).toEqual([1, 2]);
    expect(column({ from, steps: series(1500, () => ({ op: 'merge', with: [from] })) })).toHaveLength(3002);
  });
});
