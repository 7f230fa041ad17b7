import { readdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import * as arrow from 'apache-arrow';
import { afterAll, describe, expect, test } from 'vitest';
import { FolderStore } from '../../infra/node/folder-store.ts';
import { gunzip } from '../../infra/node/gzip.ts';
import { streamOf } from '../formats/support.ts';
import { keysOf, replica } from './support/replica.ts';
import { temporaryFolder } from './support/servers.ts';

const folder = temporaryFolder();
const store = new FolderStore(folder.path);
afterAll(folder.remove);

describe('one long Arrow batch, stored as its columns arrive', () => {
  const ROWS = 400_001;
  const roots = Float64Array.from({ length: ROWS }, (_, n) => Math.sqrt(n));
  const texts = Array.from(roots, (_, n) => (n % 5 ? `t${n % 1001}` : null));
  const batch = arrow.tableToIPC(
    new arrow.Table({
      n: arrow.makeVector(Int32Array.from(roots.keys())),
      root: arrow.makeVector(roots),
      text: arrow.vectorFromArray(texts, new arrow.Utf8()),
      twice: arrow.makeVector(roots.map((root) => 2 * root)),
    }),
  );
  const firstText = Buffer.from(batch).indexOf('t1t2t3');
  const server = replica(store);
  const put = (name: string, bytes: Uint8Array) => server.call('PUT', `/v1/tables/${name}`, streamOf(bytes, 50_001));

  test('is whole for a replica that reads it from the store', async () => {
    expect((await put('t', batch)).json.rowCount).toBe(ROWS);
    expect((await keysOf(store, 'tables/t/segments/')).length).toBeGreaterThan(1);
    const where =
      "root == sqrt(n) && twice == 2 * root && coalesce(text, '') == (n % 5 == 0 ? '' : concat('t', n % 1001))";
    const total = { op: 'agg', columns: { rows: 'count()', sum: 'sum(n)' } };
    expect(await replica(store).rows('t', { op: 'filter', where }, total)).toEqual([
      { rows: ROWS, sum: (ROWS * (ROWS - 1)) / 2 },
    ]);
  });

  test.each([
    ['cut inside its last column', batch.subarray(0, -100_000), /truncated/],
    ['cut before its end marker', batch.subarray(0, -8), /truncated/],
    ['with damaged text', Buffer.from(batch).fill(0xff, firstText, firstText + 1), /UTF-8/],
  ])('leaves nothing behind when %s', async (_, bytes, message) => {
    server.catalog.cache.clear();
    const { json } = await put('bad', bytes);
    expect(json.detail).toMatch(message);
    expect([
      await keysOf(store, 'tables/bad/'),
      readdirSync(`${folder.path}/scratch`).filter((name) => !name.startsWith('sweep')),
    ]).toEqual([[], []]);
    expect(server.arena.usedBytes).toBe(0);
  });
});

describe("gzip through Node's zlib", () => {
  const server = replica(store, { gunzip });
  const [first, second] = [gzipSync('n\n1\n'), gzipSync('2\n')];

  test('reads every member', async () => {
    await server.put('zipped', streamOf(Buffer.concat([first, second]), 7));
    expect(await server.rows('zipped')).toEqual([{ n: 1 }, { n: 2 }]);
  });

  test.each([
    ['cut', first.subarray(0, -3), 'invalid_file'],
    ['changed', first.map((byte, at) => (at === first.length - 6 ? byte ^ 1 : byte)), 'invalid_file'],
    ['with rows after zeros', Buffer.concat([first, Buffer.alloc(3), second]), 'invalid_file'],
    [
      'that expands without bound',
      Buffer.concat(Array(500).fill(gzipSync(Buffer.alloc(1 << 20, 'a\n')))),
      'limit_exceeded',
    ],
  ])('refuses a body %s', async (_, bytes, code) => {
    for (const chunkBytes of [first.length, 65_536]) {
      expect((await server.put('bad', streamOf(bytes, chunkBytes))).json.code).toBe(code);
    }
  });
});
