import { expect, onTestFinished, test } from 'vitest';
import { Client, SECRET } from '../service/support/client.ts';
import { startWorker } from '../service/support/servers.ts';

test('a Worker with BODKIN_SQL off refuses SQL, and takes plans', async () => {
  const { url, stop } = await startWorker({ BODKIN_SECRET: SECRET, BODKIN_SQL: 'off' });
  onTestFinished(stop);
  const client = new Client(url);
  const refusal = await client.call('POST', '/v1/sql', '{"sql":"SELECT 1"}', { 'content-type': 'application/json' });
  expect(refusal.json).toMatchObject({ code: 'unsupported', detail: expect.stringContaining('BODKIN_SQL') });
  expect(await client.rows({ empty: 1 }, { op: 'select', columns: ['one = 1'] })).toEqual([{ one: 1 }]);
}, 60_000);
