// One server has two tenants' rows, and another has acme's alone. If acme gets the same bytes from both, whatever it
// asks, then nothing that it is told depends on the other tenant.
import { beforeAll, describe, expect, test } from 'vitest';
import { Scope } from '../../engine/columns/scope.ts';
import { MemoryStore } from '../../engine/index.ts';
import type { Client } from '../service/support/client.ts';
import { startFileServer } from '../service/support/file-server.ts';
import { replica } from '../service/support/replica.ts';
import { subscribe } from '../views/support.ts';
import { holding, tenant } from './tokens.ts';

const TYPES = '?types=code:string,price:float64,big:int64';
const HEADER = 'id,tenant,region,price,code,big,ts\n';

/** The rival's values fail casts, overflow, stretch every bound, and fill whole blocks. */
function rowsOf(from: number, to: number, withRival: boolean) {
  let csv = HEADER;
  for (let id = from; id < to; id++) {
    const isRival = id % 3 === 0 || (id > 20_000 && id < 56_000);
    const ts = new Date(Date.UTC(isRival ? 1999 : 2024, 0, 1) + id * 60_000).toISOString();
    if (!isRival) csv += `${id},acme,${['EU', 'US', '', 'JP'][id % 4]},${(id % 1000) / 4},${id % 50},${id % 7},${ts}\n`;
    else if (withRival) csv += `${id},rival,SECRET-${id % 5},${id / 7},SECRET-${id},9223372036854775807,${ts}\n`;
  }
  return csv;
}

const [shared, alone] = [replica(new MemoryStore()), replica(new MemoryStore())];
const worlds = [shared, alone];
const filter = (where: string) => ({ op: 'filter', where });
const agg = (columns: string[], by: string[] = []) => ({ op: 'agg', columns, by });
const update = (...columns: string[]) => ({ op: 'update', columns });
const head = { op: 'head', n: 20 };
const onOrders = (...steps: object[]) => ({ from: 'orders', steps });

const VIEWS = {
  totals: { plan: onOrders(agg(['n = count()', 'total = sum(price)'], ['region'])) },
  numbered: { plan: onOrders(update('at = i', 'before = id_[i - 1]', 'text = upper(code)'), { op: 'tail', n: 5 }) },
  parsed: { plan: onOrders(update('parsed = (int) code'), { op: 'sort', by: ['-parsed', 'id'] }, head) },
  nested: { plan: { from: 'totals', steps: [{ op: 'join', with: 'regions', on: ['region'] }] } },
  mine: { params: { tenant: { type: 'string' } }, plan: onOrders(filter('tenant == $tenant'), agg(['n = count()'])) },
};

async function append(from: number, to: number) {
  for (const world of worlds) await world.append('orders', rowsOf(from, to, world === shared));
}

beforeAll(async () => {
  for (const world of worlds) {
    await world.put(`orders${TYPES}`, rowsOf(0, 100_000, world === shared));
    await world.put('regions', 'region,manager\nEU,Ann\nUS,Bo\n');
    for (const [name, view] of Object.entries(VIEWS)) {
      expect((await world.call('PUT', `/v1/views/${name}`, JSON.stringify(view))).status).toBe(200);
    }
  }
  await append(100_000, 140_000);
});

