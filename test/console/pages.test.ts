import { Hono } from 'hono';
import { afterAll, expect, test } from 'vitest';
import { createApp } from '../../infra/node/app.ts';

const app = createApp({ store: 'memory:', threads: 0, memoryBytes: 2 ** 27, secret: 'some-secret' });
const outer = new Hono().route('/', app).route('/data', app).route('/teams/:team', app);
afterAll(() => app.close());

test.each(['/', '/docs', '/data', '/data/', '/data/docs', '/teams/a:b"c'])(
  '%s needs no token, and finds its files',
  async (path) => {
    const address = new URL(path, 'http://example.test');
    const page = await outer.request(address);
    expect(page.headers.get('content-security-policy')).toContain("default-src 'none'; script-src 'self';");
    const links = [...(await page.text()).matchAll(/(?:href|src)="(.*?)"/g)].map(([, link]) => new URL(link, address));
    const root = address.href.replace(/\/(docs)?$/, '');
    expect(links.map(({ href }) => href.slice(0, href.indexOf('/assets/')))).toEqual([root, root, root]);
    const files = await Promise.all(links.map((link) => outer.request(link)));
    const types = files.map(({ headers }) => headers.get('content-type')?.split(';')[0]);
    expect(types).toEqual(['image/svg+xml', 'text/css', 'text/javascript']);
  },
);

test('a file is compressed, and not sent twice', async () => {
  const { headers } = await app.request('/assets/console.js', { headers: { 'accept-encoding': 'gzip' } });
  expect(headers.get('content-encoding')).toBe('gzip');
  const again = await app.request('/assets/console.js', { headers: { 'if-none-match': `${headers.get('etag')}` } });
  expect(again.status).toBe(304);
});

test.each(['none.js', '..%2F..%2F..%2Fpackage.json', `${'x'.repeat(300)}.js`])('there is no asset %s', async (name) => {
  expect((await app.request(`/assets/${name}`)).status).toBe(404);
});

test("a page's script is not offered Basic, which would open the browser's own prompt", async () => {
  const { headers } = await app.request('/v1/tables', { headers: { 'sec-fetch-dest': 'empty' } });
  expect(headers.get('www-authenticate')).toBe('Bearer');
});
