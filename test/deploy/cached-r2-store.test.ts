import { describe, expect, test } from 'vitest';
import { CachedR2Store } from '../../infra/cloudflare/cached-r2-store.ts';
import type { R2Bucket } from '../../infra/cloudflare/r2-store.ts';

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
