import { setImmediate } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MemoryStore, type Store } from '../../engine/index.ts';
import { flaky, intercepted, keysOf, replica } from './support/replica.ts';

const HOUR = 3_600_000;
const isManifest = (key: string) => key.includes('/versions/');
const sweepAll = (store: Store, later = 0) =>
  replica(store, { retainMillis: 0 }).catalog.sweep(undefined, Date.now() + later);

/** A replica whose first write of a manifest waits for `resume`. */
function stalling(store: Store) {
  let resume = () => {};
  let onStall: (() => void) | undefined;
  const stalled = new Promise<void>((resolve) => {
    onStall = resolve;
  });
  const slow = intercepted(store, async (method, key, proceed) => {
    if (method === 'create' && isManifest(key) && onStall) {
      onStall();
      onStall = undefined;
      await new Promise<void>((resolve) => {
        resume = resolve;
      });
    }
    return proceed();
  });
  return { writer: replica(slow), stalled, resume: () => resume() };
}

describe('a commit', () => {
  test('that loses a race is made again on the newer version', async () => {
    const store = new MemoryStore();
    const { writer, stalled, resume } = stalling(store);
    await replica(store).put('t', 'n\n0');
    const late = writer.append('t', 'n\n2');
    await stalled;
    await replica(store).append('t', 'n\n1');
    resume();
    expect((await late).json).toMatchObject({ version: 3, rowCount: 3 });
    expect(await replica(store).column('t', 'n')).toEqual([0, 1, 2]);
  });

  test('whose tail a rival merged and a sweep deleted is made on the newer version', async () => {
    const store = new MemoryStore();
    const other = replica(store);
    await other.put('t', 'n\n0');
    let rival: Promise<unknown> | undefined;
    const writer = replica(
      intercepted(store, async (method, key, proceed) => {
        if (method === 'get' && key.includes('/segments/')) {
          rival ??= other.append('t', 'n\n1').then(() => sweepAll(store));
          await rival;
        }
        return proceed();
      }),
    );
    expect((await writer.append('t', 'n\n2')).json).toMatchObject({ version: 3, rowCount: 3 });
    expect(await replica(store).column('t', 'n')).toEqual([0, 1, 2]);
  });

  test('that stalled until a sweep freed its number is not acknowledged, and is never read', async () => {
    const store = new MemoryStore();
    const [{ writer, stalled, resume }, other, idle] = [stalling(store), replica(store), replica(store)];
    await other.put('t', 'n\n0');
    await idle.rows('t');
    const late = writer.append('t', 'n\n99', { 'idempotency-key': 'late' });
    await stalled;
    for (const n of [1, 2, 3]) await other.append('t', `n\n${n}`);
    await sweepAll(store);
    resume();
    expect((await late).status).toBe(503);
    expect(await idle.column('t', 'n')).toEqual([0, 1, 2, 3]);
    expect((await idle.get('/v1/tables/t/rows?version=2')).status).toBe(404);
    expect((await writer.append('t', 'n\n99', { 'idempotency-key': 'late' })).json.version).toBe(5);
  });

  test('left by a stalled writer that then died misleads no replica', async () => {
    const store = new MemoryStore();
    const [writer, idle] = [replica(store), replica(store)];
    await writer.put('t', 'n\n0');
    await idle.rows('t');
    await writer.append('t', 'n\n1');
    const [key] = await keysOf(store, 'tables/t/versions/');
    const stray = { ...JSON.parse(new TextDecoder().decode(await store.get(key))), commit: crypto.randomUUID() };
    await writer.append('t', 'n\n2');
    await writer.append('t', 'n\n3');
    await sweepAll(store);
    await store.create(key, new TextEncoder().encode(JSON.stringify(stray)));
    expect(await idle.column('t', 'n')).toEqual([0, 1, 2, 3]);
    expect((await idle.get('/v1/tables/t/rows?version=2')).status).toBe(404);
    await sweepAll(store);
    expect(await store.get(key)).toBeUndefined();
    expect(await replica(store).column('t', 'n')).toEqual([0, 1, 2, 3]);
  });

  test('whose answer was lost is found by reading back, and counts once', async () => {
    const store = new MemoryStore();
    const lost = new Set<string>();
    const deaf = intercepted(store, async (method, key, proceed) => {
      const result = await proceed();
      if (method === 'create' && !lost.has(key) && lost.add(key)) throw new Error('Timed out.');
      return result;
    });
    const writer = replica(deaf);
    await writer.put('t', 'n\n0');
    expect((await writer.append('t', 'n\n1')).json).toMatchObject({ version: 2, rowCount: 2 });
  });

  test('that is tried again after a sweep does not bring its version back', async () => {
    const store = new MemoryStore();
    const [other, idle] = [replica(store), replica(store)];
    await other.put('t', 'n\n0');
    let tries = 0;
    let seen: number[] = [];
    const deaf = intercepted(store, async (method, key, proceed) => {
      const result = await proceed();
      if (method !== 'create' || !isManifest(key)) return result;
      if (++tries > 1) {
        seen = await idle.column('t', 'n');
        return result;
      }
      await idle.rows('t');
      for (const n of [2, 3]) await other.append('t', `n\n${n}`);
      await sweepAll(store);
      throw new Error('Timed out.');
    });
    expect((await replica(deaf).append('t', 'n\n1')).status).toBe(503);
    expect(seen).toEqual([0, 1, 2, 3]);
  });

  test('whose outcome stays unknown keeps its segments, so that a retry finds it', async () => {
    const store = new MemoryStore();
    await replica(store).put('t', 'n\n0');
    const deaf = intercepted(store, async (method, key, proceed) => {
      const result = await proceed();
      if (method === 'create' && isManifest(key)) throw new Error('Timed out at /secret/path.');
      return result;
    });
    const failed = await replica(deaf).append('t', 'n\n1', { 'idempotency-key': 'k' });
    expect([failed.status, failed.headers.get('retry-after'), failed.text.includes('secret')]).toEqual([
      503,
      '1',
      false,
    ]);
    expect((await replica(store).append('t', 'n\n1', { 'idempotency-key': 'k' })).json.version).toBe(2);
    expect(await replica(store).column('t', 'n')).toEqual([0, 1]);
  });

  test('is refused by a store that ignores conditional writes, which can still be read', async () => {
    const store = new MemoryStore();
    await replica(store).put('t', 'n\n0');
    const careless = replica(
      intercepted(store, async (method, key, proceed) => {
        if (method === 'create') await store.delete(key);
        return proceed();
      }),
    );
    expect((await careless.append('t', 'n\n1')).json.detail).toContain('ignores conditional writes');
    expect(await careless.column('t', 'n')).toEqual([0]);
  });

  test.each([1, 2])('counts once among three writers, failures and sweeps (seed %i)', async (seed) => {
    const store = new MemoryStore();
    await replica(store).put('t', 'n\n0');
    const writers = [0, 1, 2].map((n) => replica(flaky(store, 0.1, seed * 10 + n)));
    const sweeper = replica(store, { retainMillis: 0 }).catalog;
    const lanes = writers.map(async (_, lane) => {
      for (let n = lane + 1; n <= 45; n += 3) {
        let attempt = lane;
        while ((await writers[attempt++ % 3].append('t', `n\n${n}`, { 'idempotency-key': `${n}` })).status !== 200) {
          expect(attempt).toBeLessThan(30);
        }
        if (n % 4 === 0) await sweeper.sweep();
      }
    });
    await Promise.all(lanes);
    const numbers = await replica(store).column('t', 'n');
    expect(numbers.sort((a: number, b: number) => a - b)).toEqual([...Array(46).keys()]);
  });
});

