import { Binary, type DataType, FixedSizeBinary, Table, tableToIPC, vectorFromArray } from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { sourceOfBytes } from '../../engine/formats/read.ts';
import { createRegistry, MemoryStore, Runtime } from '../../engine/index.ts';
import { startThreads } from '../../infra/node/thread-pool.ts';
import { FRESH, generated } from './support/client.ts';
import { intercepted, keysOf, replica } from './support/replica.ts';

const MB = 2 ** 20;
const total = (column: string) => ({ op: 'agg', columns: { total: `sum(${column})` } });
const arrowOf = (rows: number, ...columns: string[]) =>
  replica(new MemoryStore(), { memoryBytes: 256 * MB }).export(generated(rows, ...columns), 'arrow');

describe('the column cache', () => {
  test('holds what was uploaded, and a cold replica loads only the needed column, once', async () => {
    const store = new MemoryStore();
    const [warm, cold] = [replica(store), replica(store)];
    await warm.put('t', await arrowOf(100_000, 'small = i % 100', 'wide = sqrt(i)'));
    const loaded = async (server: typeof warm) =>
      (await server.query({ from: 't', steps: [total('small')] }, '', FRESH)).json.stats.bytesLoaded;
    expect(await loaded(warm)).toBe(0);
    expect(Math.round((await loaded(cold)) / 1000)).toBe(100);
    expect(await loaded(cold)).toBe(0);
  });

  test('shares one dictionary between segments that have the same values', async () => {
    const store = new MemoryStore();
    await replica(store, { memoryBytes: 16 * MB }).put(
      't',
      await arrowOf(400_000, 'i', "kind = i % 2 == 0 ? 'a' : 'b'"),
    );
    const { catalog } = replica(store);
    const addresses = await catalog.within(undefined, async (session) => {
      const { table } = await catalog.open('t', undefined, session);
      const loads = await Promise.all(table.segments.map((segment) => segment.load([1], session.execution.scope)));
      return loads.map(({ columns }) => columns[0].dictionary?.address);
    });
    expect(addresses.length).toBeGreaterThan(1);
    expect(new Set(addresses).size).toBe(1);
  });

  test('lets a small server scan a table that a large one wrote, and that exceeds its memory', async () => {
    const store = new MemoryStore();
    const file = await arrowOf(1_500_000, 'n = i % 7 == 0 ? null : i * 10000000000', 'x = sqrt(i)', "s = 'v' + i % 3");
    await replica(store, { memoryBytes: 1024 * MB }).put('t', file);
    const steps = [{ op: 'agg', by: ['s'], columns: { n: 'count(n)', last: 'max(n)', x: 'max(x)' } }];
    const rows = await replica(store, { memoryBytes: 16 * MB }).rows('t', ...steps);
    expect(rows).toEqual(await replica(store, { memoryBytes: 1024 * MB }).rows('t', ...steps));
    expect(rows[2]).toEqual({ s: 'v2', n: 428_572, last: 14_999_990_000_000_000, x: Math.sqrt(1_499_999) });
  });

  test('keeps columns beyond its arena, as far as its memory goes', async () => {
    const store = new MemoryStore();
    const file = await arrowOf(2_000_000, 'n = i % 7 == 0 ? null : i * 10000000000', 'x = sqrt(i)', "s = 'v' + i % 3");
    const steps = [{ op: 'agg', by: ['s'], columns: { n: 'count(n)', last: 'max(n)', x: 'max(x)' } }];
    await replica(store, { memoryBytes: 16 * MB }).put('t', file);
    const expected = await replica(store, { memoryBytes: 256 * MB }).rows('t', ...steps);

    async function loadedByThirdScan(memoryBytes: number, threads = 0) {
      const runtime = new Runtime({
        memoryBytes,
        registry: createRegistry(),
        startThreads: threads ? startThreads(threads) : undefined,
        tuning: { arenaBytes: 16 * MB, poolFromCost: 0 },
      });
      const server = replica(store, { runtime });
      const answers = [];
      for (const n of [1, 2, 3])
        answers.push(await server.query({ from: 't', steps: [...steps, { op: 'head', n: 3 + n }] }));
      expect(answers.map(({ json }) => json.rows)).toEqual([expected, expected, expected]);
      expect(server.catalog.cache.annexedBytes).toBeLessThanOrEqual(memoryBytes - 16 * MB);
      await runtime.close();
      return answers[2].json.stats.bytesLoaded;
    }
    const [arenaOnly, some, all] = [
      await loadedByThirdScan(16 * MB),
      await loadedByThirdScan(28 * MB),
      await loadedByThirdScan(64 * MB, 2),
    ];
    expect(arenaOnly - some).toBeGreaterThan(8 * MB);
    expect(some).toBeGreaterThan(0);
    expect(all).toBe(0);
  });

  test('gives way to a query that needs the room, and one that cannot fit leaves the server alive', async () => {
    const server = replica(new MemoryStore(), { memoryBytes: 32 * MB });
    await server.put('t', await arrowOf(1_000_000, 'x = sqrt(i)', 'y = cbrt(i)'));
    expect(server.catalog.cache.usedBytes).toBeGreaterThan(15 * MB);
    const page = (rows: number) => server.query(generated(rows, 'x = sqrt(i)'), `?limit=${rows}&format=arrow`);
    expect((await page(2_200_000)).status).toBe(200);
    expect((await page(9_000_000)).json).toMatchObject({ status: 422, code: 'limit_exceeded' });
    expect(await server.rows('t', { op: 'agg', columns: { n: 'count(x)' } })).toEqual([{ n: 1_000_000 }]);
  });

  test("keeps the columns that are on their way to it out of a query's budget", async () => {
    const store = new MemoryStore();
    await replica(store, { memoryBytes: 16 * MB }).put('t', await arrowOf(600_000, 'x = sqrt(i)'));
    const cold = replica(store, { limits: { memoryBytes: 3 * MB } });
    const { json } = await cold.query({ from: 't', steps: [{ op: 'agg', columns: { last: 'max(x)' } }] });
    expect(json.rows).toEqual([{ last: Math.sqrt(599_999) }]);
    expect(json.stats.bytesLoaded).toBeGreaterThan(4 * MB);
  });

  test('gives way to uploads that come at once', async () => {
    const server = replica(new MemoryStore(), { memoryBytes: 16 * MB });
    const file = await arrowOf(150_000, 'x = sqrt(i)', 'y = cbrt(i)', "s = 'row ' + i");
    const replies = await Promise.all(['a', 'b', 'c', 'd', 'e', 'f'].map((name) => server.put(name, file)));
    expect(replies.map(({ json }) => json.rowCount)).toEqual(Array(6).fill(150_000));
  });

  test('gives all memory back after uploads, failures, abandoned results and a drop', async () => {
    const store = new MemoryStore();
    const server = replica(store);
    const file = await arrowOf(300_000, 'i', "s = 'row ' + i");
    const round = async () => {
      await server.put('t', file);
      await server.append('t', 'i,s\n1,a');
      const keys = await keysOf(store);
      expect((await server.put('t', file.subarray(0, -1000))).status).toBe(400);
      expect((await server.append('t', await arrowOf(5, 'other = i'))).status).toBe(422);
      expect(await keysOf(store)).toEqual(keys);
      await (await server.fetch('/v1/tables/t/rows', {})).body?.cancel();
      await server.call('HEAD', '/v1/tables/t/rows');
      await server.call('DELETE', '/v1/tables/t');
      return server.arena.usedBytes;
    };
    const first = await round();
    expect([await round(), server.catalog.cache.usedBytes, server.faults]).toEqual([first, 0, []]);
  });
});

