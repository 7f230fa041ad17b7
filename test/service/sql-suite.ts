import { beforeAll, expect, test } from 'vitest';
import type { Client } from './support/client.ts';

/** `/v1/sql`, which every runtime must answer. */
export function describeSql(client: () => Client) {
  const post = (body: object, options = '', headers?: Record<string, string>) =>
    client().call('POST', `/v1/sql${options}`, JSON.stringify(body), headers);
  const get = (q: string, options = '') => client().get(`/v1/sql?q=${encodeURIComponent(q)}${options}`);

  beforeAll(async () => {
    await client().put('SqlSales', 'Shop,price\nnorth,1.5\nsouth,2\nnorth,4\n');
    await client().put('sql_shops', 'shop,city\nnorth,Oslo\nsouth,Rome\n');
  });

  test('answers a POST and a GET, with params and in any format', async () => {
    const sql =
      'SELECT city, sum(price) AS total FROM sqlsales JOIN SQL_SHOPS USING (shop) WHERE price > $1 GROUP BY 1 ORDER BY 1';
    expect((await post({ sql, params: [1] })).json.rows).toEqual([
      { city: 'Oslo', total: 5.5 },
      { city: 'Rome', total: 2 },
    ]);
    expect((await get(sql, '&params=[3]&format=csv')).text.trim().split(/\r?\n/)).toEqual(['city,total', 'Oslo,4']);
    expect((await get(sql, '&params=[9]')).json.rows).toEqual([]);
  });

  test('pages through one version of its tables', async () => {
    await client().put('sql_pages', 'n\n1\n2\n3\n');
    const sql = 'SELECT n FROM Sql_Pages ORDER BY n DESC';
    const { rows, next } = (await get(sql, '&limit=2')).json;
    await client().append('sql_pages', 'n\n4\n');
    expect([...rows, ...(await get(sql, `&cursor=${next}`)).json.rows]).toEqual([{ n: 3 }, { n: 2 }, { n: 1 }]);
    expect((await get('SELECT 1', `&cursor=${next}`)).status).toBe(400);
  });

  test('explains as the same plan does', async () => {
    const plan = { from: 'SqlSales', steps: [{ op: 'agg', by: ['Shop'], columns: { total: 'sum(price)' } }] };
    const { json } = await post({ sql: 'SELECT shop, sum(price) AS total FROM SqlSales GROUP BY shop' }, '/explain');
    expect(json).toEqual((await client().call('POST', '/v1/explain', JSON.stringify(plan))).json);
  });

  test('says what is wrong, and where', async () => {
    expect((await get('SELECT 1 +')).json).toMatchObject({ code: 'syntax_error', position: 10 });
    expect((await get('DROP TABLE sql_shops')).json).toMatchObject({ code: 'unsupported', position: 0 });
    expect((await get('SELECT * FROM "sqlsales"')).json).toMatchObject({ code: 'not_found', position: 14 });
    expect((await get(`SELECT 1${'-1'.repeat(3000)}`)).json.code).toBe('limit_exceeded');
    expect((await post({ sql: `SELECT 1${'-1'.repeat(50_000)}` })).json.code).toBe('limit_exceeded');
    for (const body of [{}, { sql: 1 }, { sql: 'SELECT 1', param: [] }, { sql: 'SELECT 1', params: 1 }]) {
      expect((await post(body)).status).toBe(400);
    }
  });

  test('runs from a saved view, and lists it in information_schema', async () => {
    const view = {
      sql: 'SELECT count(*) AS n FROM sqlsales WHERE shop = $shop',
      params: { shop: { type: 'string', default: 'north' } },
    };
    await client().call('PUT', '/v1/views/sql_view', JSON.stringify(view));
    expect((await client().get('/v1/views/sql_view/rows?shop=south')).json.rows).toEqual([{ n: 1 }]);
    expect((await get('SELECT n FROM sql_view')).json.rows).toEqual([{ n: 2 }]);
    const listing = `SELECT table_type, column_name, data_type FROM information_schema.tables JOIN information_schema.columns
      USING (table_schema, table_name) WHERE table_name IN ('SqlSales', 'sql_view') ORDER BY table_name, ordinal_position`;
    expect((await get(listing)).json.rows.map(Object.values)).toEqual([
      ['BASE TABLE', 'Shop', 'text'],
      ['BASE TABLE', 'price', 'double precision'],
      ['VIEW', 'n', 'bigint'],
    ]);
  });

  test('reads a view that computes over what another computed', async () => {
    const save = (name: string, sql: string) => client().call('PUT', `/v1/views/${name}`, JSON.stringify({ sql }));
    await save('sql_lower', 'SELECT price + 1 AS more, shop FROM SqlSales');
    await save('sql_upper', 'SELECT more * 2 AS most, shop FROM sql_lower');
    expect((await get('SELECT * FROM sql_upper')).json.rows[1]).toEqual({ most: 6, Shop: 'south' });
  });

  test("keeps to a token's tables, rows and params", async () => {
    const grant = { scopes: ['read:SqlSales'], params: { shop: 'south' }, filters: { SqlSales: 'Shop == $shop' } };
    const { token } = (await client().call('POST', '/v1/tokens', JSON.stringify(grant))).json;
    const ask = (sql: string) => post({ sql, params: { shop: 'north' } }, '', { authorization: `Bearer ${token}` });
    const own = await ask('SELECT $shop AS shop, (SELECT sum(price) FROM SQLSALES) AS total');
    expect(own.json.rows).toEqual([{ shop: 'south', total: 2 }]);
    expect((await ask('SELECT DISTINCT table_name FROM information_schema.columns')).json.rows).toEqual([
      { table_name: 'SqlSales' },
    ]);
    const refusal = await ask('SELECT 1 WHERE EXISTS (SELECT 1 FROM SQL_SHOPS)');
    expect([refusal.status, refusal.text.includes('sql_shops')]).toEqual([403, false]);
  });
}
