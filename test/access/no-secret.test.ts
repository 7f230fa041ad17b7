import { expect, test } from 'vitest';
import { createApp as createApi } from '../../api/app.ts';
import { MemoryStore } from '../../engine/index.ts';
import { createApp } from '../../infra/node/index.ts';
import { replica } from '../service/support/replica.ts';

const local = createApp({ store: 'memory:', threads: 0, memoryBytes: 2 ** 24, secret: '' });

test.each([
  ['http://127.0.0.1:8787', undefined, 200],
  ['http://localhost:8787', 'http://localhost:8787', 200],
  ['http://[::1]:8787', undefined, 200],
  ['http://localhost:8787', 'http://localhost:3000', 403],
  ['http://localhost:8787', 'null', 403],
  ['http://rebound.example:8787', undefined, 403],
  ['http://127.0.0.1.example', 'http://127.0.0.1.example', 403],
])('with no secret, a request for %s from origin %s gets %i', async (url, origin, status) => {
  expect((await local.request(`${url}/v1/tables`, { headers: origin ? { origin } : {} })).status).toBe(status);
});

test('with no secret, a script on another site is refused, and no origin can be allowed', async () => {
  const headers = { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'script' };
  expect((await local.request('http://localhost/v1/tables', { headers })).status).toBe(403);
  expect(() => createApi({ catalog: local.catalog, local: true, allowedOrigins: ['*'] })).toThrow('BODKIN_SECRET');
});

test('with no secret, a cloud entry serves no data, even to a loopback Host', async () => {
  const app = createApi({ catalog: replica(new MemoryStore()).catalog });
  expect(await (await app.request('http://localhost/v1/tables')).json()).toMatchObject({ code: 'forbidden' });
  expect((await app.request('/healthz')).status).toBe(200);
});
