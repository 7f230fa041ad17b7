import { cpSync, readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { FolderStore } from '../../infra/node/folder-store.ts';
import { replica } from './support/replica.ts';
import { temporaryFolder } from './support/servers.ts';

// The first release wrote this store. Never write it again: a later format gets a fixture of its own.
const FIXTURE = 'test/fixtures/store-format-1';
const expected = JSON.parse(readFileSync(`${FIXTURE}.json`, 'utf8'));

const folder = temporaryFolder();
afterAll(folder.remove);
cpSync(FIXTURE, folder.path, { recursive: true });
const server = replica(new FolderStore(folder.path));
server.catalog.sweepIfDue = () => {};

test('gives back every type and encoding', async () => {
  const { columns, rows } = (await server.get('/v1/tables/Every%20type/rows?numbers=string')).json;
  expect(Object.fromEntries(columns.map(({ name, type }: Record<string, string>) => [name, type]))).toEqual(
    expected.types,
  );
  expect(rows).toEqual(expected.rows);
});

test('has zones that skip the right blocks', async () => {
  const steps = [
    { op: 'filter', where: 'block == 1' },
    { op: 'agg', columns: { n: 'count()' } },
  ];
  const { rows, stats } = (await server.query({ from: 'blocks', steps })).json;
  expect([rows, stats.blocksSkipped]).toEqual([[{ n: 100 }], 1]);
});

test('keeps its versions, drops and idempotency keys, and takes more rows', async () => {
  const append = (n: number) => server.append('events', `n\n${n}`, { 'idempotency-key': `batch ${n}` });
  expect((await server.get('/v1/tables')).json.tables).toMatchObject([
    { name: 'Every type' },
    { name: 'blocks' },
    { name: 'events', version: 3 },
  ]);
  expect(await server.column({ table: 'events', version: 2 }, 'n')).toEqual([0, 1]);
  expect([(await append(1)).json.version, (await append(2)).json.version]).toEqual([2, 3]);
  expect((await append(3)).json.version).toBe(4);
  expect(await server.column('events', 'n')).toEqual([0, 1, 2, 3]);
  expect((await server.put('dropped', 'n\n1')).json.version).toBe(3);
});

test('runs its views', async () => {
  expect(await server.column('early', 'n')).toEqual([0, 2]);
  expect((await server.get('/v1/views/early_count/rows?least=1')).json.rows).toEqual([{ n: 1 }]);
});
