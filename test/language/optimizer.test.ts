import { describe, expect, test } from 'vitest';
import { residentTable } from '../../engine/columns/table-source.ts';
import { parseType } from '../../engine/types/parse-type.ts';
import { explain, query, testRuntime } from '../support/query.ts';

const tableOf = (types: Record<string, string>) =>
  residentTable(
    Object.entries(types).map(([name, type]) => ({ name, type: parseType(type) })),
    [],
  );

const tables = {
  sales: tableOf({ id: 'int64', shop: 'string', price: 'float64', qty: 'float64', code: 'string' }),
  shops: tableOf({ shop: 'string', floor: 'int64', note: 'string' }),
};

/** The lines of the optimized plan, from the top down, without the result's line. */
const lines = (...steps) =>
  explain({ from: 'sales', steps }, { tables })
    .split('\n')
    .slice(1)
    .map((line) => line.trim());
const kinds = (...steps) => lines(...steps).map((line) => line.split(' ')[0]);
const filter = (where) => ({ op: 'filter', where });
const update = (...columns) => ({ op: 'update', columns });
const view = (...columns) => ({ op: 'view', columns });
const join = (how) => ({ op: 'join', with: 'shops', on: ['shop'], how });

test('explain shows each node above its inputs', () => {
  const steps = [
    update('total = price * (qty - 1.5)', 'unused = length(code)'),
    join('inner'),
    filter("floor in (1, 2) && shop != 'x'"),
    { op: 'agg', by: ['note'], columns: { 'All sales': 'sum(total)' } },
    { op: 'sort', by: ['-[All sales]'] },
    { op: 'head', n: 3 },
  ];
  expect(explain({ from: 'sales', steps }, { tables })).toMatchInlineSnapshot(`
    "result note, [All sales]
      top 3 by [All sales] descending
        aggregate [All sales] = sum(total) by note
          join inner on shop == shop#2
            compute total = price * (qty - 1.5)
              filter shop != 'x'
                scan sales (shop, price, qty)
            filter isIn(floor, 1, 2)
              scan shops (shop#2, floor, note)"
  `);
});

test('only what is read is scanned or computed', () => {
  const window = { op: 'window', columns: ['rank = rowNumber()'] };
  expect(lines(update('a = i', 'b = price + 1.5'), window, view('qty'))).toEqual(['scan sales (qty)']);
  expect(lines({ op: 'agg', columns: ['n = count()', 's = sum(qty)'] }, view('n'))).toEqual([
    'aggregate n = count()',
    'scan sales ()',
  ]);
});

test('constants fold, but a param does not choose the shape of the plan', () => {
  expect(lines(filter('1 < 2'), view('a = price * sqrt(2 + 2)', "b = 1 > 2 ? shop : upper('a')"))).toEqual([
    "compute a = price * 2, b = 'A'",
    'scan sales (price)',
  ]);
  const plan = { from: 'sales', steps: [filter('all || price > 1')], params: { all: true } };
  expect(explain(plan, { tables })).toContain('true || price > 1');
});

