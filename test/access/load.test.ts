import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Worker } from 'node:worker_threads';
import { gunzipSync } from 'node:zlib';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { type LoadLimits, MemoryStore } from '../../engine/index.ts';
import { createApp } from '../../infra/node/index.ts';
import { Client, FRESH, generated, SECRET } from '../service/support/client.ts';
import { replica } from '../service/support/replica.ts';
import { startNode } from '../service/support/servers.ts';
import { subscribe } from '../views/support.ts';
import { holding, sign, tenant } from './tokens.ts';

/** About a tenth of a second for each million rows. */
const heavy = (rows: number) => ({
  from: { empty: rows },
  steps: [{ op: 'agg', columns: { n: 'count()', total: 'sum(sin(i) + cos(i) + exp(sin(i * 3)))' } }],
});
const ENDLESS = heavy(100_000_000);
const until = (condition: () => boolean) => vi.waitUntil(condition, { timeout: 20_000, interval: 10 });

function serving(limits: Partial<LoadLimits>, threads = 1) {
  const faults: unknown[] = [];
  const onError = (error: unknown) => faults.push(error);
  const app = createApp({ store: 'memory:', threads, memoryBytes: 2 ** 27, secret: SECRET, limits, onError });
  onTestFinished(app.close);
  const api = new Client(app);
  const start = (plan: object, signal: AbortSignal) =>
    api.fetch('/v1/query', { method: 'POST', body: JSON.stringify(plan), signal });
  return { api, start, faults, admission: app.catalog.admission, arena: app.catalog.runtime.arena };
}

afterEach(() => vi.restoreAllMocks());

test.each([0, 1])(
  'with %i threads, heavy queries queue and are then refused, light ones pass, and leaving frees all',
  async (threads) => {
    const { api, start, admission, arena, faults } = serving({ concurrency: 1, queue: 2 }, threads);
    const leaving = new AbortController();
    const started = [1, 2, 3].map(() => start(ENDLESS, leaving.signal));
    await until(() => admission.counts.waiting === 2);
    const refused = await api.query(ENDLESS);
    expect([refused.status, refused.json.code, refused.headers.get('retry-after')]).toEqual([503, 'overloaded', '1']);
    const light = { from: { empty: 500_000 }, steps: [{ op: 'agg', columns: { n: 'sum(i % 2)' } }] };
    expect((await api.query(light, '', FRESH)).json.rows).toEqual([{ n: 250_000 }]);
    leaving.abort();
    expect((await Promise.all(started)).map(({ status }) => status)).toEqual([499, 499, 499]);
    expect([admission.counts, arena.usedBytes, faults]).toEqual([{ open: 0, running: 0, waiting: 0 }, 0, []]);
  },
);

test('queued queries all get their turn', async () => {
  const { api } = serving({ concurrency: 1, queue: 3 });
  const replies = await Promise.all([1, 2, 3, 4].map((n) => api.query(heavy(1_000_000 + n))));
  expect(replies.map(({ json }) => json.rows[0].n)).toEqual([1_000_001, 1_000_002, 1_000_003, 1_000_004]);
});

test('a reader that stalls gives up its place, and still gets every row', async () => {
  const { api, admission } = serving({ concurrency: 1, queue: 0 });
  const body = JSON.stringify(generated(3_000_000, 'x = sin(i) + cos(i) + exp(sin(i * 3))'));
  const stalled = await api.fetch('/v1/query?format=arrow', { method: 'POST', body });
  await until(() => admission.counts.running === 0);
  expect((await api.query(heavy(1_000_000))).status).toBe(200);
  expect((await stalled.arrayBuffer()).byteLength).toBeGreaterThan(24_000_000);
});

test.each([
  ['encoding', 500_000],
  ['computing', 5_000_000],
])('a result that is under way waits for memory that another query holds, while %s', async (_, rows) => {
  const { api, admission, arena, faults } = serving({});
  const body = JSON.stringify(generated(rows, 'x = i * 3'));
  const response = await api.fetch('/v1/query?format=csv', { method: 'POST', body });
  const [rival, owner] = [admission.admit(), arena.createOwner()];
  const crumbs = arena.allocate(2 ** 16, owner);
  expect(() => {
    for (;;) arena.allocate(2 ** 18, owner);
  }).toThrow('more memory');
  arena.disown(crumbs);
  const reading = response.text();
  await sleep(300);
  arena.releaseOwned(owner);
  rival.close();
  const expected = `x\n${Array.from({ length: rows }, (_, n) => n * 3).join('\n')}\n`;
  expect([(await reading) === expected, faults]).toEqual([true, []]);
});