describe('an idempotency key', () => {
  test('outlasts restarts, compaction and its own version, but not a replace', async () => {
    const store = new MemoryStore();
    const send = () => replica(store).append('t', 'n\n1', { 'idempotency-key': 'k' });
    await replica(store).put('t', 'n\n0');
    const first = await send();
    for (const n of [2, 3]) await replica(store).append('t', `n\n${n}`);
    await sweepAll(store, 23 * HOUR);
    expect((await send()).json).toEqual(first.json);
    await replica(store).put('t', 'n\n0');
    expect((await send()).json).toMatchObject({ version: 6, rowCount: 2 });
  });
});

describe('a sweep', () => {
  test('keeps a version for the retention time after the next one, and then only what the rest need', async () => {
    const store = new MemoryStore();
    const server = replica(store);
    for (const n of [1, 2, 3]) await server.put('t', `n\n${n}`);
    await server.catalog.sweep(undefined, Date.now() + HOUR - 60_000);
    expect(await replica(store).column({ table: 't', version: 1 }, 'n')).toEqual([1]);
    await server.catalog.sweep(undefined, Date.now() + HOUR);
    expect(await keysOf(store)).toHaveLength(2);
    expect(await replica(store).column('t', 'n')).toEqual([3]);
  });

  test('ends a cursor on a version that it removes', async () => {
    const store = new MemoryStore();
    const server = replica(store);
    await server.put('t', 'n\n1\n2');
    const { next } = (await server.get('/v1/tables/t/rows?limit=1')).json;
    const nextPage = () => server.get(`/v1/tables/t/rows?cursor=${next}`);
    await server.put('t', 'n\n3\n4');
    expect((await nextPage()).json.rows).toEqual([{ n: 2 }]);
    await sweepAll(store, HOUR);
    expect((await nextPage()).status).toBe(404);
  });

  test('leaves of a dropped table only the record of its last number', async () => {
    const store = new MemoryStore();
    const server = replica(store);
    await server.put('t', 'n\n1');
    for (const n of [2, 3]) await server.append('t', `n\n${n}`, { 'idempotency-key': `${n}` });
    await server.call('DELETE', '/v1/tables/t');
    await server.catalog.sweep(undefined, Date.now() + HOUR / 4);
    expect(await keysOf(store)).toHaveLength(1);
    expect((await replica(store).put('t', 'n\n1')).json.version).toBe(5);
  });

  test('spares the segments of an upload under way, and removes those of one that died', async () => {
    const store = new MemoryStore();
    const [live, dead] = [stalling(store), stalling(store)];
    const uploading = live.writer.put('live', 'n\n1');
    void dead.writer.put('dead', 'n\n1');
    await Promise.all([live.stalled, dead.stalled]);
    await sweepAll(store, HOUR);
    live.resume();
    await uploading;
    await sweepAll(store, 25 * HOUR);
    expect(await replica(store).column('live', 'n')).toEqual([1]);
    expect([await keysOf(store, 'tables/dead/'), await keysOf(store, 'scratch/')]).toEqual([[], []]);
  });

  test('is started by a write', async () => {
    const store = new MemoryStore();
    const earlier = replica(store);
    for (const n of [1, 2]) await earlier.put('old', `n\n${n}`);
    for (const key of await keysOf(store, 'scratch/')) await store.delete(key);
    const background: Promise<unknown>[] = [];
    await replica(store, { retainMillis: 0, waitUntil: (work) => background.push(work) }).put('new', 'n\n1');
    await Promise.all(background);
    expect(await keysOf(store, 'tables/old/')).toHaveLength(2);
  });

  test.each([
    ['is not started while the last one runs', undefined, 1],
    ['is started though the last never ended, on a platform that cuts work short', () => {}, 3],
  ])('%s', async (_name, waitUntil, started) => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const { catalog } = replica(new MemoryStore(), { waitUntil });
    const endings: ((error: Error) => void)[] = [];
    catalog.sweep = () => new Promise((_resolve, reject) => endings.push(reject));
    const writeLater = async () => {
      await setImmediate();
      vi.setSystemTime(Date.now() + HOUR);
      catalog.sweepIfDue();
      await setImmediate();
    };
    for (let write = 0; write < 3; write++) await writeLater();
    expect(endings).toHaveLength(started);

    endings[0](new Error('The store failed.'));
    await writeLater();
    expect(endings).toHaveLength(started + 1);
  });
});
