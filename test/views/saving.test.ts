import { beforeEach, describe, expect, test } from 'vitest';
import { MemoryStore } from '../../engine/index.ts';
import { intercepted, replica } from '../service/support/replica.ts';
import { addView, readView, saveView, tokenFor } from './support.ts';

let store: MemoryStore;
let api: ReturnType<typeof replica>;
beforeEach(async () => {
  store = new MemoryStore();
  api = replica(store);
  await api.put('t', 'tenant,n\na,1\nb,2\na,3');
});

const where = (formula: string) => ({ op: 'filter', where: formula });
const refusal = async (definition: object, name = 'v') => (await saveView(api, name, definition)).json;

describe('saving', () => {
  test.each([
    [{}, 'invalid_request', undefined],
    [{ plan: { from: 't' }, sql: 'SELECT 1' }, 'invalid_request', undefined],
    [{ plan: { from: 't' }, extra: 1 }, 'invalid_request', '/extra'],
    [{ plan: { from: 'none' } }, 'not_found', '/plan/from'],
    [{ plan: { from: 't', steps: [where('m > 1')] } }, 'unknown_name', '/plan/steps/0/where'],
    [{ plan: { from: 't', steps: [where('n >')] } }, 'syntax_error', '/plan/steps/0/where'],
    [{ plan: { from: 't' }, params: { limit: { type: 'int64' } } }, 'invalid_request', '/params/limit'],
    [{ plan: { from: 't' }, params: { ['__proto__']: 1 } }, 'invalid_request', '/params/__proto__'],
    [{ plan: { from: 't' }, params: { p: { type: 'list<list<bool>>' } } }, 'invalid_request', '/params/p/type'],
    [{ plan: { from: 't' }, params: { p: { type: 'int8', default: 300 } } }, 'invalid_value', '/params/p/default'],
    [{ plan: { from: 't', params: { p: 1 } }, params: { p: { type: 'int8' } } }, 'invalid_request', '/plan/params/p'],
    [
      { plan: { from: 't', steps: [where('n > p')] }, params: { p: { type: 'date' } } },
      'invalid_formula',
      '/plan/steps/0/where',
    ],
  ])('refuses %j', async (definition, code, pointer) => {
    const problem = await refusal(definition);
    expect([problem.code, problem.pointer]).toEqual([code, pointer]);
    expect((await api.get('/v1/views')).json.views).toEqual([]);
  });

  test('accepts required params whose value decides whether the plan binds', async () => {
    const columns = ["a = hour(cast('2024-01-01T00:00:00Z', 'timestamp'), zone)"];
    await addView(api, 'zoned', { empty: 1 }, [{ op: 'select', columns }], { zone: { type: 'string' } });
    expect((await readView(api, 'zoned', 'zone=Asia/Tokyo')).rows).toEqual([{ a: 9 }]);
    await addView(api, 'late', { empty: 1 }, [where('now() > p')], { p: { type: 'string' } });
    expect((await readView(api, 'late', 'p=2000-01-01')).rowCount).toBe(1);
  });

  test('keeps exact digits and the order of keys', async () => {
    const text = '{"plan":{"from":{"values":{"b":[9007199254740993],"2":[1]}}}}';
    expect((await api.call('PUT', '/v1/views/v', text)).text).toContain(text.slice(1));
    expect((await replica(store).get('/v1/views/v/rows?format=csv')).text).toMatch(/^b,2\s+9007199254740993,1/);
  });

  test('refuses a cycle, and keeps the view as it was', async () => {
    await addView(api, 'a', 't');
    await addView(api, 'b', ['t', 'a']);
    expect((await refusal({ plan: { from: 'b' } }, 'a')).detail).toMatch(/cycle: "a" reads "b" reads "a"/);
    expect((await refusal({ plan: { from: 'a' } }, 'a')).detail).toMatch(/cycle/);
    expect((await refusal({ plan: { from: 'c' } }, 'c')).detail).toMatch(/cycle/);
    expect((await readView(api, 'b')).rowCount).toBe(6);
  });

  test('refuses to read a cycle that two replicas made at once', async () => {
    await Promise.all([addView(api, 'a', 't'), addView(api, 'b', 't')]);
    const slow = intercepted(store, async (method, key, proceed) => {
      if (method === 'create' && key.startsWith('tables/a/')) await addView(api, 'b', 'a');
      return proceed();
    });
    await addView(replica(slow), 'a', 'b');
    expect((await api.get('/v1/views/a/rows')).json).toMatchObject({
      status: 400,
      detail: expect.stringContaining('cycle'),
    });
    await addView(api, 'a', 't');
    expect((await readView(api, 'b')).rowCount).toBe(3);
  });

  test('refuses views that double at each level, before they take long', async () => {
    await addView(api, 'v0', 't');
    for (let level = 1; level < 10; level++) {
      const { json } = await saveView(api, `v${level}`, { plan: { from: [`v${level - 1}`, `v${level - 1}`] } });
      expect(json.code).toBe(level < 9 ? undefined : 'limit_exceeded');
    }
  });

  test('gives a name to a table or a view, and never to both', async () => {
    const other = replica(store);
    for (let round = 0; round < 10; round++) {
      const name = `x${round}`;
      const replies = await Promise.all([api.put(name, 'n\n1'), saveView(other, name, { plan: { from: 't' } })]);
      expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
    }
    await addView(api, 'v', 't');
    const statuses = [
      await api.append('v', 'tenant,n\na,1'),
      await api.call('DELETE', '/v1/tables/v'),
      await api.call('DELETE', '/v1/views/t'),
      await api.get('/v1/tables/v'),
      await api.get('/v1/views/t'),
      await api.get('/v1/views/t/rows'),
    ].map(({ status }) => status);
    expect(statuses).toEqual([409, 409, 409, 404, 404, 404]);
    await api.call('DELETE', '/v1/views/v');
    expect((await api.put('v', 'n\n1')).json.version).toBe(3);
  });

  test('honours If-Match, and reads an earlier version', async () => {
    await addView(api, 'v', 't', [where('n == 1')]);
    expect((await saveView(api, 'v', { plan: { from: 't' } }, { 'if-match': '"7"' })).status).toBe(412);
    expect((await saveView(api, 'v', { plan: { from: 't' } }, { 'if-match': '"1"' })).json.version).toBe(2);
    expect([await api.column({ table: 'v', version: 1 }, 'n'), await api.column('v', 'n')]).toEqual([[1], [1, 2, 3]]);
  });

  test('names a view whose table no longer suits it, at the place that reads it', async () => {
    await addView(api, 'v', 't', [where('n > 1')]);
    await api.put('t', 'other\n1');
    const { detail, pointer } = (await api.query({ from: ['t', 'v'] })).json;
    expect([detail, pointer]).toEqual([expect.stringMatching(/^In the view "v": .*"n"/), '/from/1']);
    expect((await api.get('/v1/views')).json.views[0].columns).toHaveLength(2);
  });
});

