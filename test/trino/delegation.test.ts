import { afterAll, beforeAll, expect, test } from 'vitest';
import { MemoryStore } from '../../engine/index.ts';
import { Trino } from '../../infra/trino/trino.ts';
import { holding, tenant } from '../access/tokens.ts';
import type { Client } from '../service/support/client.ts';
import { replica } from '../service/support/replica.ts';
import { startMockTrino } from './mock.ts';
import { register } from './support.ts';

const store = new MemoryStore();
let mock: Awaited<ReturnType<typeof startMockTrino>>;
let api: Client;

beforeAll(async () => {
  mock = await startMockTrino();
  api = replica(store, { cluster: new Trino({ url: mock.url }) });
  await register(api, 'far', 'lake.sales.orders');
  await api.put('near', 'id,name\n1,a\n');
});
afterAll(() => mock.stop());

const explain = async (steps: object[], client = api) =>
  (await client.call('POST', '/v1/explain', JSON.stringify({ from: 'far', steps }))).json;

/** The first word of each step that is not SQL. */
const outline = (plan: string) => plan.match(/^ +[a-z]+\b(?!\d)/gm)?.map((word) => word.trim());

const filter = (where: string) => ({ op: 'filter', where });
const sort = { op: 'sort', by: ['-price'] };
const head = { op: 'head', n: 3 };
const local = { op: 'update', columns: ['loud = upper(tenant)'] };

test.each([
  [
    [
      filter('price > 1'),
      { op: 'agg', by: ['tenant'], columns: ['avg = avg(price)'] },
      { op: 'sort', by: ['avg'] },
      head,
    ],
    ['trino'],
  ],
  [
    [
      { op: 'merge', with: ['far'] },
      { op: 'join', with: 'far', on: ['id'], suffix: '2' },
    ],
    ['trino'],
  ],
  [[sort, { op: 'agg', by: ['tenant'], columns: ['id = last(id)'] }], ['trino']],
  [
    [local, sort, head],
    ['compute', 'trino'],
  ],
  [
    [filter("matches(tenant, 'a.*')"), filter('price > 1')],
    ['filter', 'trino'],
  ],
  [[{ op: 'agg', columns: ['m = median(price)'] }], ['aggregate', 'trino']],
  [[{ op: 'join', with: 'near', on: ['id'] }], ['join', 'trino', 'scan']],
])('%j runs as %j', async (steps, expected) => {
  expect(outline((await explain(steps)).plan)).toEqual(expected);
});

test.each([
  ['concat', 'tenant', 126],
  ['max', 'id', 127],
])('%s stays local with more arguments than Trino takes', async (name, argument, most) => {
  const outlineWith = async (count: number) =>
    outline((await explain([{ op: 'select', columns: [`x = ${name}(${Array(count).fill(argument)})`] }])).plan);
  expect(await outlineWith(most)).toEqual(['trino']);
  expect(await outlineWith(most + 1)).toEqual(['compute', 'trino']);
});

test('explain shows the SQL, with names and values quoted', async () => {
  await register(api, 'odd', 'lake."a.b".it\'s; --');
  const plan = {
    from: 'odd',
    steps: [filter('tenant == $who'), { op: 'select', columns: { 'x" y': 'id' } }],
    params: { who: "o'clock" },
  };
  expect((await api.call('POST', '/v1/explain', JSON.stringify(plan))).json.plan).toMatchInlineSnapshot(`
    "result [x" y]
      trino ([x" y])
        WITH
          q1 AS (SELECT "id" AS c1, "tenant" AS c2 FROM "lake"."a.b"."it's; --"),
          q2 AS (SELECT * FROM q1 WHERE (c2 = 'o''clock'))
        SELECT CAST(c1 AS varchar) FROM q2"
  `);
});

test.each([
  [{ op: 'tail', n: 1 }],
  [{ op: 'head', n: 1, offset: 1 }],
  [{ op: 'update', columns: ['n = i'] }],
  [{ op: 'update', columns: ['before = id_[i - 1]'] }],
  [{ op: 'agg', columns: ['id = first(id)'] }],
  [{ op: 'window', columns: ['before = lag(id)'] }],
])('%j asks for a sort', async (step) => {
  expect(await explain([step])).toMatchObject({ status: 400, detail: expect.stringMatching(/no row order.*sort/i) });
  expect(await explain([sort, step])).toHaveProperty('plan');
});

test("a token's filter with no SQL form runs before any other step", async () => {
  const client = holding(api, { ...tenant('A'), filters: { far: 'price > 0 && upper(tenant) == $tenant' } });
  const steps = [{ op: 'agg', columns: ['total = sum(id * 2)'] }];
  const { plan } = await explain(steps, client);
  expect(plan).toMatch(/then the token's filter.*WHERE/s);
  expect(plan).not.toMatch(/SELECT.*sum/);
  mock.pages = [
    [['9223372036854775807', 'b', 1]],
    [
      ['4', 'a', 1],
      ['5', 'secret', 1],
    ],
  ];
  expect((await client.query({ from: 'far', steps })).json).toMatchObject({
    rows: [{ total: 8 }],
    stats: { rowsScanned: 1 },
  });
  expect(Buffer.from(await client.export({ from: 'far' }, 'arrow')).includes('secret')).toBe(false);
});

test('only an admin registers, and the table is read-only', async () => {
  expect((await register(holding(api, { scopes: ['write:*'] }), 'other', 'a.b.c')).status).toBe(403);
  expect((await register(api, 'other', 'sales.orders')).json).toMatchObject({ status: 400, pointer: '/trino' });
  expect((await api.call('PUT', '/v1/tables/other/source', '{}')).status).toBe(400);
  expect((await api.append('far', 'id\n1\n')).status).toBe(409);
  const { json } = await api.get('/v1/tables/far');
  expect(json).toMatchObject({ source: 'trino:lake.sales.orders', columns: [{ type: 'int64' }, {}, {}] });
  expect(json).not.toHaveProperty('rowCount');
});

test('a server without a cluster says so', async () => {
  const alone = replica(store);
  expect((await register(alone, 'other', 'a.b.c')).json).toMatchObject({
    status: 422,
    detail: expect.stringContaining('--trino-url'),
  });
  expect((await alone.query({ from: 'far' })).status).toBe(502);
});
