import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { FolderStore } from '../../infra/node/folder-store.ts';
import { Client, generated } from './support/client.ts';
import { replica } from './support/replica.ts';
import { COMMAND, startNode, temporaryFolder } from './support/servers.ts';

const folder = temporaryFolder();
afterAll(folder.remove);

const run = (...args: string[]) => node(COMMAND, ...args);

function node(...args: string[]) {
  return new Promise<{ code: unknown; output: string }>((resolve) => {
    const env = { ...process.env, BODKIN_SECRET: '' };
    execFile(process.execPath, args, { env, timeout: 30_000 }, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, output: stdout + stderr }),
    );
  });
}

test.each([
  [['serve', '--help'], 0, '--allow-source'],
  [['serve', '--memory', 'lots'], 2, '512MB'],
  // An address reserved for documentation, which no machine has.
  [['serve', '--host', '192.0.2.1', '--store', 'memory:'], 1, 'BODKIN_SECRET'],
])('bodkin %s exits with %i', async (args, code, said) => {
  expect(await run(...args)).toEqual({ code, output: expect.stringContaining(said) });
});

test('serve reads --data and --functions, notices a changed file, and stops when told', async () => {
  const data = `${folder.path}/data`;
  mkdirSync(data);
  writeFileSync(`${data}/sales.csv`, 'n\n1\n2');
  writeFileSync(`${data}/sales.json`, '[{"n": 9}]');
  writeFileSync(`${data}/broken.parquet`, 'PAR1 and no more');
  writeFileSync(`${data}/notes.md`, 'Not data.');
  writeFileSync(`${folder.path}/functions.mjs`, 'export const twice = (n) => 2 * n;');
  const flags = ['--data', data, '--functions', `${folder.path}/functions.mjs`];
  const server = await startNode(flags, { BODKIN_STORE: 'memory:', BODKIN_THREADS: '1' });
  try {
    const api = new Client(server.url);
    const doubled = () => api.rows('sales', { op: 'agg', columns: { total: 'sum(twice(n))' } });
    expect(await doubled()).toEqual([{ total: 6 }]);
    writeFileSync(`${data}/sales.csv`, 'n\n3\n4');
    expect(await doubled()).toEqual([{ total: 14 }]);
    expect((await api.get('/v1/tables')).json.tables).toMatchObject([
      { name: 'broken', error: expect.any(String) },
      { name: 'sales', rowCount: 2, source: 'sales.csv' },
      { name: 'sales.json', rowCount: 1 },
    ]);
    expect((await api.put('sales', 'n\n5')).status).toBe(409);
  } finally {
    await server.stop('SIGTERM');
  }
  expect(server.child.exitCode).toBe(0);
});

test('compact merges segments and deletes old versions, under a running server', async () => {
  const store = `${folder.path}/store`;
  const server = replica(new FolderStore(store));
  await server.put('t', await server.export(generated(50_000, 'n = i'), 'arrow'));
  await server.append('t', 'n\n50000');
  const { code, output } = await run('compact', '--store', store, '--retain', '0', '--threads', '0');
  expect([code, JSON.parse(output).tables]).toEqual([0, [{ table: 't', version: 3, segmentsBefore: 2, segments: 1 }]]);
  expect(readdirSync(`${store}/tables/t/segments`)).toHaveLength(1);
  expect(await server.column('t', 'n')).toEqual([...Array(50_001).keys()]);
});

test('threads do not keep a program alive once they are idle', async () => {
  const program = `
    import { createApp } from 'bodkin';
    const plan = { from: { empty: 2e6 }, steps: [{ op: 'agg', columns: { n: 'sum(i % 2)' } }] };
    const app = createApp({ store: 'memory:', threads: 2 });
    console.log(await (await app.request('/v1/query?format=csv', { method: 'POST', body: JSON.stringify(plan) })).text());`;
  expect(await node('--input-type=module', '--eval', program)).toEqual({
    code: 0,
    output: expect.stringContaining('1000000'),
  });
});
