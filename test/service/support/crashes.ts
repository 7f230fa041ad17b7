import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { FolderStore } from '../../../infra/node/folder-store.ts';
import { Client } from './client.ts';
import { replica } from './replica.ts';
import { startProcess, temporaryFolder } from './servers.ts';

const WRITERS = 4;
const BATCH_ROWS = 20;

/**
 * Appends through two replicas while their store fails, they sweep, and each in turn is killed with SIGKILL. Throws
 * unless every acknowledged batch is then in the table exactly once.
 */
export async function appendThroughCrashes(kills: number) {
  const folder = temporaryFolder();
  let seed = 0;
  const start = () =>
    startProcess(['--import', 'tsx', 'test/service/support/flaky-server.ts', folder.path, `${++seed}`]);
  const observer = () => replica(new FolderStore(folder.path), { memoryBytes: 2 ** 28 });
  await observer().put('events?types=batch:int64,row:int64', 'batch,row');
  const servers = await Promise.all([start(), start()]);
  const counts = { batches: 0, retries: 0, replays: 0 };
  let isOver = false;

  async function send(batch: number) {
    const csv = `batch,row\n${Array.from({ length: BATCH_ROWS }, (_, row) => `${batch},${row}`).join('\n')}`;
    for (let attempt = 0; attempt < 200; attempt++, counts.retries++) {
      const api = new Client(servers[(batch + attempt) % 2].url);
      const reply = await api.append('events', csv, { 'idempotency-key': `${batch}` }).catch(() => undefined);
      if (reply?.headers.has('idempotent-replayed')) counts.replays++;
      if (reply?.status === 200) return;
      assert.equal(reply?.status ?? 503, 503, reply?.text);
      await sleep(5);
    }
    assert.fail(`Batch ${batch} was never acknowledged.`);
  }
  async function write() {
    while (!isOver) await send(counts.batches++);
  }
  async function kill() {
    for (let n = 0; n < kills && !isOver; n++) {
      await sleep(150 + ((n * 37) % 200));
      await servers[n % 2].stop('SIGKILL');
      servers[n % 2] = await start();
    }
  }

  try {
    const work = [kill(), ...Array.from({ length: WRITERS }, write)].map((job) =>
      job.finally(() => {
        isOver = true;
      }),
    );
    await Promise.allSettled(work);
    await Promise.all(work);
    const rows = await observer().rows('events', { op: 'agg', by: ['batch'], columns: { rows: 'count()' } });
    assert.deepEqual(
      rows,
      Array.from({ length: counts.batches }, (_, batch) => ({ batch, rows: BATCH_ROWS })),
    );
    return counts;
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    folder.remove();
  }
}