describe('a filter', () => {
  test('moves below formulas, sorts and group keys', () => {
    expect(lines(update('total = price * qty'), { op: 'sort', by: ['id'] }, filter('total > 5'), view('id'))).toEqual([
      'sort by id',
      'filter price * qty > 5',
      'scan sales (id, price, qty)',
    ]);
    expect(kinds({ op: 'agg', by: ['shop'], columns: ['n = count()'] }, filter("n > 1 && shop == 'a'"))).toEqual([
      'filter',
      'aggregate',
      'filter',
      'scan',
    ]);
  });

  test('moves into each input of a merge', () => {
    expect(kinds({ op: 'merge', with: ['sales'] }, filter('qty > 1'))).toEqual([
      'merge',
      'filter',
      'scan',
      'filter',
      'scan',
    ]);
  });

  test('rules out an input of a merge by its label', () => {
    const other = { from: 'sales', steps: [update("part = 'old'")] };
    const plan = kinds(update("part = 'new'"), { op: 'merge', with: [other] }, filter("part == 'new'"), view('id'));
    expect(plan).toEqual(['merge', 'scan', 'values']);
  });

  test.each([
    ['inner', ['join', 'filter', 'scan', 'filter', 'scan']],
    ['left', ['filter', 'join', 'filter', 'scan', 'scan']],
    ['right', ['compute', 'filter', 'join', 'scan', 'filter', 'scan']],
    ['full', ['compute', 'filter', 'join', 'scan', 'scan']],
  ])('moves into the sides that a %s join never pads', (how, expected) => {
    expect(kinds(join(how), filter('qty > 1 && floor > 1'))).toEqual(expected);
  });

  test.each([
    ['positions', update('n = i')],
    ['a head', { op: 'head', n: 2 }],
    ['a window', { op: 'window', columns: ['n = rowNumber()'] }],
    ['an aggregate of all rows', { op: 'agg', columns: ['qty = sum(qty)'] }],
  ])('stays above %s', (_, step) =>
    expect(kinds(step, filter('qty > 1')).slice(-3)).toEqual(['filter', expect.any(String), 'scan']),
  );

  test('that can fail sees no row that a join or an earlier filter removes', () => {
    const from = { values: { k: [1, 2, 3], text: ['7', 'seven', 'vii'] } };
    const joined = (how) => ({ op: 'join', with: { values: { k: [1], other: [true] } }, on: ['k'], how });
    const parsed = filter('parseInt(text) > 0');
    const rows = (...steps) => query({ from, steps }).rows.map(([k]) => k);
    expect(rows(joined('inner'), parsed)).toEqual([1]);
    expect(rows(joined('left'), filter('other'), parsed)).toEqual([1]);
    expect(rows(filter('k == 1 ? true : null'), parsed)).toEqual([1]);
    expect(rows(joined('left'), filter('!isNull(other) && parseInt(text) > 0'))).toEqual([1]);
  });
});

describe('a limit', () => {
  const head = (n, offset = 0) => ({ op: 'head', n, offset });

  test('over a sort is a top-k', () => {
    expect(lines({ op: 'sort', by: ['id'] }, view('a = -price'), head(10, 2), head(3, 1))).toEqual([
      'compute a = negate(price)',
      'head 3 offset 3',
      'top 6 by id',
      'scan sales (id, price)',
    ]);
  });

  test('reaches the sorted inputs of a merge, and the left of a left join', () => {
    const sorted = { from: 'sales', steps: [{ op: 'sort', by: ['id'] }] };
    expect(kinds({ op: 'merge', with: [sorted] }, head(2))).toEqual(['head', 'merge', 'scan', 'top', 'scan']);
    expect(kinds(join('left'), head(2))).toEqual(['head', 'join', 'head', 'scan', 'scan']);
  });
});

describe('a repeated subexpression', () => {
  test('is computed once', () => {
    const steps = [
      filter('price * qty > 1'),
      { op: 'agg', columns: ['a = sum(price * qty)', 'b = max(price * qty + 1)', 'c = 2 * sum(price * qty)'] },
    ];
    const text = lines(...steps).join('\n');
    expect(text.split('price * qty')).toHaveLength(2);
    expect(text.split('sum(')).toHaveLength(2);
  });

  test('stays in its branches if it can fail', () => {
    const columns = ['a = id > 0 ? parseLong(code) : 0', 'b = id > 1 ? parseLong(code) : 0'];
    expect(lines(view(...columns))[0].split('cast(code')).toHaveLength(3);
  });
});

test('the optimizer can be turned off', () => {
  const runtime = testRuntime({ tuning: { optimize: false } });
  expect(explain({ from: 'sales', steps: [view('a = 1 + 1')] }, { tables, runtime })).toContain('1 + 1');
});
