import { describe, expect, test } from 'vitest';
import { MemoryStore } from '../../engine/index.ts';
import { CachedR2Store } from '../../infra/cloudflare/cached-r2-store.ts';
import type { R2Bucket } from '../../infra/cloudflare/r2-store.ts';
import { FRESH, generated } from '../service/support/client.ts';
import { replica } from '../service/support/replica.ts';

const MB = 2 ** 20;

describe('the Cache API in front of R2', () => {
  const SEGMENT = 'tables/t/segments/one';

  function open({ isBroken = false } = {}) {
    const [reads, faults]: unknown[][] = [[], []];
    const kept = new Map<unknown, Response>();
    const get: R2Bucket['get'] = async (key, { range = { offset: 0, length: 4 } }) => {
      reads.push(key);
      return new Response(Uint8Array.of(0, 1, 2, 3).slice(range.offset, range.offset + range.length));
    };
    const cache = {
      match: async (address: unknown) => (isBroken ? Promise.reject(new Error()) : kept.get(address)?.clone()),
      put: async (address: unknown, response: Response) => void kept.set(address, response),
    };
    const options = { caches: { open: async () => cache }, onError: (error: unknown) => void faults.push(error) };
    return { store: new CachedR2Store({ get } as R2Bucket, options), reads, faults };
  }

  test('reads each range of a segment once', async () => {
    const { store, reads } = open();
    for (const offset of [0, 2, 0, 2]) {
      expect(await store.get(SEGMENT, [offset, 2])).toEqual(Uint8Array.of(offset, offset + 1));
    }
    expect(reads).toHaveLength(2);
  });

  test('never keeps a manifest, even of a table named segments', async () => {
    const { store, reads } = open();
    for (let n = 0; n < 2; n++) await store.get('tables/segments/versions/999/998.json', [0, 1]);
    expect(reads).toHaveLength(2);
  });

  test('reads R2 when the cache fails', async () => {
    const { store, faults } = open({ isBroken: true });
    expect(await store.get(SEGMENT, [1, 1])).toEqual(Uint8Array.of(1));
    expect(faults).toHaveLength(1);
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
