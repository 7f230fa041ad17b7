import { beforeEach, describe, expect, test } from 'vitest';
import type { Table } from '../../infra/node/index.ts';
import { testEngine } from './engine.ts';

const ROWS = 500_000;
const DISTINCT = 7;

let calls = 0;
const engine = testEngine({
  functions: {
    slow: (x: number) => {
      calls++;
      return x * 10;
    },
  },
});
const source = engine.table({
  x: Int32Array.from({ length: ROWS }, (_, row) => row % DISTINCT),
  id: [...Array(ROWS).keys()],
});
const TOTAL = source.sum('x * 10');

beforeEach(() => {
  calls = 0;
});

describe.each(['', 'Async'])('with %s calls', (suffix) => {
  const call = async (table: Table, method: string, ...args: unknown[]) => table[method + suffix](...args);

  test.each(['select', 'update'])('%s computes each row once, however often it is read', async (method) => {
    const table = await call(source, method, 'y = slow(x)');
    expect(calls).toBe(ROWS);
    expect([await call(table, 'sum', 'y'), await call(table, 'sum', 'y')]).toEqual([TOTAL, TOTAL]);
    expect(calls).toBe(ROWS);
  });

  test.each(['view', 'updateView'])('%s computes only the rows that are read, at each read', async (method) => {
    const table = source[method]('id', 'y = slow(x)');
    expect([await call(table, 'count'), await call(table, 'max', 'id'), calls]).toEqual([ROWS, ROWS - 1, 0]);
    expect((await call(table, 'toRows', 3)).map((row) => row.y)).toEqual([0, 10, 20]);
    expect(calls).toBe(3);
    await call(table.filter('id < 5'), 'sum', 'y');
    expect(calls).toBe(3 + 5);
    await call(table, 'tail', 2);
    expect(calls).toBe(3 + 5 + 2);
    expect(await call(table, 'sum', 'y')).toBe(TOTAL);
    expect(calls).toBe(3 + 5 + 2 + ROWS);
  });

  test('lazyUpdate computes each distinct input once, when it is first read', async () => {
    const table = source.lazyUpdate('y = slow(x)');
    expect(calls).toBe(0);
    await call(table, 'toRows', 2);
    expect(calls).toBe(2);
    expect([await call(table, 'sum', 'y'), await call(table.filter('id >= 0'), 'sum', 'y')]).toEqual([TOTAL, TOTAL]);
    expect(calls).toBe(DISTINCT);
  });

  test("an update leaves its source's view uncomputed", async () => {
    const table = await call(source.view('x', 'y = slow(x)'), 'update', 'x = x + 1', 'z = x * 2');
    expect(calls).toBe(0);
    expect(table.toRows(2)).toEqual([
      { x: 1, y: 0, z: 2 },
      { x: 2, y: 10, z: 4 },
    ]);
    expect(calls).toBe(2);
  });

  test('a select keeps the column of a view', async () => {
    const table = await call(source.view('y = slow(x)'), 'select', 'y');
    expect([table.sum('y'), table.sum('y'), calls]).toEqual([TOTAL, TOTAL, ROWS]);
  });

  test('on a filtered table, update computes the matching rows and derive computes all', async () => {
    expect([(await call(source.filter('id < 4'), 'update', 'y = slow(x)')).length, calls]).toEqual([4, 4]);
    expect([(await call(source.filter('id < 4'), 'derive', 'y', 'slow(x)')).count(), calls]).toEqual([4, 4 + ROWS]);
  });
});

const signs = testEngine({ functions: { inverse: (x: number) => 1 / x } });

test('lazyUpdate tells the two zeros apart', () => {
  const table = signs.table({ x: Float64Array.of(0, -0) });
  expect(table.lazyUpdate('y = inverse(x)').column('y')).toEqual([Infinity, -Infinity]);
});
