import { DuckDBInstance } from '@duckdb/node-api';
import { describe, expect, test } from 'vitest';
import { from } from '../../client/index.ts';
import { MemoryStore } from '../../engine/index.ts';
import { Engine } from '../../infra/node/index.ts';
import { replica } from '../service/support/replica.ts';
import { explain, faultOf, query, testRuntime } from '../support/query.ts';

const sales = { values: { shop: ['a', 'b'], Jan: [5, 7], 'Feb 2': [0.5, null] } };
const unpivoted = (fields: object, source: object = sales) => ({ from: source, steps: [{ op: 'unpivot', ...fields }] });

test('either list implies the other, and numbers widen', () => {
  for (const fields of [{ keep: ['shop'] }, { columns: ['Jan', '[Feb 2]'] }]) {
    expect(query(unpivoted(fields))).toMatchObject({
      names: ['shop', 'name', 'value'],
      types: ['string', 'string', 'float64'],
      rows: [
        ['a', 'Jan', 5],
        ['b', 'Jan', 7],
        ['a', 'Feb 2', 0.5],
        ['b', 'Feb 2', null],
      ],
    });
  }
});

test('a column in neither list is dropped, and a stacked name is free again', () => {
  const { names, rows } = query(unpivoted({ keep: [], columns: ['Jan'], name: 'shop', value: 'Jan' }));
  expect([names, ...rows]).toEqual([
    ['shop', 'Jan'],
    ['Jan', 5],
    ['Jan', 7],
  ]);
});

test('with no list every column is stacked, of any type', () => {
  expect(query(unpivoted({}, { values: { a: [null], b: [[1]], c: [[1.5]] } })).rows).toEqual([
    ['a', null],
    ['b', [1]],
    ['c', [1.5]],
  ]);
});

test.each([
  [{}, 'schema_mismatch', '"Jan" is int64, but the columns before it are string', '/steps/0'],
  [{ columns: [] }, 'invalid_formula', 'no column to unpivot', '/steps/0'],
  [{ keep: ['shp'] }, 'unknown_name', '"shop"', '/steps/0/keep/0'],
  [{ keep: ['Jan'], columns: ['Jan'] }, 'invalid_formula', 'only once', '/steps/0/columns/0'],
  [{ keep: ['shop'], name: 'shop' }, 'invalid_formula', 'Set "name"', '/steps/0/name'],
  [{ keep: ['shop'], name: 'value' }, 'invalid_formula', 'Set "value"', '/steps/0'],
])('%j is refused', (fields, code, text, pointer) => {
  expect(faultOf(() => query(unpivoted(fields)))).toMatchObject({
    code,
    pointer,
    message: expect.stringContaining(text),
  });
});

test('a value is never rounded to fit', () => {
  const plan = unpivoted({}, { values: { a: [2n ** 53n + 1n], b: [0.5] } });
  expect(faultOf(() => query(plan)).message).toContain('9007199254740993');
});

test('rows cannot double without end', () => {
  const doubling = [{ op: 'view', columns: ['a = 1', 'b = 2'] }, { op: 'unpivot' }];
  const plan = { from: { empty: 1 }, steps: Array(40).fill(doubling).flat() };
  expect(faultOf(() => query(plan)).code).toBe('limit_exceeded');
});

test('a filter on a kept column runs first', () => {
  const plan = from(sales)
    .unpivot({ columns: ['Jan'] })
    .filter("shop == 'a'")
    .filter('value > 1')
    .select('name');
  expect(explain(plan.toJSON())).toMatch(/filter value > 1\n +unpivot \(name = 'Jan', value = Jan\)\n +filter shop ==/);
});

test('a registered function runs once a row', () => {
  let calls = 0;
  const runtime = testRuntime({ functions: { next: () => ++calls } });
  const plan = from(sales)
    .filter('next(shop) > 0')
    .update('shop = next(Jan)')
    .unpivot({ keep: ['shop'] });
  expect(query(plan.toJSON(), { runtime }).rows.map(([shop]) => shop)).toEqual([3, 4, 3, 4]);
  expect(calls).toBe(4);
});

