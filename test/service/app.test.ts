import { gzipSync } from 'node:zlib';
import { Hono } from 'hono';
import { expect, test } from 'vitest';
import { MemoryStore } from '../../engine/index.ts';
import { createApp } from '../../infra/node/index.ts';
import { replica } from './support/replica.ts';

const local = createApp({ store: 'memory:', threads: 0, memoryBytes: 2 ** 24, secret: '' });

test("the app mounts inside another, and leaves that one's routes alone", async () => {
  const host = new Hono().route('/data', local).get('/data/v1/mine', (context) => context.text('mine'));
  await host.request('/data/v1/tables/t', { method: 'PUT', body: 'n\n1\n2', headers: { 'content-type': 'text/csv' } });
  expect((await host.request('/data/v1/tables/t/rows?limit=1')).headers.get('link')).toMatch(/^<\/data\/v1\/tables/);
  expect((await host.request('/data/v1/tables/u')).headers.get('content-type')).toBe('application/problem+json');
  expect(await (await host.request('http://public.example/data/v1/mine')).text()).toBe('mine');
});

test('a body past a limit is refused with 413', async () => {
  const server = replica(new MemoryStore(), { maxUploadBytes: 1000 });
  expect((await server.put('t', `n\n${'1\n'.repeat(1000)}`)).status).toBe(413);
  const stream = await server.export({ from: { empty: 1000 }, steps: [{ op: 'select', columns: ['n = 1'] }] }, 'arrow');
  expect((await server.put('t', gzipSync(stream))).status).toBe(413);
  expect((await server.call('POST', '/v1/query', ' '.repeat(17 * 2 ** 20))).status).toBe(413);
});