describe('a param', () => {
  const echo = async (type: string, search: string, more = {}) => {
    await addView(api, 'echo', { empty: 1 }, [{ op: 'select', columns: ['x = p'] }], { p: { type, ...more } });
    const { json } = await api.get(`/v1/views/echo/rows?numbers=string&${search}`);
    return json.rows ? json.rows[0].x : json.code;
  };

  test.each([
    ['int64', 'p=9007199254740993', '9007199254740993'],
    ['decimal(20,2)', 'p=123456789012345678.90', '123456789012345678.90'],
    ['float64', 'p=1e-3', 0.001],
    ['bool', 'p=false', false],
    ['string', "p=a,b+'c'%26", "a,b 'c'&"],
    ['string', 'p=', ''],
    ['timestamp(ms,UTC)', 'p=1704067200123', '2024-01-01T00:00:00.123Z'],
    ['timestamp(ms)', 'p=-1000', '1969-12-31T23:59:59.000'],
    ['timestamp(s,UTC)', 'p=2024-01-01T02:00:00+02:00', '2024-01-01T00:00:00Z'],
    ['date', 'p=1704070800000', '2024-01-01'],
    ['duration(s)', 'p=PT5M', 'PT5M'],
    ['list<string>', 'p=a,b%2Cc', ['a', 'b,c']],
    ['list<string>', 'p=a,b&p=c', ['a,b', 'c']],
    ['list<string>', 'p=["a,b",null]', ['a,b', null]],
    ['list<string>', 'p=', []],
    ['list<int32>', 'p=1%2C2&_=7', [1, 2]],
    ['list<date>', 'p=0,2024-02-29', ['1970-01-01', '2024-02-29']],
    ['int32', 'p=1.5', 'invalid_value'],
    ['int32', 'p=', 'invalid_value'],
    ['int32', 'p=1&p=2', 'invalid_value'],
    ['list<int32>', 'p=[1,', 'invalid_value'],
    ['timestamp', 'p=999999999999999999999', 'invalid_value'],
    ['int32', 'p=1&q=1', 'unknown_name'],
    ['int32', '', 'invalid_request'],
  ])('of %s reads %s', async (type, search, expected) => expect(await echo(type, search)).toEqual(expected));

  test('may default to null, and have a name near that of an option', async () => {
    expect(await echo('list<int32>', '', { default: null })).toBe(null);
    await addView(api, 'v', 't', [where('n == number')], { number: { type: 'int64' } });
    expect((await readView(api, 'v', 'number=2')).rowCount).toBe(1);
  });

  test('is passed on to an inner view only where the outer one says so', async () => {
    await addView(api, 'inner', 't', [where('n >= least')], { least: { type: 'int64', default: 0 } });
    const params = { least: { type: 'int32' } };
    await addView(api, 'outer', ['inner', { table: 'inner', params: { least: { param: 'least' } } }], [], params);
    expect(await api.column({ table: 'outer', params: { least: 3 } }, 'n')).toEqual([1, 2, 3, 3]);
  });

  test('holds for every page', async () => {
    await addView(api, 'v', 't', [where('n >= least')], { least: { type: 'int64' } });
    const { next } = await readView(api, 'v', 'least=2&limit=1');
    await api.put('t', 'tenant,n\nc,9');
    await addView(api, 'v', 't');
    expect((await readView(replica(store), 'v', `least=2&cursor=${next}`)).rows).toEqual([{ tenant: 'a', n: 3 }]);
    expect((await api.get(`/v1/views/v/rows?least=1&cursor=${next}`)).status).toBe(400);
  });
});

