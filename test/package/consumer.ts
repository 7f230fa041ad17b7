// A user's program. .ci/check-package compiles and runs it beside an installed copy of the package.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';
import { BodkinError, createApp, Engine } from 'bodkin';
import { Client, from } from 'bodkin/client';
import { Hono } from 'hono';

const COMMAND = 'node_modules/.bin/bodkin';
const ORDERS = 'node_modules/bodkin/docs/orders.csv';

const bodkin = (...args: string[]): string => execFileSync(COMMAND, args, { encoding: 'utf8' });

/** Fetches a page, and each file that it names. */
async function checkPage(url: string, get: (url: string) => Response | Promise<Response>): Promise<void> {
  const page = await (await get(url)).text();
  const files = Array.from(page.matchAll(/(?:src|href)="(.*?)"/g), ([, path]) => new URL(path, url).href);
  assert.equal(files.length, 3);
  for (const file of files) {
    const response = await get(file);
    assert.equal(response.status, 200, file);
    assert.notEqual(await response.text(), '');
  }
}

test(`the command queries a file, on Node ${process.version}`, () => {
  assert.match(bodkin('--version'), /^\d+\.\d+\.\d+/);
  assert.equal(bodkin('query', 'SELECT sum(qty) AS n FROM orders', ORDERS), 'n\n17\n');
});

test('the command serves the API, the console and /docs', async (context) => {
  const server = spawn(COMMAND, ['serve', '--port', '0', '--store', 'memory:'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  context.after(() => server.kill());
  const [url] = /http:\S+/.exec(String(await once(server.stdout, 'data'))) ?? assert.fail('It printed no address.');
  bodkin('upload', ORDERS, '--url', url);

  const statement = new Client(url).query<{ n: number }>(from('orders').agg({ n: 'sum(qty)' }));
  const [{ n }] = await statement.rows();
  assert.equal(n satisfies number, 17);
  assert.equal((await statement.arrow()).getChild('n').at(0), 17n);
  await checkPage(`${url}/`, fetch);
  await checkPage(`${url}/docs`, fetch);
});

test('the library computes on its threads', async (context) => {
  const engine = new Engine({ threads: 2 });
  context.after(() => engine.close());
  const table = engine.table({ x: Int32Array.from({ length: 2_000_000 }, (_, row) => row % 10) });
  assert.equal(await table.filter('x > 7').sumAsync('x'), 3_400_000);
  assert.deepEqual((await engine.sql('SELECT max(x) AS most FROM t', { t: table })).toRows(), [{ most: 9 }]);
  // @ts-expect-error A formula is text.
  assert.throws(() => table.filter(7), BodkinError);
});

test('createApp mounts inside another app', async (context) => {
  const api = createApp({ store: 'memory:', secret: 'a secret', threads: 0 });
  context.after(() => api.close());
  const app = new Hono().route('/data', api);
  const client = new Client('http://localhost/data', { token: 'a secret', fetch: app.request });
  await client.upload('points', [{ x: 1 }, { x: 2 }]);
  assert.deepEqual(await client.sql('SELECT sum(x) AS x FROM points').rows(), [{ x: 3 }]);
  await checkPage('http://localhost/data', app.request);
});