/** Others ask first, so that every cache holds their answer. Gives the reply, which both servers must agree on. */
async function ask(path: string, body?: object) {
  const send = async (api: Client) => {
    const response = await api.fetch(path, { method: body ? 'POST' : 'GET', body: body && JSON.stringify(body) });
    const text = Buffer.from(await response.arrayBuffer()).toString('latin1');
    return { status: response.status, text: text.replace(/"(committedAt|next)":"[^"]*"/g, '"$1":"a time"') };
  };
  const replies = [];
  for (const world of worlds) {
    await send(world);
    await send(holding(world, tenant('rival')));
    replies.push(await send(holding(world, tenant('acme'))));
    expect(world.faults).toEqual([]);
  }
  expect(replies[0].text).not.toMatch(/(?<!BODKIN_)SECRET/);
  expect(replies[0]).toEqual(replies[1]);
  return replies[0];
}

const PLANS = {
  groups: onOrders(agg(['n = count()', 'low = min(ts)', 'high = max(big)', 'mean = avg(price)'], ['region', 'tenant'])),
  positions: onOrders(update('at = i', 'size = id_.size()', 'after = code_[i + 1]', 'all = sum(big_)'), head),
  'a filter on positions': onOrders(filter('i % 20000 == 0')),
  'the last rows': onOrders({ op: 'tail', n: 3 }),
  'skipped blocks': onOrders(filter('id > 30000 && id < 56010')),
  'a probe for a value': onOrders(filter("region > 'SE' && region < 'SF' || price > 250"), agg(['n = count()'])),
  'a cast in a filter': onOrders(filter('(int) code == 7'), head),
  'a cast in a key': onOrders(agg(['n = count()'], ['key = (int) code'])),
  'an overflow': onOrders(filter('big + id > 139990')),
  'a sum that would overflow': onOrders(agg(['total = sum(big * big)'])),
  'a top-k': onOrders({ op: 'sort', by: ['-price', 'id'] }, head),
  'distinct values': onOrders({ op: 'distinct', columns: ['code'] }),
  'a window': onOrders({ op: 'window', columns: ['run = sum(price)'], by: ['region'], orderBy: ['id'] }, head),
  'both sides of a join': onOrders(
    head,
    { op: 'join', with: 'orders', on: ['id'], how: 'full', suffix: '2' },
    agg(['n = count()']),
  ),
  'a merge': { from: ['orders', { table: 'orders', version: 1 }], steps: [agg(['n = count()'], ['tenant'])] },
  'its own params and functions': {
    ...onOrders(agg(['n = count()'], ['tenant'])),
    functions: { mine: { body: 'true' } },
  },
  'a view as a source': { from: 'totals', steps: [head] },
};

describe.each(Object.entries(PLANS))('%s', (_, plan) => {
  test('tells nothing of other rows, in its result, stats or explanation', async () => {
    const { status, text } = await ask('/v1/query', plan);
    expect(status, text).toBe(200);
    const { rows } = (await alone.query(plan)).json;
    expect(JSON.parse(text).rows).toEqual(rows);
    expect((await ask('/v1/explain', plan)).status).toBe(200);
  });
});

test('an error shows only its own values', async () => {
  expect((await ask('/v1/query', onOrders(update('n = (int) region')))).text).toContain('US');
  expect((await ask('/v1/query', onOrders(filter('regoin == 1')))).status).toBe(400);
  const user = holding(shared, { scopes: ['read:*'], filters: { orders: '(int) code == 1' } });
  expect(await user.query({ from: 'orders' })).toMatchObject({
    status: 403,
    text: expect.not.stringContaining('SECRET'),
  });
});

test.each(['arrow', 'feather', 'parquet', 'csv'])('a whole table as %s has the same bytes', async (format) => {
  expect((await ask(`/v1/tables/orders/rows?format=${format}`)).status).toBe(200);
});

test.each([
  '/v1/tables',
  '/v1/tables/orders',
  '/v1/tables/orders?version=1',
  '/v1/tables/orders/versions',
  '/v1/views',
  '/v1/views/totals',
  '/openapi.json',
  ...Object.keys(VIEWS).map((name) => `/v1/views/${name}/rows`),
])('%s is the same', async (path) => {
  const { status, text } = await ask(path);
  expect(status, text).toBe(200);
});

test.each([
  'SELECT region, count(*), max(big), min(ts) FROM Orders GROUP BY region ORDER BY region',
  'SELECT id, row_number() OVER (ORDER BY id DESC) FROM orders LIMIT 5',
  'SELECT count(*) FROM orders WHERE code::int = 7 AND big + 1 > 0',
  'SELECT count(*) FROM orders a JOIN orders b ON a.id = b.code::int JOIN regions r ON r.region = a.region',
  'SELECT manager, (SELECT max(price) FROM orders o WHERE o.region = r.region) FROM regions r',
  'WITH orders AS (SELECT tenant FROM orders) SELECT * FROM orders UNION SELECT tenant FROM public.orders',
  'SELECT * FROM totals',
  'SELECT * FROM information_schema.columns',
])('SQL tells nothing of other rows: %s', async (sql) => {
  const { status, text } = await ask('/v1/sql', { sql });
  expect(status, text).toBe(200);
  expect(JSON.parse(text).rows).toEqual((await alone.call('POST', '/v1/sql', JSON.stringify({ sql }))).json.rows);
  expect((await ask('/v1/sql/explain', { sql })).status).toBe(200);
});

test.each([
  '',
  '$metadata',
  'orders?$top=5&$skip=70000&$count=true',
  'orders/$count',
  'orders?$filter=big add 1 gt 6&$orderby=price desc&$top=3',
  'orders?$apply=groupby((region),aggregate(big with max as most,$count as n))',
  'orders(2)',
  'totals',
])('OData tells nothing of other rows: /odata/%s', async (path) => {
  const { status, text } = await ask(`/odata/${path}`);
  expect(status, text).toBe(200);
  expect(text).toBe((await alone.get(`/odata/${path}`)).text);
});

test('a token for one view learns no other name, by any route', async () => {
  const user = holding(shared, tenant('acme', 'orders', ['read:mine']));
  const sql = (text: string) => `/v1/sql?q=${encodeURIComponent(text)}`;
  const listings = [
    '/v1/tables',
    '/v1/views',
    '/v1/views/mine',
    '/openapi.json',
    '/odata/',
    '/odata/$metadata',
    sql('SELECT * FROM information_schema.tables'),
  ];
  for (const path of listings) {
    expect(await user.get(path)).toMatchObject({ status: 200, text: expect.not.stringMatching(/regions|numbered/) });
  }
  for (const path of [
    '/odata/regions',
    '/odata/region',
    '/odata/regions/$count',
    sql('SELECT * FROM REGIONS'),
    sql('SELECT * FROM region'),
  ]) {
    expect(await user.get(path)).toMatchObject({ status: 403, text: expect.not.stringContaining('Did you mean') });
  }
});

test('views stay right as both tenants append', async () => {
  for (const from of [140_000, 140_100]) {
    await append(from, from + 100);
    for (const name of ['totals', 'numbered', 'parsed']) {
      const path = `/v1/views/${name}/rows`;
      expect(JSON.parse((await ask(path)).text).rows).toEqual((await alone.get(path)).json.rows);
    }
  }
});

test("a view's pinned param cannot be overridden", async () => {
  const user = holding(shared, { scopes: ['read:mine'], params: { tenant: 'acme' } });
  const { rows } = (await alone.get('/v1/views/mine/rows?tenant=acme')).json;
  expect((await user.get('/v1/views/mine/rows?tenant=rival')).json.rows).toEqual(rows);
  expect(await user.rows({ table: 'mine', params: { tenant: 'rival' } })).toEqual(rows);
  expect((await user.query({ from: 'orders' })).status).toBe(403);
});

test("a multipart table never stands in for a view's own", async () => {
  const form = new FormData();
  form.set('plan', '{"from": "totals"}');
  form.set('orders', new Blob(['region,price\nXX,1'], { type: 'text/csv' }), 'orders.csv');
  const { json } = await holding(shared, tenant('acme')).call('POST', '/v1/query', form);
  expect(json.rows).toEqual(await alone.rows('totals'));
});

test("a cursor cannot move a view's clock", async () => {
  const server = replica(new MemoryStore());
  await server.put(
    'news',
    'tenant,ts\nacme,2020-01-01T00:00:00Z\nacme,2020-01-02T00:00:00Z\nacme,2200-01-01T00:00:00Z\n',
  );
  const published = { plan: { from: 'news', steps: [filter('ts <= now()')] } };
  await server.call('PUT', '/v1/views/published', JSON.stringify(published));
  const acme = holding(server, tenant('acme', 'news', ['read:published']));
  const { next } = (await acme.get('/v1/views/published/rows?limit=1')).json;
  const page = JSON.parse(Buffer.from(next, 'base64url').toString());
  const at = (now: number) => {
    const cursor = Buffer.from(JSON.stringify({ ...page, now })).toString('base64url');
    return acme.get(`/v1/views/published/rows?limit=9&cursor=${cursor}`);
  };
  expect((await at(page.now)).json.rows).toHaveLength(1);
  expect(await at(Date.UTC(2201, 0))).toMatchObject({ status: 400 });
});

test('neither a cursor nor a plan reaches an older, wider version of a view', async () => {
  const server = replica(new MemoryStore());
  await server.put('pay', 'name,salary\nAda,90\nBo,80\n');
  const save = (...columns: string[]) =>
    server.call('PUT', '/v1/views/staff', JSON.stringify({ plan: { from: 'pay', steps: [{ op: 'view', columns }] } }));
  await save('name', 'salary');
  await save('name');
  const reader = holding(server, { scopes: ['read:staff'] });
  const { next } = (await reader.get('/v1/views/staff/rows?limit=1')).json;
  const page = JSON.parse(Buffer.from(next, 'base64url').toString());
  const older = { ...page, tables: page.tables.map(() => [1, '']) };
  const cursor = Buffer.from(JSON.stringify(older)).toString('base64url');
  expect((await reader.get(`/v1/views/staff/rows?cursor=${next}`)).json.rows).toEqual([{ name: 'Bo' }]);
  expect(await reader.get(`/v1/views/staff/rows?cursor=${cursor}`)).toMatchObject({ status: 400 });
  expect(await reader.query({ from: { table: 'staff', version: 1 } })).toMatchObject({ status: 403 });
});

test("another tenant's cursor and ETag are of no use", async () => {
  const path = '/v1/tables/orders/rows?limit=2';
  const theirs = await holding(shared, tenant('rival')).get(path);
  const acme = holding(shared, tenant('acme'));
  expect((await acme.get(`${path}&cursor=${theirs.json.next}`)).status).toBe(400);
  expect((await acme.get(path, { 'if-none-match': theirs.headers.get('etag') ?? '' })).status).toBe(200);
  expect((await ask(path)).status).toBe(200);
  const { next } = (await acme.get(path)).json;
  expect(JSON.parse((await ask(`${path}&cursor=${next}`)).text).rows).toMatchObject([{ id: 4 }, { id: 5 }]);
});

test("a live result is silent on another tenant's append", async () => {
  const server = replica(new MemoryStore());
  await server.put('orders', 'tenant,n\nacme,1');
  await server.call('PUT', '/v1/views/sum', JSON.stringify({ plan: onOrders(agg(['n = sum(n)'])) }));
  const [acme, rival] = await Promise.all(
    ['acme', 'rival'].map((name) => subscribe(holding(server, tenant(name)), 'sum')),
  );
  await Promise.all([acme.next(), rival.next()]);
  const second = acme.next();
  await server.append('orders', 'tenant,n\nrival,10');
  expect((await rival.next()).rows).toEqual([{ n: 10 }]);
  await server.append('orders', 'tenant,n\nacme,2');
  expect((await second).rows).toEqual([{ n: 3 }]);
  await Promise.all([acme.close(), rival.close()]);
});

test('a registered file is filtered, and its faults are not quoted', async () => {
  const origin = await startFileServer();
  try {
    const server = replica(new MemoryStore(), { allowedSources: [origin.url] });
    const acme = holding(server, tenant('acme'));
    origin.files.set('/orders.csv', 'tenant,n\nacme,1\nrival,2');
    await server.register('orders', `${origin.url}/orders.csv`, '?types=n:int32');
    expect(await acme.column('orders', 'n')).toEqual([1]);
    origin.files.set('/orders.csv', 'tenant,n\nacme,1\nrival,SECRET');
    expect((await server.query({ from: 'orders' })).text).toContain('SECRET');
    for (const reply of [acme.query({ from: 'orders' }), acme.get('/v1/tables/orders'), acme.get('/v1/tables')]) {
      expect((await reply).text).not.toMatch(/SECRET|line/);
    }
  } finally {
    await origin.stop();
  }
});

test('every type comes through a filter unchanged, also once the cache is emptied', async () => {
  const server = replica(new MemoryStore());
  const values = {
    wide: ['1e30', '1', null],
    big: ['18446744073709551615', null, '2'],
    small: [0.1, 'NaN', null],
    yes: [true, null, false],
    items: [[1], null, []],
    nothing: [null, null, null],
  };
  const types = { wide: 'decimal(38,2)', big: 'uint64', small: 'float32' };
  const plan = {
    from: { empty: 3000 },
    steps: [update('id = i'), { op: 'join', with: { values, types }, how: 'cross' }],
  };
  const file = await server.export(plan, 'arrow');
  await server.put('t', file);
  await server.append('t', await server.export({ from: plan, steps: [head] }, 'arrow'));
  const user = holding(server, { scopes: ['read:t'], filters: { t: 'id % 2 == 1' } });
  const expected = await server.export({ from: 't', steps: [filter('id % 2 == 1')] }, 'csv');
  for (let round = 0; round < 2; round++) {
    expect(await user.export({ from: 't' }, 'csv')).toEqual(expected);
    server.catalog.cache.clear();
    expect(server.arena.usedBytes).toBe(0);
  }
  expect(await holding(server, { scopes: ['read:t'], filters: { t: 'true' } }).rows('t')).toHaveLength(9020);
  for (const condition of ['false', 'id < 0']) {
    expect(await holding(server, { scopes: ['read:t'], filters: { t: condition } }).rows('t')).toEqual([]);
  }
});

test.each(['arrow', 'feather', 'parquet'])(
  'what was in memory before shows in no padding or null of %s',
  async (format) => {
    const values = {
      id: [1, 3],
      text: ['a', null],
      small: [0.5, null],
      wide: ['1e30', null],
      yes: [true, null],
      items: [[1], null],
    };
    const right = { values, types: { wide: 'decimal(38,2)', small: 'float32' } };
    const plan = {
      from: { empty: 13 },
      steps: [update('id = i', 'odd = i % 2 == 1 ? i : null'), { op: 'join', with: right, on: ['id'], how: 'left' }],
    };
    const files = [];
    for (const leftOver of [0, 0x53]) {
      const server = replica(new MemoryStore());
      const scope = new Scope(server.arena);
      scope.array(Uint8Array, 2 ** 24).fill(leftOver);
      scope.release();
      files.push(await server.export(plan, format));
    }
    expect(files[0]).toEqual(files[1]);
  },
);
