import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { MemoryStore } from '../../engine/index.ts';
import { intercepted, replica } from '../service/support/replica.ts';
import { addView, subscribe, tokenFor } from './support.ts';

let store: MemoryStore;
let api: ReturnType<typeof replica>;
beforeEach(async () => {
  store = new MemoryStore();
  api = replica(store);
  await api.put('a', 'n\n1');
  await api.put('b', 'n\n10');
  await addView(api, 'both', ['a', 'b']);
});

const valuesOf = ({ rows }: { rows: { n: number }[] }) => rows.map(({ n }) => n);

test("shows another replica's append at its table's place in a merge, and a change of the view", async () => {
  const { next, close } = await subscribe(api, 'both');
  expect(valuesOf(await next())).toEqual([1, 10]);
  await replica(store).append('a', 'n\n2');
  expect(valuesOf(await next())).toEqual([1, 2, 10]);
  await addView(replica(store), 'both', ['b', 'a']);
  expect(valuesOf(await next())).toEqual([10, 1, 2]);
  await close();
});

test('ticks with a timeTable', async () => {
  await addView(api, 'clock', { timeTable: { period: 'PT0.1S', start: new Date().toISOString() } });
  const { next, close } = await subscribe(api, 'clock');
  const counts = [(await next()).rowCount, (await next()).rowCount, (await next()).rowCount];
  expect(counts[0] < counts[1] && counts[1] < counts[2]).toBe(true);
  await close();
});

test('gives a slow subscriber the newest result, and holds no memory for it', async () => {
  const { next, close } = await subscribe(api, 'both');
  await next();
  for (const n of [2, 3, 4]) await Promise.all([api.append('a', `n\n${n}`), sleep(120)]);
  api.catalog.cache.clear();
  expect(api.arena.usedBytes).toBe(0);
  expect(valuesOf(await next())).toEqual([1, 2, 3, 4, 10]);
  await close();
});

test("sends nothing for another tenant's rows", async () => {
  const token = await tokenFor(api, { scopes: ['read:both'], params: { most: 5 }, filters: { a: 'n <= $most' } });
  const { next, close } = await subscribe(api, 'both', '', token);
  await next();
  const waiting = next();
  await api.append('a', 'n\n99');
  await sleep(200);
  await api.append('a', 'n\n2');
  expect(valuesOf(await waiting)).toEqual([1, 2, 10]);
  await close();
});

test('asks the store no more for many subscribers than for one, and not at all once they leave', async () => {
  let reads = 0;
  const counted = replica(
    intercepted(store, (_method, _key, proceed) => {
      reads++;
      return proceed();
    }),
  );
  const streams = await Promise.all(Array.from({ length: 50 }, () => subscribe(counted, 'both')));
  const waiting = streams.map(({ next }) => next().then(next));
  const since = Date.now();
  reads = 0;
  await sleep(600);
  expect(reads).toBeLessThanOrEqual(6 * Math.ceil((Date.now() - since) / 500));
  await Promise.all(streams.map(({ close }) => close()));
  await Promise.all(waiting);
  reads = 0;
  await sleep(600);
  expect(reads).toBe(0);
});

test('sends a comment after 15 s without a change', async () => {
  const response = await api.fetch('/v1/views/both/rows', { headers: { accept: 'text/event-stream' } });
  const reader = (response.body as ReadableStream).pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader.read()).value).toMatch(/^event: result/);
  const reading = reader.read();
  await sleep(0);
  vi.setSystemTime(Date.now() + 15_000);
  onTestFinished(() => void vi.useRealTimers());
  expect((await reading).value).toBe(':\n\n');
  await reader.cancel();
});

test('refuses a bad request before the stream begins', async () => {
  const statusOf = async (path: string) => (await api.get(`/v1/views/${path}`, { accept: 'text/event-stream' })).status;
  expect([
    await statusOf('none/rows'),
    await statusOf('both/rows?p=1'),
    await statusOf('both/rows?format=csv'),
  ]).toEqual([404, 400, 400]);
});

test('refuses subscribers past the limit, and frees a place however a stream ends', async () => {
  const server = replica(new MemoryStore(), { limits: { subscribers: 2 } });
  await server.put('t', 'n\n1');
  await addView(server, 'v', 't');
  await addView(server, 'doomed', 't');
  const accept = { accept: 'text/event-stream' };
  await server.call('HEAD', '/v1/views/v/rows', undefined, accept);
  expect((await server.get('/v1/views/missing/rows', accept)).status).toBe(404);
  const [closing, failing] = [await subscribe(server, 'v'), await subscribe(server, 'doomed')];
  const { status, headers, json } = await server.get('/v1/views/v/rows', accept);
  expect([status, headers.get('retry-after'), json.detail]).toEqual([
    503,
    '1',
    expect.stringContaining('--subscribers'),
  ]);

  await closing.close();
  await server.call('DELETE', '/v1/views/doomed');
  while (await failing.next());
  const leaving = new AbortController();
  await server.fetch('/v1/views/v/rows', { headers: accept, signal: leaving.signal });
  expect((await server.get('/metrics')).text).toContain('bodkin_live_subscribers 1\n');
  leaving.abort();
  expect(server.catalog.admission.subscribers).toBe(0);
});
