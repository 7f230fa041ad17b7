import type { AddressInfo } from 'node:net';
import { Hono } from 'hono';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { createApp } from '../../infra/node/app.ts';
import { listen } from '../../infra/node/server.ts';
import { SECRET } from '../service/support/client.ts';
import { type Running, startNode, startWorker } from '../service/support/servers.ts';
import { launch, Tab } from './browser.ts';

async function startMounted(): Promise<Running> {
  const app = createApp({ store: 'memory:', threads: 0, secret: SECRET });
  const server = await listen(new Hono().route('/tools/data', app), '127.0.0.1', 0);
  const stop = () => {
    server.close().closeAllConnections();
    return app.close();
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/tools/data`, stop };
}

let browser: Browser;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser.close());

test.each([
  ['Node with no secret', () => startNode(['--store', 'memory:', '--log', 'errors'], { BODKIN_SECRET: '' }), false],
  ['Workers', () => startWorker({ BODKIN_SECRET: SECRET, BODKIN_LOG: 'errors' }), true],
  ['an app that mounts it', startMounted, true],
])('a first visit on %s', async (_, start, needsToken) => {
  const { url, stop } = await start();
  onTestFinished(() => stop());
  // Wrangler gives its address before it has built the Worker.
  await fetch(`${url}/healthz`);
  const tab = await Tab.open(browser, url);
  const { page } = tab;
  if (needsToken) {
    await tab.giveToken('wrong');
    await page.getByRole('dialog').getByRole('alert').waitFor();
    await tab.giveToken(SECRET);
  }

  await tab.press('Load sample data');
  await expect.poll(() => tab.texts('.summary')).toEqual([expect.stringMatching(/^96 rows100,000 scanned.* in all$/)]);
  await tab.choose('Chart');
  await expect.poll(() => page.locator('.chart [aria-label=line] path').count()).toBe(4);
  await tab.choose('Explain');
  expect((await tab.texts('.result pre'))[0]).toContain('aggregate');

  await page.getByRole('link', { name: 'API reference' }).click();
  await page.locator('#link-post-sql').click();
  await page.getByRole('button', { name: /^try$/i }).click();
  await page.getByText('"Asia"').first().waitFor();
  expect(tab.faults).toEqual([]);
});
