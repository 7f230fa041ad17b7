import { describe, expect, test } from 'vitest';
import { testEngine } from './engine.ts';

const engine = testEngine();
const parcels = engine.table({
  depot: ['Oslo', 'Bern', 'Oslo', 'Riga', 'Oslo'],
  kilos: [2.5, 10, NaN, 4, 30],
  boxes: [1, 4, 2, 2, 5],
});
const oslo = parcels.filter("depot == 'Oslo'");

describe('a filter', () => {
  test('chains, and leaves length as the stored rows', () => {
    const heavy = oslo.filter('kilos * boxes > 100');
    expect([oslo.count(), heavy.count(), heavy.length]).toEqual([3, 1, 5]);
    expect(heavy.toRows()).toEqual([{ depot: 'Oslo', kilos: 30, boxes: 5 }]);
  });

  test('is applied by every way of reading rows', () => {
    expect(oslo.collect().length).toBe(3);
    expect(oslo.toRows(1)).toEqual([{ depot: 'Oslo', kilos: 2.5, boxes: 1 }]);
    expect(oslo.select('kilos', 'boxes').toColumns()).toEqual({ kilos: [2.5, NaN, 30], boxes: [1, 2, 5] });
    expect(oslo.head(2).column('boxes')).toEqual([1, 2]);
  });

  test('reports a mistake when it is made, with the nearest name', () => {
    expect(() => parcels.filter('kilo > 1')).toThrow(/kilos/);
  });
});

describe('aggregates', () => {
  test('skip missing values', () => {
    const totals = { rows: 'count()', weighed: 'count(kilos)', big: 'count(boxes > 2)', mean: 'mean(kilos)' };
    expect(parcels.agg(totals)).toEqual({ rows: 5, weighed: 4, big: 2, mean: 11.625 });
    expect([parcels.sum('boxes'), parcels.min('kilos'), parcels.max('depot')]).toEqual([14, 2.5, 'Riga']);
  });

  test('over no rows give 0 for sums and counts, and NaN for the rest', () => {
    const none = parcels.filter('boxes > 9');
    expect([none.sum('kilos'), none.count(), none.mean('kilos'), none.max('boxes')]).toEqual([0, 0, NaN, NaN]);
  });

  test('give a bigint only past 2^53', () => {
    const table = engine.table({ n: [2 ** 53 - 1, 2] });
    expect([table.max('n'), table.sum('n')]).toEqual([2 ** 53 - 1, 2n ** 53n + 1n]);
  });

  test('take a column of any name', () => {
    expect(engine.table({ 'net [€]': [1, 2] }).sum('net [€]')).toBe(3);
  });

  test('take one whole formula', () => {
    expect(() => parcels.sum('boxes) + sum(kilos')).toThrow(expect.objectContaining({ code: 'syntax_error' }));
  });

  test('group in key order', () => {
    const groups = parcels.groupBy('depot', 'big = boxes > limit', { limit: 2 }).agg({ n: 'count()' });
    expect(groups.toColumns()).toEqual({
      depot: ['Bern', 'Oslo', 'Oslo', 'Riga'],
      big: [true, false, true, false],
      n: [1, 2, 1, 1],
    });
  });
});

describe('derive', () => {
  test('adds a column that later calls can read, and leaves the source alone', () => {
    const priced = parcels.derive('fee', 'boxes * rate', { rate: 1.5 }).derive('band', "fee > 5 ? 'high' : 'low'");
    expect(priced.filter("band == 'high'").column('fee')).toEqual([6, 7.5]);
    expect(parcels.columnNames).toEqual(['depot', 'kilos', 'boxes']);
  });

  test('refuses a name that is taken', () => {
    expect(() => parcels.derive('kilos', 'kilos + 1')).toThrow(/already has a column "kilos"/);
  });

  test('keeps a filter, also one on a column that was since left out', () => {
    const twice = oslo.select('boxes').derive('twice', 'boxes * 2').derive('more', 'twice + 1');
    expect(twice.length).toBe(5);
    expect(twice.toColumns()).toEqual({ boxes: [1, 2, 5], twice: [2, 4, 10], more: [3, 5, 11] });
  });

  test('sees the values that a view shows', () => {
    expect(oslo.updateView('place = i').derive('next', 'place + 1').column('next')).toEqual([1, 2, 3]);
  });

  test('takes and gives Dates', () => {
    const sent = engine.table({ at: [new Date('2025-01-31T23:00Z'), new Date('2025-02-01T00:00Z'), null] });
    const months = sent.derive('month', 'monthStart(at)');
    expect(months.column('month')).toEqual([new Date('2025-01-01'), new Date('2025-02-01'), null]);
    expect(months.count('at >= since', { since: new Date('2025-02-01') })).toBe(1);
  });
});