test.each([
  [{ millis: 100 }, ENDLESS, '--query-time'],
  [{ memoryBytes: 2 ** 22 }, { from: { empty: 2e6 }, steps: [{ op: 'sort', by: ['sin(i)'] }] }, '--query-memory'],
  [{ scannedRows: 1000 }, heavy(1001), '--max-scan-rows'],
  [{ resultRows: 1000 }, generated(1001, 'n = i'), '--max-result-rows'],
])('the budget %j stops a query, and frees its memory', async (limits, plan, flag) => {
  const { api, arena } = serving(limits);
  expect((await api.query(plan)).json).toMatchObject({ code: 'limit_exceeded', detail: expect.stringContaining(flag) });
  expect(arena.usedBytes).toBe(0);
  // The clock stops, so that a busy machine cannot put the next query over its time.
  vi.spyOn(Date, 'now').mockReturnValue(Date.now());
  expect((await api.query(generated(1000, 'n = i'))).json.rowCount).toBe(1000);
});

test('the time budget holds where the clock stands still', async () => {
  vi.spyOn(Date, 'now').mockReturnValue(Date.now());
  const server = replica(new MemoryStore(), { limits: { millis: 100 } });
  expect((await server.query(ENDLESS)).json.detail).toContain('--query-time');
});

test("cached columns do not count in a query's memory", async () => {
  const store = new MemoryStore();
  const writer = replica(store);
  await writer.put('t', await writer.export(generated(1_000_000, 'x = sqrt(i)'), 'arrow'));
  const reader = replica(store, { limits: { memoryBytes: 6 * 2 ** 20 } });
  expect(await reader.rows('t', { op: 'agg', columns: { x: 'max(x)' } })).toEqual([{ x: Math.sqrt(999_999) }]);
});

test('a thread that dies fails only its own query', async () => {
  const started = once(process, 'worker') as Promise<[Worker]>;
  const { api, admission, arena, faults } = serving({});
  const [thread] = await started;
  await api.query(heavy(500_000), '', FRESH);
  const doomed = api.query(ENDLESS);
  await until(() => admission.counts.running === 1);
  // Two slices of the doomed query are apart only for microseconds.
  await thread.terminate();
  const next = api.query(heavy(500_000), '', FRESH);
  expect((await doomed).json.code).toBe('internal');
  expect((await next).json.rows).toMatchObject([{ n: 500_000 }]);
  expect([faults.length, arena.usedBytes]).toEqual([1, 0]);
});

test('a server compresses text, logs without secrets, and drains on SIGTERM', async () => {
  const server = await startNode(['--store', 'memory:', '--threads', '1', '--memory', '128MB']);
  onTestFinished(() => server.stop());
  let log = '';
  server.child.stdout.on('data', (chunk) => {
    log += chunk;
  });
  const api = new Client(server.url);
  await api.put('orders', await api.export(generated(50_000, "tenant = 'acme'", 'n = i'), 'arrow'));
  await api.call('PUT', '/v1/views/first', '{"plan": {"from": "orders", "steps": [{"op": "head", "n": 1}]}}');

  const token = sign(tenant('acme'));
  const download = async (options: string, accepted: string) => {
    const url = `${server.url}/v1/tables/orders/rows?token=${token}&${options}`;
    const [response] = (await once(get(url, { headers: { 'accept-encoding': accepted } }), 'response')) as [
      IncomingMessage,
    ];
    return { encoding: response.headers['content-encoding'], body: await buffer(response) };
  };
  for (const options of ['format=csv', 'format=ndjson&limit=500']) {
    const [plain, zipped] = [await download(options, 'gzip;q=0'), await download(options, 'br, gzip')];
    expect([plain.encoding, zipped.encoding]).toEqual([undefined, 'gzip']);
    expect(gunzipSync(zipped.body).equals(plain.body)).toBe(true);
  }
  for (const options of ['limit=1', 'format=parquet'])
    expect((await download(options, 'gzip')).encoding).toBeUndefined();

  const live = await subscribe(holding(api, token), 'first');
  await live.next();
  const underWay = api.query(heavy(8_000_000), '', { 'x-request-id': 'last' });
  await vi.waitUntil(async () => /^bodkin_heavy_queries_running 1/m.test((await api.get('/metrics')).text), 20_000);
  const closed = once(server.child, 'close');
  server.child.kill('SIGTERM');
  expect(await live.next()).toBeUndefined();
  expect((await underWay).json.rows).toMatchObject([{ n: 8_000_000 }]);
  expect(await closed).toEqual([0, null]);

  const lines = log
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(expect.objectContaining({ id: 'last', method: 'POST', path: '/v1/query', status: 200 }));
  for (const secret of [SECRET, token, 'acme']) expect(log).not.toContain(secret);
});