describe.each([0.6, 1])('a column cache with %s of the arena', (cacheShare) => {
  test('keeps a part of a scan that does not fit, and gives way to a new one that does', async () => {
    const store = new MemoryStore();
    const writer = replica(store);
    await writer.put('t', await writer.export(generated(1_200_000, 'a = sqrt(i)', 'b = sqrt(i + 1)'), 'arrow'));
    const small = replica(store, { memoryBytes: 18 * MB, cacheShare });
    const loadedAtLast = async (formula: string) => {
      const plan = { from: 't', steps: [{ op: 'agg', columns: { most: `max(${formula})` } }] };
      const ask = async () => (await small.query(plan, '', FRESH)).json;
      for (let n = 0; n < 2; n++) await ask();
      const { rows, stats } = await ask();
      expect(rows).toEqual(await writer.rows('t', ...plan.steps));
      return stats.bytesLoaded;
    };
    expect(await loadedAtLast('a + b')).toBeLessThan(10 * MB);
    expect(await loadedAtLast('b')).toBe(0);
  });
});

describe('many small appends', () => {
  test('leave few segments, keep their order, and cost the store the same calls as the first', async () => {
    const store = new MemoryStore();
    let calls: string[] = [];
    const counted = intercepted(store, (method, _key, proceed) => {
      calls.push(method);
      return proceed();
    });
    const server = replica(counted);
    server.catalog.sweepIfDue = () => {};
    const callsOf = async (action: () => Promise<unknown>) => {
      calls = [];
      await action();
      return [...calls];
    };
    const append = (batch: number) => {
      const lines = Array.from({ length: 200 }, (_, row) => `${batch * 200 + row},text ${batch}`);
      return server.append('t', `n,s\n${lines.join('\n')}`, { 'idempotency-key': `${batch}` });
    };
    await server.put('t', 'n,s\n-1,first');
    await append(0);
    const early = [await callsOf(() => append(1)), await callsOf(() => replica(counted).get('/v1/tables/t'))];
    for (let batch = 2; batch < 120; batch++) await append(batch);
    expect([await callsOf(() => append(120)), await callsOf(() => replica(counted).get('/v1/tables/t'))]).toEqual(
      early,
    );
    expect(await callsOf(() => server.rows('t', total('n')))).toEqual(['get', 'get']);
    expect((await server.catalog.list()).get('t')?.segments.length).toBeLessThan(6);
    expect(await replica(store).column('t', 'n')).toEqual(Array.from({ length: 24_201 }, (_, at) => at - 1));
  });
});

