// .ci/check-package runs this in a project that has the package and test/package/worker.ts.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';

Object.assign(process.env, {
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
});
const { unstable_startWorker } = await import('wrangler');
const manual = (name) => readFileSync(`node_modules/bodkin/docs/${name}`, 'utf8');

test("bodkin/worker serves a tenant's SQL and the console, behind a route of the project's own", async (context) => {
  writeFileSync('wrangler.toml', /```toml\n(.*?)```/s.exec(manual('deployment.md'))[1]);
  const worker = await unstable_startWorker({
    config: 'wrangler.toml',
    bindings: { BODKIN_SECRET: { type: 'plain_text', value: 'a-secret' } },
    dev: { server: { hostname: '127.0.0.1', port: 0 }, inspector: false, watch: false, logLevel: 'error' },
  });
  context.after(() => worker.dispose());
  const url = await worker.url;
  const send = (path, token, init) =>
    fetch(new URL(path, url), { ...init, headers: { authorization: `Bearer ${token}` } });

  assert.equal(
    (await send('/v1/tables/orders', 'a-secret', { method: 'PUT', body: manual('orders.csv') })).status,
    200,
  );
  const { token } = await (await send('/sign-in')).json();
  assert.equal(await (await send('/v1/sql?format=csv&q=SELECT sum(qty) AS n FROM orders', token)).text(), 'n\n5\n');
  assert.equal((await send('/assets/console.js')).status, 200);
});