describe('beside DuckDB', async () => {
  const duckdb = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();
  await duckdb.run(`CREATE TABLE t AS SELECT i AS id, i % 7 AS g, i % 100 AS a, CASE WHEN i % 3 > 0 THEN -i END AS b,
    i * 100000 AS c, 'x' || i % 5 AS p, 'y' || i % 11 AS q FROM range(20000) r(i)`);
  const t = from({ empty: 20_000 }).select({
    id: 'i',
    g: 'i % 7',
    a: 'i % 100',
    b: 'i % 3 > 0 ? -i : null',
    c: 'i * 100000',
    p: "'x' + i % 5",
    q: "'y' + i % 11",
  });
  const numbers = { keep: ['id', 'g'], columns: ['a', 'b', 'c'] };
  const long = t.unpivot(numbers);
  const stack = (rows = 't', columns = 'a, b, c') =>
    `(SELECT id, g, name, value FROM ${rows} UNPIVOT INCLUDE NULLS (value FOR name IN (${columns})))`;
  const few = from({ values: { g: [1, 2, 9] } });

  test.each([
    ['alone', long, `FROM ${stack()} ORDER BY name, id`],
    ['of text', t.unpivot({ ...numbers, columns: ['p', 'q'] }), `FROM ${stack('t', 'p, q')} ORDER BY name, id`],
    ['counted', long.agg('n = count()'), `SELECT count(*) FROM ${stack()}`],
    [
      'grouped',
      long.groupBy('name', 'g').agg('s = sum(value)', 'n = countDistinct(value)'),
      `SELECT name, g, sum(value), count(DISTINCT value) FROM ${stack()} GROUP BY ALL ORDER BY ALL`,
    ],
    [
      'between filters',
      t.filter("p == 'x1'").unpivot(numbers).filter("name != 'c' && value != null && g > 2"),
      `FROM ${stack("(FROM t WHERE p = 'x1')")} WHERE name != 'c' AND value IS NOT NULL AND g > 2 ORDER BY name, id`,
    ],
    ['paged', long.head(10, 19_995), `FROM ${stack()} ORDER BY name, id LIMIT 10 OFFSET 19995`],
    ['ranked', long.sort('value', 'id').head(5), `FROM ${stack()} ORDER BY value, id LIMIT 5`],
    [
      'numbered',
      long.update('n = i').tail(3),
      `SELECT *, row_number() OVER (ORDER BY name, id) - 1 AS n FROM ${stack()} ORDER BY n OFFSET 59997`,
    ],
    [
      'after a join',
      t.join(few, { on: ['g'], how: 'right' }).unpivot(numbers),
      `FROM ${stack('(FROM t RIGHT JOIN (VALUES (1), (2), (9)) v(g) USING (g))')} ORDER BY name, id`,
    ],
    ['before a join', long.join(few, { on: ['g'] }), `FROM ${stack()} WHERE g IN (1, 2) ORDER BY name, id`],
    [
      'after a group-by',
      t.groupBy('g').agg('id = min(id)', 'a = sum(a)', 'b = max(b)', 'c = count()').unpivot(numbers),
      `FROM ${stack('(SELECT g, min(id) id, sum(a) a, max(b) b, count(*) c FROM t GROUP BY g)')} ORDER BY name, g`,
    ],
  ])('%s', async (_, plan, sql) => {
    const text = (rows: unknown[][]) => rows.map((row) => row.join());
    expect(text(query(plan.toJSON()).rows)).toEqual(text((await duckdb.runAndReadAll(sql)).getRowsJson()));
  });
});

test('a view of it follows appends and params, and SQL reads it', async () => {
  const api = replica(new MemoryStore());
  await api.put('wide', 'shop,Jan,Feb\na,1,1\nb,2,20\n');
  const plan = from('wide')
    .unpivot({ keep: ['shop'] })
    .filter('shop != but')
    .update('twice = value * 2');
  const view = {
    plan: plan.groupBy('name').agg('total = sum(twice)'),
    params: { but: { type: 'string', default: '' } },
  };
  await api.call('PUT', '/v1/views/long', JSON.stringify(view));
  const totals = async (path: string) => (await api.call('GET', path)).json.rows.map(({ total }) => total);
  expect(await totals('/v1/views/long/rows')).toEqual([42, 6]);
  await api.call('POST', '/v1/tables/wide/rows', 'shop,Jan,Feb\nc,3,300\n');
  expect(await totals('/v1/views/long/rows?but=b')).toEqual([602, 8]);
  expect(await totals('/v1/views/long/rows?but=a')).toEqual([640, 10]);
  expect(await totals('/v1/sql?q=SELECT total FROM long ORDER BY name')).toEqual([642, 12]);
});

test('the library has it', async () => {
  const engine = new Engine();
  const table = engine.table({ shop: ['a'], Jan: [1], Feb: [2] });
  const columns = { shop: ['a', 'a'], name: ['Jan', 'Feb'], value: [1, 2] };
  expect(table.unpivot({ keep: ['shop'] }).toColumns()).toEqual(columns);
  expect((await table.unpivotAsync({ keep: ['shop'] })).toColumns()).toEqual(columns);
  await engine.close();
});