test('an append cannot break the fixed size of a column', async () => {
  const file = (type: DataType, bytes: number) =>
    Buffer.from(tableToIPC(new Table({ id: vectorFromArray([new Uint8Array(bytes)], type) })));
  const server = replica(new MemoryStore());
  await server.put('t', file(new FixedSizeBinary(2), 2));
  expect((await server.append('t', file(new Binary(), 3))).json.code).toBe('schema_mismatch');
  expect((await server.append('t', file(new FixedSizeBinary(2), 2))).json.rowCount).toBe(2);
});

test('a file that has other rows under the same stamp is not read with the sizes that were known', async () => {
  let content = Buffer.from('n\n1\n2\n3');
  const open = async () => sourceOfBytes(content);
  const file = { location: 'f.csv', inspect: async () => ({ stamp: 'same', contentType: 'text/csv', open }) };
  const server = replica(new MemoryStore(), { files: new Map([['f', file]]) });
  expect(await server.column('f', 'n')).toEqual([1, 2, 3]);
  content = Buffer.from('n\n4');
  server.catalog.cache.clear();
  expect(await server.column('f', 'n')).toEqual([4]);
});

describe('a damaged store', () => {
  async function withRewritten(folder: string, rewrite: (bytes: Uint8Array) => Uint8Array | string) {
    const store = new MemoryStore();
    await replica(store).put('t', 'n\n1\n2');
    const [key] = await keysOf(store, `tables/t/${folder}/`);
    const bytes = Buffer.from((await store.get(key)) ?? []);
    await store.delete(key);
    await store.create(key, Buffer.from(rewrite(bytes)));
    return (await replica(store).query({ from: 't' })).json;
  }

  test('gives an error and never a wrong answer', async () => {
    const damaged = { status: 500, detail: expect.stringContaining('damaged') };
    expect(await withRewritten('segments', (bytes) => bytes.subarray(0, 1))).toMatchObject(damaged);
    expect(await withRewritten('versions', (bytes) => bytes.subarray(0, 80))).toMatchObject(damaged);
    expect(await withRewritten('versions', (bytes) => `${bytes}`.replace('"rows":2', '"rows":9'))).toMatchObject(
      damaged,
    );
  });

  test('is told apart from one that a later release wrote', async () => {
    const { detail } = await withRewritten('versions', (bytes) => `${bytes}`.replace('"format":1', '"format":99'));
    expect(detail).toContain('Upgrade');
  });
});
