import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { MemoryStore, type Store } from '../../engine/index.ts';
import { type R2Bucket, R2Store } from '../../infra/cloudflare/r2-store.ts';
import { FolderStore } from '../../infra/node/folder-store.ts';
import { S3Store } from '../../infra/s3/s3-store.ts';
import { replica } from './support/replica.ts';
import { quietWrangler, temporaryFolder } from './support/servers.ts';

type Opened = { store: Store; close?: () => unknown };

/** The address of an S3 server for tests. `.ci/run` starts one. */
const S3 = process.env.BODKIN_TEST_S3;

const STORES: Record<string, () => Promise<Opened>> = {
  memory: async () => ({ store: new MemoryStore() }),
  async folder() {
    const folder = temporaryFolder();
    return { store: new FolderStore(`${folder.path}/not/made/yet`), close: folder.remove };
  },
  async r2() {
    quietWrangler();
    const { getPlatformProxy } = await import('wrangler');
    const { env, dispose } = await getPlatformProxy<{ STORE: R2Bucket }>({ persist: false });
    return { store: new R2Store(env.STORE), close: dispose };
  },
  async s3() {
    const bucket = `test-${crypto.randomUUID()}`;
    await fetch(`${S3}/${bucket}`, { method: 'PUT' });
    const environment = { AWS_ENDPOINT_URL: S3, AWS_ACCESS_KEY_ID: 'test', AWS_SECRET_ACCESS_KEY: 'test' };
    return { store: new S3Store(`s3://${bucket}/some prefix/`, environment) };
  },
};

for (const [name, open] of Object.entries(STORES)) {
  describe.skipIf(name === 's3' && !S3)(`the ${name} store`, () => {
    let store: Store;
    let close: Opened['close'];
    beforeAll(async () => {
      ({ store, close } = await open());
    });
    afterAll(() => close?.());
    const read = async (...args: Parameters<Store['get']>) => {
      const bytes = await store.get(...args);
      return bytes && [...bytes];
    };

    test('gives back an object, whole or by range', async () => {
      const bytes = Uint8Array.from({ length: 200_000 }, (_, at) => at % 251);
      expect(await store.create('a/~41/object', bytes.subarray(1))).toBe(true);
      expect(await read('a/~41/object')).toEqual([...bytes.subarray(1)]);
      expect(await read('a/~41/object', [4, 3])).toEqual([5, 6, 7]);
      expect(await read('a/~41/object', [199_998, 10])).toEqual([199_999 % 251]);
      expect([await read('a/absent'), await read('absent/too', [0, 1])]).toEqual([undefined, undefined]);
    });

    test('lets exactly one of many writers create a key', async () => {
      const outcomes = await Promise.all(
        Array.from({ length: 8 }, (_, n) => store.create('raced/key', Uint8Array.of(n))),
      );
      expect(outcomes.filter(Boolean)).toHaveLength(1);
      expect(await read('raced/key')).toEqual([outcomes.indexOf(true)]);
    });

    test('lists in order of key, with times, limits and folders', async () => {
      const keys = ['list/a-b/1', 'list/a/1', 'list/a/2/x', 'list/b', 'list/c/1'];
      for (const key of [...keys.toReversed(), 'listed/other']) await store.create(key, Uint8Array.of(1));
      const listed = await store.list('list/');
      expect(listed.map(({ key }) => key)).toEqual(keys);
      expect(Math.abs(listed[0].modified - Date.now())).toBeLessThan(120_000);
      expect(await store.list('list/', { limit: 2 })).toEqual(listed.slice(0, 2));
      const folders = await store.list('list/', { folders: true });
      expect(folders.map(({ key }) => key)).toEqual(['list/a-b/', 'list/a/', 'list/c/']);
      expect(await store.list('nothing/')).toEqual([]);
    });

    // A folder has no pages, and filling the local R2 bucket through its proxy takes too long.
    test.skipIf(name === 'r2' || name === 'folder')('lists more than a page', async () => {
      for (let n = 0; n < 1001; n++) await store.create(`many/${n}`, Uint8Array.of(1));
      expect(await store.list('many/')).toHaveLength(1001);
    });

    test('deletes an object, also twice, and frees its key', async () => {
      await store.create('gone/soon/key', Uint8Array.of(1));
      await store.delete('gone/soon/key');
      await store.delete('gone/soon/key');
      expect([await read('gone/soon/key'), await store.list('gone/', { folders: true })]).toEqual([undefined, []]);
      expect(await store.create('gone/soon/key', Uint8Array.of(2))).toBe(true);
    });

    test('carries a table between replicas, and through a sweep', async () => {
      const [a, b] = [replica(store), replica(store, { retainMillis: 0 })];
      await a.put('Shared', 'n\n0');
      await Promise.all([a.append('Shared', 'n\n1'), b.append('Shared', 'n\n2')]);
      await b.catalog.sweep(undefined, Date.now() + 2000);
      expect((await replica(store).column('Shared', 'n')).sort()).toEqual([0, 1, 2]);
      expect((await a.get('/v1/tables/Shared/versions')).json.versions).toHaveLength(1);
    });
  });
}

test('an S3 listing may escape the prefix by number', async () => {
  const key = '<Key> o&#39;hara &amp; co/list/a</Key><LastModified>2024-01-01T00:00:00.000Z</LastModified>';
  const listing = `<ListBucketResult>\n  <Contents>${key}</Contents>\n</ListBucketResult>`;
  const fetch = vi.spyOn(globalThis, 'fetch').mockResolvedValue(new Response(listing));
  onTestFinished(() => fetch.mockRestore());
  const environment = { AWS_ENDPOINT_URL: 'http://s3.invalid', AWS_ACCESS_KEY_ID: 'a', AWS_SECRET_ACCESS_KEY: 'b' };
  const listed = await new S3Store("s3://bucket/ o'hara & co", environment).list('list/');
  expect(listed).toEqual([{ key: 'list/a', modified: Date.UTC(2024, 0) }]);
});

test('a write that R2 turns away for its rate has lost only if the key is taken', async () => {
  const bucket = {
    put: () => Promise.reject(new Error('put: Too many requests.')),
    get: async (key: string) => (key === 'taken' ? new Response('x') : null),
  };
  const store = new R2Store(bucket as unknown as R2Bucket);
  expect(await store.create('taken', Uint8Array.of(1))).toBe(false);
  await expect(store.create('free', Uint8Array.of(1))).rejects.toThrow('Too many requests');
});
