import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { beforeEach, expect, test } from 'vitest';
import { MemoryStore } from '../../engine/index.ts';
import { generated } from '../service/support/client.ts';
import { intercepted, replica } from '../service/support/replica.ts';
import { addView } from './support.ts';

const PLAN = { from: 'v', steps: [{ op: 'filter', where: 'n > least' }], params: { least: 0 } };

let store: MemoryStore;
let api: ReturnType<typeof replica>;
beforeEach(async () => {
  store = new MemoryStore();
  api = replica(store, { memoryBytes: 16 * 2 ** 20 });
  await api.put('t', 'n\n1\n2\n3');
  await addView(api, 'v', 't');
});

const tagOf = async (plan: object, options = '') => (await api.query(plan, options)).headers.get('etag');

test('an ETag changes with the plan, params, format, page, table and view', async () => {
  const tags = [await tagOf(PLAN), await tagOf({ from: 'v' }), await tagOf({ ...PLAN, params: { least: 1 } })];
  for (const options of ['?format=csv', '?numbers=string', '?limit=1']) tags.push(await tagOf(PLAN, options));
  expect(await tagOf(PLAN)).toBe(tags[0]);
  await api.append('t', 'n\n4');
  tags.push(await tagOf(PLAN));
  await addView(api, 'v', ['t', 't']);
  tags.push(await tagOf(PLAN));
  expect(new Set(tags.filter(Boolean)).size).toBe(8);
});

test('a cold replica answers 304 without reading a segment', async () => {
  const keys: string[] = [];
  const cold = replica(
    intercepted(store, (_, key, proceed) => {
      keys.push(key);
      return proceed();
    }),
  );
  const tag = await tagOf(PLAN);
  const reply = await cold.query(PLAN, '', { 'if-none-match': `"other", ${tag}`, 'cache-control': 'no-cache' });
  expect([reply.status, reply.text, reply.headers.get('etag')]).toEqual([304, '', tag]);
  expect(keys.filter((key) => key.includes('/segments/'))).toEqual([]);
});

test('a result that reads the clock or a given table has no ETag, and is not cached', async () => {
  await addView(api, 'clock', generated(1, 'at = now()'));
  const first = await api.get('/v1/views/clock/rows');
  await expect.poll(async () => (await api.get('/v1/views/clock/rows')).json.rows).not.toEqual(first.json.rows);
  expect(first.headers.get('etag')).toBe(null);
  for (const n of [1, 2]) {
    const body = new FormData();
    body.set('plan', '{"from":"t"}');
    body.set('t', new Blob([`n\n${n}`], { type: 'text/csv' }));
    const { json, headers } = await api.call('POST', '/v1/query', body);
    expect([json.rows, headers.get('etag')]).toEqual([[{ n }], null]);
  }
});

test('a result is cached for every format, until no-cache or a write through any replica', async () => {
  const statsOf = async (headers?: Record<string, string>) => {
    const { stats, rowCount } = (await api.query(PLAN, '', headers)).json;
    return [rowCount, stats.rowsScanned, stats.cached];
  };
  await api.query(PLAN, '?format=arrow');
  expect(await statsOf()).toEqual([3, 0, true]);
  expect(await statsOf({ 'cache-control': 'no-cache' })).toEqual([3, 3, undefined]);
  await replica(store).append('t', 'n\n4');
  expect(await statsOf()).toEqual([4, 4, undefined]);
});

test('a cached page still has its cursor', async () => {
  await api.query(PLAN, '?limit=2');
  const { next, stats } = (await api.query(PLAN, '?limit=2')).json;
  expect([stats.cached, (await api.query(PLAN, `?cursor=${next}`)).json.rows]).toEqual([true, [{ n: 3 }]]);
});

test('the result cache stays within its share, skips large results, and gives all its memory back', async () => {
  const { cache } = api.catalog;
  for (let n = 0; n < 100; n++) await api.export(generated(2000, `x = sqrt(i + ${n})`), 'arrow');
  expect(cache.results.usedBytes).toBeGreaterThan(0);
  expect(api.arena.usedBytes).toBeLessThan(api.arena.capacityBytes / 16);
  cache.clear();
  await api.export(generated(200_000, 'x = sqrt(i)'), 'arrow');
  expect(api.arena.usedBytes).toBe(0);
});

test('a cached plan follows each of its tables through appends, pinned versions and a change of columns', async () => {
  const plan = { from: [{ table: 't', version: 1 }, 't', 'v'], steps: [{ op: 'agg', columns: { s: 'sum(n)' } }] };
  const sums = [];
  for (const n of [10, 100, 1000]) {
    sums.push((await api.query(plan)).json.rows[0].s, (await api.rows('v')).length);
    await api.append('t', `n\n${n}`);
  }
  expect(sums).toEqual([18, 3, 38, 4, 238, 5]);
  await api.put('t', 'm,n\na,0.5');
  expect(await api.rows('v')).toEqual([{ m: 'a', n: 0.5 }]);
});

test.each(['this replica', 'another'])('nothing of a table stays in memory once %s has dropped it', async (who) => {
  const { catalog } = api;
  await api.query(PLAN);
  await api.query({ from: 't' });
  const open = async (session) => new WeakRef((await catalog.open('t', undefined, session)).table.fields);
  const fields = await catalog.within(undefined, open);
  await (who === 'another' ? replica(store) : api).call('DELETE', '/v1/tables/t');
  await catalog.sweep();
  expect([catalog.cache.usedBytes, api.arena.usedBytes]).toEqual([0, 0]);
  setFlagsFromString('--expose-gc');
  const collected = () => {
    runInNewContext('gc()');
    return !fields.deref();
  };
  await expect.poll(collected).toBe(true);
});