describe('steps', () => {
  const depots = engine.table([
    { depot: 'Oslo', country: 'NO' },
    { depot: 'Riga', country: 'LV' },
  ]);

  test('sort, tail, distinct, drop and rename', () => {
    expect(parcels.sort('-kilos').tail(2).column('kilos')).toEqual([2.5, NaN]);
    expect(parcels.distinct('depot').column('depot')).toEqual(['Bern', 'Oslo', 'Riga']);
    expect(parcels.drop('kilos').rename({ boxes: 'n' }).columnNames).toEqual(['depot', 'n']);
  });

  test('join applies the filters of both sides', () => {
    const joined = parcels.filter('boxes == 2').join(depots.filter("country == 'LV'"), { on: 'depot', how: 'left' });
    expect(joined.column('country')).toEqual([null, 'LV']);
  });

  test('window and fillGaps', () => {
    expect(parcels.window({ by: ['depot'], columns: { sofar: 'cumSum(boxes)' } }).column('sofar')).toEqual([
      1, 4, 3, 2, 8,
    ]);
    const counts = parcels.groupBy('boxes').agg('n = count()');
    expect(counts.fillGaps({ column: 'boxes', every: 1, fill: { n: 0 } }).column('n')).toEqual([1, 2, 0, 1, 1]);
  });

  test('merge takes tables, arrays and nulls', () => {
    const [a, b] = [engine.table({ v: [3, 1] }), engine.table({ v: [2.5] })];
    expect(engine.merge(null, [a, null], b)?.column('v')).toEqual([3, 1, 2.5]);
    expect(engine.mergeSorted('v', a, b)?.column('v')).toEqual([1, 2.5, 3]);
    expect(engine.merge([null])).toBeNull();
    expect(() => a.merge(depots)).toThrow(/"v"/);
  });

  test('run takes a plan, and the tables that it names', () => {
    const plan = { from: 'oslo', steps: [{ op: 'join' as const, with: 'depots', on: ['depot'] }] };
    expect(engine.run(plan, { oslo, depots }).column('country')).toEqual(['NO', 'NO', 'NO']);
    expect(engine.run({ from: { values: { a: [1] } } }).toRows()).toEqual([{ a: 1 }]);
    expect(() => engine.run(plan, { oslo, depot: depots })).toThrow(/no table "depots".*depot/);
  });
});

describe('Async twins', () => {
  const length = 1_200_000;
  const large = engine.table({ n: Int32Array.from({ length }, (_, row) => row % 1000) });
  const small = large.filter('n < 2');
  const keys = engine.table({ n: [1], name: ['one'] });
  const calls: [string, ...unknown[]][] = [
    ['agg', { total: 'sum(n)' }],
    ['count', 'n > 0'],
    ['sum', 'n'],
    ['mean', 'n'],
    ['min', 'n'],
    ['max', 'n'],
    ['toRows', 3],
    ['toColumns'],
    ['column', 'n'],
    ['derive', 'm', 'n + 1'],
    ['select', 'm = n + 1'],
    ['update', 'n = n + 1'],
    ['collect'],
    ['head', 3],
    ['tail', 3],
    ['sort', '-n'],
    ['distinct'],
    ['merge', small],
    ['mergeSorted', 'n', small],
    ['join', keys, { on: 'n' }],
    ['window', { columns: ['m = cumSum(n)'] }],
    ['fillGaps', { column: 'n', every: 1, end: 4 }],
  ];

  test.each(calls)('%s gives what its twin does', async (name, ...args) => {
    const plain = (result) => result.toColumns?.() ?? result;
    expect(plain(await small[`${name}Async`](...args))).toEqual(plain(small[name](...args)));
  });

  test('reach every row of a table in several segments', async () => {
    const doubled = await large.filter('n > 0').deriveAsync('m', 'n * 2');
    expect(await doubled.sumAsync('m - n')).toBe((length * 999) / 2);
    expect((await large.groupBy('n').aggAsync('rows = count()')).min('rows')).toBe(length / 1000);
  });

  test('reject, and never throw', async () => {
    await expect(large.sumAsync('(')).rejects.toMatchObject({ code: 'syntax_error' });
  });
});

test('icase in ignores case just as ilike does', () => {
  const roads = engine.table({ name: ['ΟΔΟΣ', 'οδοσ', 'οδος', 'οδοι'] });
  expect([roads.count("name icase in ('Οδος')"), roads.count("ilike(name, 'Οδος')")]).toEqual([3, 3]);
});

test('a call that is repeated follows its own table, params and clock', async () => {
  const tables = [engine.table({ x: [1, 2, 3] }), engine.table({ x: [10, 20, 30] })];
  for (let round = 0; round < 3; round++) {
    expect(tables.flatMap((table) => [table.sum('x * 2'), table.sum('x * 3')])).toEqual([12, 18, 120, 180]);
    expect([0, 0.5, Infinity, -Infinity].map((k) => tables[0].max('atan2(k, -1)', { k }))).toEqual(
      [0, 0.5, Infinity, -Infinity].map((k) => Math.atan2(k, -1)),
    );
    expect([[1], [2, 3]].map((some) => tables[0].filter('x in some', { some }).sum('x'))).toEqual([1, 5]);
    const halves = ['x / 2', 'x % 2'].map((sql) => engine.sql(`SELECT sum(${sql}) AS n FROM t`, { t: tables[1] }));
    expect((await Promise.all(halves)).map((table) => table.toRows())).toEqual([[{ n: 30 }], [{ n: 0 }]]);
    const before = Date.now();
    expect(tables[0].max('epochMillis(now())')).toBeGreaterThanOrEqual(before);
    await new Promise((resume) => setTimeout(resume, 5));
  }
});
