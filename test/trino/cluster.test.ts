import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { holding, tenant } from '../access/tokens.ts';
import { Client, SECRET } from '../service/support/client.ts';
import { type Running, startNode, startWorker } from '../service/support/servers.ts';
import { subscribe } from '../views/support.ts';
import { createOnTrino, onTrino, register, TRINO_URL } from './support.ts';

const ORDERS = `SELECT id, tenant, CAST(qty AS bigint) AS qty, CAST(price AS decimal(9,2)) AS price, CAST(score AS double) AS score,
  from_iso8601_timestamp(placed) AS placed FROM (VALUES
  (1, 'acme', 2, '10.50', '1.5', '2024-11-03T04:30:00Z'),
  (2, 'acme', 0, '0.10', 'NaN', '2024-11-03T05:30:00Z'),
  (3, 'acme', NULL, NULL, NULL, NULL),
  (4, 'it''s', 9223372036854775807, '7.00', '-0.0', '2021-10-28T21:30:00Z'),
  (5, '～', 1, '7.00', '0', '2021-10-28T22:30:00Z'),
  (6, '😀', 1, '-3.25', 'Infinity', '2018-11-04T12:00:00Z'),
  (7, NULL, 3, '7.00', '-2', '1969-12-31T23:59:59.999Z')) AS t(id, tenant, qty, price, score, placed)`;

const TYPES = `SELECT -9223372036854775808 AS big, DECIMAL '12345678901234567890123456789012.345678' AS wide,
  REAL '0.1' AS single, TIMESTAMP '2024-11-03 01:30:00.123456789 -05:00' AT TIME ZONE 'America/New_York' AS zoned,
  TIMESTAMP '1500-01-01 00:00:00.5' AS plain, TIME '23:59:59.999999' AS clock, DATE '0001-01-01' AS day, X'00ff' AS bytes,
  INTERVAL '90' MINUTE AS span, UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59' AS uuid, JSON '{"a":1}' AS doc, CHAR 'ab' AS "fixed ""x""",
  ARRAY[9007199254740993, NULL] AS list, MAP(ARRAY['k'], ARRAY[ARRAY[infinity()]]) AS map,
  CAST(ROW(true, NULL, X'01') AS ROW(yes boolean, inside ROW(n integer), bytes varbinary)) AS struct`;

const SERVERS: Record<string, () => Promise<Running>> = {
  Node: () => startNode(['--store', 'memory:', '--log', 'errors', '--trino-url', TRINO_URL]),
  Workers: () => startWorker({ BODKIN_SECRET: SECRET, BODKIN_TRINO_URL: TRINO_URL, BODKIN_LOG: 'errors' }),
};

const filter = (where: string) => ({ op: 'filter', where });
const select = (...columns: string[]) => ({ op: 'select', columns });
const agg = (by: string[], ...columns: string[]) => ({ op: 'agg', by, columns });
const sort = (...by: string[]) => ({ op: 'sort', by });