describe("a view's scope", () => {
  test("is closed to the caller's params, functions and tables", async () => {
    const plan = { from: 't', steps: [where('own(n) >= least')], functions: { own: { args: ['x'], body: 'x' } } };
    await saveView(api, 'v', { plan, params: { least: { type: 'int64', default: 3 } } });
    const body = new FormData();
    const functions = { own: { args: ['x'], body: '100' } };
    body.set('plan', JSON.stringify({ from: ['v', 't'], params: { least: 0 }, functions }));
    body.set('t', new Blob(['tenant,n\nz,7'], { type: 'text/csv' }));
    expect((await api.call('POST', '/v1/query', body)).json.rows.map(({ n }: { n: number }) => n)).toEqual([3, 7]);
  });

  test('lets a token read it and no more, with pinned params at every level', async () => {
    await addView(api, 'inner', 't', [where('tenant == who')], { who: { type: 'string' } });
    await addView(api, 'outer', { table: 'inner', params: { who: 'b' } });
    const token = await tokenFor(api, { scopes: ['read:outer', 'write:*'], params: { who: 'a' } });
    expect([(await readView(api, 'outer', '', token)).rowCount, (await readView(api, 'outer')).rowCount]).toEqual([
      2, 1,
    ]);
    const { views } = (await api.get('/v1/views', token)).json;
    expect([views.length, (await api.get('/v1/views/outer', token)).json.plan]).toEqual([1, undefined]);
    const explain = async (headers = {}) =>
      (await api.call('POST', '/v1/explain', '{"from":"outer"}', headers)).json.plan;
    expect([await explain(), await explain(token)].map((plan) => plan.includes('scan t'))).toEqual([true, false]);
    const replies = [
      await api.get('/v1/views/inner', token),
      await api.get('/v1/views/inner/rows', token),
      await api.query({ from: ['outer', 't'] }, '', token),
      await saveView(api, 'outer', { plan: { from: 't' } }, token),
      await api.call('DELETE', '/v1/views/outer', undefined, token),
    ];
    expect(replies.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403]);
  });
});

test('a token whose filtered table has become a view reads nothing through it', async () => {
  await api.put('u', 'n\n1\n2');
  const token = await tokenFor(api, { scopes: ['read:*'], filters: { u: 'n == 1' } });
  expect((await api.query({ from: 'u' }, '', token)).json.rowCount).toBe(1);
  const other = replica(store);
  await other.call('DELETE', '/v1/tables/u');
  await addView(other, 'u', 't');
  expect((await api.query({ from: 'u' }, '', token)).status).toBe(403);
});
