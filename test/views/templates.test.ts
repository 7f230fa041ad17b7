import { beforeAll, expect, test, vi } from 'vitest';
import { Binding } from '../../engine/binder/binding.ts';
import { MemoryStore } from '../../engine/index.ts';
import { ProgramBuilder } from '../../engine/lowering/program-builder.ts';
import { FRESH, generated } from '../service/support/client.ts';
import { replica } from '../service/support/replica.ts';
import { addView, readView, tokenFor } from './support.ts';

const ROWS = 20_000;
const TOTALS = { op: 'agg', columns: ['n = count()', 'total = sum(id)'] };
const NUMBERS = ['3', '19000', '-1', '2.5', '3', '17.25', '0.1', '1e300', '3000000000', '9223372036854775807', 'null'];
const TEXTS = ['"t1"', '"t3"', '"t10"', '""', '"t1"', '"}\\"params\\":{"', 'null'];
const TIMES = ['"2024-01-02"', '"2024-01-09T10:00:00Z"', '"2024-01-03T00:00:00.000000001Z"', '"soon"', '"2030-01-01"'];

const store = new MemoryStore();
let api: ReturnType<typeof replica>;
beforeAll(async () => {
  api = replica(store);
  const columns = [
    'id = i',
    'price = i % 1000 / 4.0',
    'root = sqrt(i)',
    "tenant = 't' + i % 4",
    'big = i * 400000000000000',
  ];
  const more = [
    "ts = timestamp('2024-01-01T00:00:00Z') + i * cast('PT1M', 'duration')",
    "amount = cast(price, 'decimal(9,2)')",
  ];
  await api.put('t', await api.export(generated(ROWS, ...columns, ...more), 'arrow'));
});

async function post(path: string, body: string, headers = {}) {
  const { json } = await api.call('POST', path, body, { ...FRESH, ...headers });
  return json.code ? [json.code, json.detail] : [json.columns, json.rows, json.stats.blocksSkipped];
}

/** How often queries were bound, and programs made, during the work. */
async function planningIn(work: () => Promise<unknown>) {
  const spies = [vi.spyOn(Binding.prototype, 'refuseHiddenParams'), vi.spyOn(ProgramBuilder.prototype, 'finish')];
  await work();
  const counts = spies.map(({ mock }) => mock.calls.length);
  vi.restoreAllMocks();
  return counts;
}

const CONDITIONS: [string, string[]][] = [
  ...['id > p', 'p >= price', 'price == p', 'root < p', 'amount <= p', 'big > p', 'big != p', 'inRange(id, p, 9000)'],
  ...['id % 7 == p', 'price * p > 100', 'amount * p > 100', 'id > p + 1', 'id > -p', 'id in (p, 5)', 'p > 2 || id < 9'],
  ...['round(root, p) > 50', '(id > 100 ? p : 0) > 2', 'id > (long) p', 'id > p && id < p * 2', "'' + id + p < '5'"],
].map((where) => [where, NUMBERS]);
for (const where of ['tenant == p', 'tenant >= p', 'startsWith(tenant, p)', "tenant + p == 't1t1'", 'upper(p) == p']) {
  CONDITIONS.push([where, TEXTS]);
}
for (const where of ['ts >= p', 'date(ts) < p', 'ts > timestamp(p)']) CONDITIONS.push([where, TIMES]);

// The params of a nested plan are part of its text, so that one is planned anew for each value.
test.each(CONDITIONS)('a plan that is reused for other params gives what a new one does: %s', async (where, values) => {
  const steps = JSON.stringify([
    { op: 'filter', where },
    { op: 'update', columns: ['same = p'] },
    { by: ['same'], ...TOTALS },
  ]);
  for (const value of values) {
    const plan = `{"params": {"p": ${value}}, "from": "t", "steps": ${steps}}`;
    const answer = await post('/v1/query', plan);
    expect(answer, value).toEqual(await post('/v1/query', `{"from": ${plan}}`));
    if (value === values[0]) expect(answer[0]).toBeInstanceOf(Array);
  }
});

test('so does a SELECT, also where a param is grouped by or is the limit', async () => {
  const sql = 'SELECT id % $1 AS k, count(*) AS n FROM t WHERE id >= $2 GROUP BY id % $1 ORDER BY k LIMIT $3';
  for (const params of [
    [2, 10, 5],
    [4, 10, 5],
    [4, 19_999, 5],
    [5, 0, 2],
  ]) {
    const [modulus, least, limit] = params;
    const groups = Array.from({ length: modulus }, (_, k) => ({ k, n: 0 }));
    for (let id = least; id < ROWS; id++) groups[id % modulus].n++;
    const [, rows] = await post('/v1/sql', JSON.stringify({ sql, params }));
    expect(rows).toEqual(groups.filter(({ n }) => n > 0).slice(0, limit));
  }
});

test('new values of a plan, a SELECT or a view are neither bound nor lowered', async () => {
  const steps = [{ op: 'filter', where: 'price * rate > least && tenant == $tenant && ts >= since' }, TOTALS];
  const types = { rate: 'float64', least: 'int64', tenant: 'string', since: 'timestamp' };
  await addView(
    api,
    'v',
    't',
    steps,
    Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { type }])),
  );
  const sql = 'SELECT count(*) FROM t WHERE price * $rate > $least AND tenant = $tenant AND ts >= $since';
  const ask = async (n: number) => {
    const params = { rate: n + 0.5, least: n, tenant: `t${n}`, since: `2024-01-0${n}T00:00:00Z` };
    const [, rows] = await post('/v1/query', JSON.stringify({ from: 't', steps, params }));
    expect((await post('/v1/sql', JSON.stringify({ sql, params })))[1]).toEqual([{ count: rows[0].n }]);
    expect((await readView(api, 'v', `${new URLSearchParams(params as never)}`)).rows).toEqual(rows);
  };
  expect(await planningIn(() => ask(1))).not.toContain(0);
  expect(await planningIn(() => ask(2).then(() => ask(3)))).toEqual([0, 0]);
});