describe.skipIf(!TRINO_URL).each(Object.keys(SERVERS))('a real Trino, from %s', { timeout: 180_000 }, (runtime) => {
  let server: Running;
  let api: Client;

  beforeAll(async () => {
    server = await SERVERS[runtime]();
    api = new Client(server.url);
    await register(api, 'orders', await createOnTrino(ORDERS));
    await register(api, 'lineitem', 'tpch.tiny.lineitem');
    const copy = await api.export({ from: 'orders', steps: [sort('id')] }, 'arrow');
    await api.call('PUT', '/v1/tables/copy', copy);
  }, 180_000);
  afterAll(() => server.stop());

  const sql = async (text: string, client = api) => {
    const reply = await client.call('POST', '/v1/sql', JSON.stringify({ sql: text }));
    return reply.json.rows ?? expect.fail(reply.text);
  };

  test('every type comes back exactly', async () => {
    await register(api, 'types', await createOnTrino(TYPES));
    expect((await api.query({ from: 'types' }, '?numbers=string')).json.rows).toEqual([
      {
        big: '-9223372036854775808',
        wide: '12345678901234567890123456789012.345678',
        single: 0.1,
        zoned: '2024-11-03T06:30:00.123456789Z',
        plain: '1500-01-01T00:00:00.500',
        clock: '23:59:59.999999',
        day: '0001-01-01',
        bytes: 'AP8=',
        span: 'PT1H30M',
        uuid: '12151fd2-7586-11e9-8f9e-2a86e4085a59',
        doc: '{"a":1}',
        'fixed "x"': 'ab',
        list: ['9007199254740993', null],
        map: [{ key: 'k', value: ['Infinity'] }],
        struct: { yes: true, inside: null, bytes: 'AQ==' },
      },
    ]);
  });

  test.each([
    ['groups, in key order', [agg(['tenant'], 'n = count(score)', 'total = sum(price)', 'ratio = max(price / qty)')]],
    ['NaN as null, and one zero', [agg(['score'], 'n = count()')]],
    ['a sum of no rows', [filter('id > 9'), agg([], 'total = sum(price)', 'least = min(price)')]],
    ['a distinct count of a constant', [select('one = 1'), agg([], 'kinds = countDistinct(one)', 'n = count()')]],
    ['top rows by code point', [sort('-tenant', 'id'), { op: 'head', n: 4, offset: 1 }]],
    ['text that looks like SQL', [filter("tenant in ('it''s', '\\', ''' OR true --', '?')")]],
    ['a join with a local table', [{ op: 'join', with: 'copy', on: ['price'], suffix: '2' }, sort('id', 'id2')]],
    ['a local aggregate', [agg(['loud = upper(tenant)'], 'middle = median(price)')]],
    [
      'days whose midnight came twice, or never',
      [
        sort('id'),
        select(
          ...['America/Havana', 'Asia/Amman', 'America/Sao_Paulo', '+05:45'].flatMap((zone, n) => [
            `day${n} = dayStart(placed, '${zone}')`,
            `hour${n} = hourStart(placed, '${zone}')`,
          ]),
        ),
      ],
    ],
  ])('gives what a local copy does: %s', async (_, steps) => {
    expect(await api.rows('orders', ...steps)).toEqual(await api.rows('copy', ...steps));
  });

  test('overflow is an error, but only in a row that is evaluated', async () => {
    const doubled = agg([], 'total = sum(qty * 2)');
    expect((await api.query({ from: 'orders', steps: [doubled] })).json.code).toBe('overflow');
    expect(await api.rows('orders', filter('id + 0 != 4'), filter('qty * 2 > 0'), doubled)).toEqual([{ total: 14 }]);
  });

  test('a grouped query brings back only its groups', async () => {
    const { json, headers } = await api.query({ from: 'lineitem', steps: [agg(['returnflag'], 'n = count()')] });
    const expected = await onTrino('SELECT returnflag, count(*) FROM tpch.tiny.lineitem GROUP BY 1 ORDER BY 1');
    expect(json.rows.map(Object.values)).toEqual(expected);
    expect(json.stats.rowsScanned).toBe(3);
    expect(headers.get('etag')).toBeNull();
  });

  test.each([
    'SELECT tenant, sum(price) AS total FROM T GROUP BY tenant HAVING count(*) > 0 ORDER BY 2 DESC, 1 LIMIT 3',
    'SELECT id FROM T a WHERE price > (SELECT avg(price) FROM T) AND EXISTS (SELECT 1 FROM T b WHERE b.id > a.id) ORDER BY id',
    'SELECT id, (SELECT tenant FROM T b WHERE b.id = a.qty) AS other, rank() OVER (ORDER BY price) AS r FROM T a ORDER BY id',
    'SELECT price FROM T INTERSECT ALL SELECT price FROM T WHERE id > 4 ORDER BY 1',
  ])('SQL: %s', async (text) => {
    expect(await sql(text.replace(/\bT\b/g, 'orders'))).toEqual(await sql(text.replace(/\bT\b/g, 'copy')));
  });

  test('a view takes params, and shows changes', async () => {
    const name = await createOnTrino('SELECT * FROM (VALUES 1, 5) AS t(n)');
    await register(api, 'growing', name);
    const plan = { from: 'growing', steps: [select('m = n * 2'), filter('m > least'), agg([], 'total = sum(m)')] };
    await api.call('PUT', '/v1/views/total', JSON.stringify({ plan, params: { least: { type: 'int64' } } }));
    const live = await subscribe(api, 'total', 'least=2');
    expect((await live.next()).rows).toEqual([{ total: 10 }]);
    await onTrino(`INSERT INTO ${name} VALUES 7`);
    expect((await live.next()).rows).toEqual([{ total: 24 }]);
    await live.close();
  });

  test('pages and OData give each row once, with keys that hold', async () => {
    const ids: number[] = [];
    for (let next = ''; next !== undefined; ) {
      const { json } = await api.get(`/v1/tables/orders/rows?limit=3${next && `&cursor=${next}`}`);
      ids.push(...json.rows.map(({ id }) => id));
      next = json.next;
    }
    expect(ids).toEqual([1, 2, 3, 4, 5, 6, 7]);
    for (const rest of [
      '?$filter=price eq 7&$skip=1&$count=true',
      '(4)',
      '?$apply=groupby((tenant),aggregate(price with sum as total))',
    ]) {
      const [remote, local] = [await api.get(`/odata/orders${rest}`), await api.get(`/odata/copy${rest}`)];
      expect([remote.status, remote.text]).toEqual([200, local.text.replace('#copy', '#orders')]);
    }
  });

  test("a tenant sees its own rows, and cannot make a formula fail on another's", async () => {
    const filters = { orders: 'trim(tenant) == $tenant' };
    const acme = holding(api, { ...tenant('acme'), filters });
    // It overflows in two hidden rows. In one the token's filter is null, where an AND would go on to its other side.
    const probe = filter('qty * 4000000000000000000 > 1');
    const probed = { from: 'copy', steps: [filter('id < 4'), probe] };
    expect(await acme.rows('orders', probe, select('id'))).toEqual([{ id: 1 }]);
    expect(await acme.rows('orders', agg(['qty']), probe)).toEqual([{ qty: 2 }]);
    for (const other of [probed, { from: 'orders', steps: [probe] }]) {
      const joined = { op: 'join', with: other, on: ['qty'], suffix: '2' };
      expect(await acme.rows('orders', joined, probe, select('id'))).toEqual([{ id: 1 }]);
    }
    expect(await sql('SELECT a.id FROM orders a JOIN orders b ON a.qty = b.qty AND a.qty + b.qty > 0', acme)).toEqual([
      { id: 1 },
    ]);
    expect((await acme.get('/odata/orders/$count')).text).toBe('3');
  });

  test('a large result streams', async () => {
    const { text } = await api.query({ from: 'lineitem', steps: [select('orderkey', 'comment')] }, '?format=ndjson');
    expect(text.trimEnd().split('\n')).toHaveLength(60_175);
  });

  // Run locally, workerd does not tell a Worker that its caller left before the response began.
  test.skipIf(runtime === 'Workers')('a caller who leaves cancels the query', async () => {
    await register(api, 'huge', 'tpch.sf100.lineitem');
    const mark = crypto.randomUUID();
    const body = JSON.stringify({ from: 'huge', steps: [filter(`comment != '${mark}'`), agg([], 'n = count()')] });
    const leaving = new AbortController();
    const asking = api.fetch('/v1/query', { method: 'POST', body, signal: leaving.signal });
    const state = () => onTrino(`SELECT error_code FROM system.runtime.queries WHERE query LIKE 'WITH%${mark}%'`);
    try {
      await vi.waitFor(async () => expect(await state()).toEqual([[null]]), { timeout: 60_000, interval: 300 });
    } finally {
      leaving.abort();
      await asking.catch(() => {});
    }
    await vi.waitFor(async () => expect(await state()).toEqual([['USER_CANCELED']]), {
      timeout: 30_000,
      interval: 300,
    });
  });

  test('a table that Trino lacks is not registered', async () => {
    expect((await register(api, 'nothing', 'tpch.tiny.nothing')).json).toMatchObject({
      status: 404,
      detail: expect.stringContaining('tpch.tiny.nothing'),
    });
  });
});
