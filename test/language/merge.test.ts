import { describe, expect, test } from 'vitest';
import { readPlan } from '../../engine/frontends/plan/index.ts';
import { prepare } from '../../engine/prepare.ts';
import { explain, faultOf, query, testRuntime } from '../support/query.ts';

const table = (site: string, ...readings: number[]) => ({ values: readings.map((reading) => ({ site, reading })) });
const [north, south, east] = [table('n', 4, 5), table('s', 30, 31), table('e', 5, 12)];
const readings = (plan) => query(plan).rows.map(([site, reading]) => `${site}${reading}`);

test('stacks tables in order, as a step or as a list', () => {
  expect(readings({ from: north, steps: [{ op: 'merge', with: [south] }] })).toEqual(['n4', 'n5', 's30', 's31']);
  expect(readings({ from: [north, south, east] })).toEqual(['n4', 'n5', 's30', 's31', 'e5', 'e12']);
  expect(readings({ from: north, steps: [{ op: 'merge', with: [[south, east]] }] })).toHaveLength(6);
});

test('mergeSorted sorts the stacked rows, and keeps ties in order', () => {
  const steps = [{ op: 'mergeSorted', with: [south, east], by: 'reading' }];
  expect(readings({ from: north, steps })).toEqual(['n4', 'n5', 'e5', 'e12', 's30', 's31']);
});

test('skips nulls', () => {
  expect(readings({ from: [null, north] })).toEqual(['n4', 'n5']);
  expect(readings({ from: [null], steps: [{ op: 'merge', with: [north, null] }] })).toEqual(['n4', 'n5']);
});

test('of nothing but nulls gives no table', () => {
  const prepared = prepare(readPlan({ from: [null], steps: [{ op: 'head', n: 1 }] }), testRuntime(), () =>
    expect.unreachable(),
  );
  expect(prepared).toBeUndefined();
});

test('built up in a loop is the same plan as one merge', () => {
  const tables = Array.from({ length: 5 }, (_, n) => table(`t${n}`, n, 10 * n));
  const nested = tables.reduce<unknown>((merged, next) => [merged, next], null);
  const stepped = { from: [], steps: tables.map((next) => ({ op: 'merge', with: [next] })) };
  expect(explain({ from: nested })).toBe(explain({ from: tables }));
  expect(explain(stepped)).toBe(explain({ from: tables }));
  expect(readings({ from: nested })).toEqual(
    tables.flatMap(({ values }) => values.map((row) => row.site + row.reading)),
  );
});

test("of ticking tables gains rows at each table's own place", () => {
  const ticking = (name, period) => ({
    from: { timeTable: { period, start: '2030-01-01' } },
    steps: [{ op: 'view', columns: [`site=\`${name}\``, 'tick=i'] }],
  });
  const after = (seconds) =>
    query(
      { from: [ticking('fast', '00:00:02'), ticking('slow', '00:00:05')] },
      { now: Date.UTC(2030, 0, 1, 0, 0, seconds) },
    ).rows.map((row) => row.join(''));
  expect(after(1)).toEqual(['fast0', 'slow0']);
  expect(after(6)).toEqual(['fast0', 'fast1', 'fast2', 'slow0', 'slow1']);
});

describe('types', () => {
  const typed = (type, value) => ({ values: { x: [value] }, types: { x: type } });

  test.each([
    ['int8', 'uint8', 'int16'],
    ['int64', 'uint64', 'decimal(20,0)'],
    ['int32', 'float32', 'float64'],
    ['decimal(3,2)', 'int16', 'decimal(7,2)'],
  ])('%s and %s widen to %s', (first, second, type) => {
    expect(query({ from: [typed(first, 1), typed(second, 2), { values: { x: [null] } }] })).toMatchObject({
      types: [type],
      rows: [[1], [2], [null]],
    });
  });

  test('a value that widening would round is an error', () => {
    expect(
      faultOf(() => query({ from: [typed('float64', 0.5), typed('int64', '9007199254740993')] })).message,
    ).toContain('9007199254740993');
  });

  test.each([
    [typed('string', 'a'), '"x"'],
    [typed('timestamp(ms,UTC)', '2030-01-01'), '"x"'],
    [{ values: { y: [1] } }, '"y"'],
  ])('any other difference names the column', (other, words) => {
    const fault = faultOf(() => query({ from: [typed('timestamp', '2030-01-01'), other] }));
    expect(fault).toMatchObject({ code: 'schema_mismatch', pointer: '/from/1' });
    expect(fault.message).toContain(words);
  });
});