test('each mention of a view keeps its own params', async () => {
  await addView(api, 'one', 't', [{ op: 'filter', where: 'id == $n' }], { n: { type: 'int64' } });
  for (const ids of [
    [1, 1],
    [1, 2],
    [4, 3],
  ]) {
    const from = ids.map((n) => ({ table: 'one', params: { n } }));
    const [, rows] = await post('/v1/query', JSON.stringify({ from, steps: [{ op: 'select', columns: ['id'] }] }));
    expect(rows).toEqual(ids.map((id) => ({ id })));
  }
});

test('a list or a null that reaches an inner view from a URL is planned for its own value', async () => {
  const params = { ids: { type: 'list<int64>' }, least: { type: 'int64', default: null } };
  const steps = [{ op: 'filter', where: 'id in ids && (isNull(least) || id >= least)' }, TOTALS];
  await addView(api, 'listed', 't', steps, params);
  await addView(
    api,
    'passing',
    { table: 'listed', params: { ids: { param: 'ids' }, least: { param: 'least' } } },
    [],
    params,
  );
  const totals = [];
  for (const search of ['ids=1,2', 'ids=1,3', 'ids=1,3&least=2', 'ids=1,3&least=1', 'ids=1,2']) {
    totals.push((await api.get(`/v1/views/passing/rows?${search}`)).json.rows[0].total);
  }
  expect(totals).toEqual([3, 4, 3, 4, 3]);
  await addView(api, 'single', { table: 'listed', params: { ids: { param: 'n' } } }, [], { n: { type: 'int64' } });
  for (const n of [5, 6]) expect((await readView(api, 'single', `n=${n}`)).rows[0].total).toBe(n);
});

test('a fault in the params of a known plan is told as in a new one', async () => {
  const plan = (params: string) => `{"from": "t", "steps": [{"op": "head", "n": 1}], "params": ${params}}`;
  await post('/v1/query', plan('{"0": 1}'));
  for (const params of ['[1]', '{"0": 1,}', '{"0": 1, "0": 2}', '{"0": 1]', '{"0": 1}, "params": {"0": 2}']) {
    expect((await post('/v1/query', plan(params)))[0], params).toBe('invalid_request');
  }
});

test('tenants who send the same text get their own rows, from plans that are reused', async () => {
  const guarded = replica(store);
  await addView(guarded, 'own', 't', [{ op: 'filter', where: 'tenant == $tenant' }, TOTALS], {
    tenant: { type: 'string' },
  });
  const steps = [
    { op: 'filter', where: 'id < below' },
    { op: 'update', columns: ['pinned = $tenant'] },
    { by: ['tenant', 'pinned'], ...TOTALS },
  ];
  for (const [round, owner] of [0, 1, 0, 2, 1, 1].entries()) {
    const tenant = `t${owner}`;
    const token = await tokenFor(guarded, {
      scopes: ['read:*'],
      params: { tenant },
      filters: { t: 'tenant == $tenant' },
    });
    const below = 4 * (1 + (round % 3));
    const { json } = await guarded.query({ from: 't', steps, params: { below, tenant: 't3' } }, '', token);
    const n = below / 4;
    expect(json.rows).toEqual([{ tenant, pinned: tenant, n, total: n * (owner + 2 * (n - 1)) }]);
    expect((await readView(guarded, 'own', 'tenant=t3', token)).rows[0].total).toBe(5000 * (owner + 9998));
  }
});

test('an ETag does not show what a view passes to another', async () => {
  await addView(api, 'inner', 't', [{ op: 'filter', where: 'id == $n' }], { n: { type: 'int64' } });
  await addView(api, 'outer', { table: 'inner', params: { n: 987_654_321 } });
  expect((await api.get('/v1/views/outer/rows')).headers.get('etag')).toMatch(/^W\/"[\da-f]{32}-json"$/);
});

test.each([
  [{ op: 'window', columns: ['x = rollingSum(id, p)', 'y = lag(id, p)'], orderBy: ['id'] }],
  [
    {
      op: 'agg',
      by: ['k = id % p'],
      columns: ['x = percentile(root, 1 / p)', 'y = argMax(id, id % p)', 'z = sum(id * p)'],
    },
  ],
  [
    { op: 'sort', by: ['id % p', '-id'] },
    { op: 'head', n: 5 },
  ],
  [
    {
      op: 'join',
      with: { from: 't', steps: [{ op: 'filter', where: 'id < p' }] },
      on: ['id % p = id'],
      suffix: '_right',
    },
  ],
  [{ op: 'update', columns: ['x = substring(tenant + id, p)', 'y = lowerBin(id, p)', 'z = id > p ? p : -p'] }],
])('a param of any step is filled in: %j', async (...steps) => {
  const text = JSON.stringify([{ op: 'filter', where: 'id < 40' }, ...steps]);
  for (const value of [2, 3, 5, 2]) {
    const plan = `{"params": {"p": ${value}}, "from": "t", "steps": ${text}}`;
    const answer = await post('/v1/query', plan);
    expect(answer[0], `${answer}`).toBeInstanceOf(Array);
    expect(answer).toEqual(await post('/v1/query', `{"from": ${plan}}`));
  }
});
