// Measures a real server's costs over time: `npm run endurance -- [appends] [rounds] [large]`. It reads /proc.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { Client, FRESH, generated } from './support/client.ts';
import { startNode, temporaryFolder } from './support/servers.ts';

const ORDER_COLUMNS = [
  "region = 'r' + i * 7 % 8",
  'price = i * 7919 % 100000 / 100',
  'qty = i % 9 + 1',
  'weight = sqrt(i)',
  'customer = i * 104729 % 100000',
];
const BY_REGION = { op: 'agg', by: ['region'], columns: { n: 'count()', net: 'sum(price * qty)', kg: 'sum(weight)' } };

type Server = { api: Client; megabytes(field: 'VmRSS' | 'VmHWM'): number };

async function withServer(flags: string[], use: (server: Server) => Promise<void>) {
  const store = temporaryFolder();
  const { url, child, stop } = await startNode(['--store', store.path, ...flags]);
  const megabytes = (field: string) => {
    const kilobytes = new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1];
    return Math.round(Number(kilobytes) / 1024);
  };
  await use({ api: new Client(url), megabytes }).finally(() => stop().finally(store.remove));
}

/** The median milliseconds of each action. They take turns, so that a busy moment slows all alike. */
async function medians(actions: (() => Promise<unknown>)[]) {
  const times = actions.map((): number[] => []);
  for (let run = 0; run < 201; run++) {
    for (const [n, action] of actions.entries()) {
      const start = performance.now();
      await action();
      times[n].push(performance.now() - start);
    }
  }
  return times.map((runs) => runs.sort((a, b) => a - b)[100].toFixed(2));
}

const CHECKS = {
  appends: () =>
    withServer([], async ({ api }) => {
      let batch = 0;
      const nextBatch = () => {
        const line = (_: unknown, row: number) => `r${(batch + row) % 8},${batch % 977}.25,${row},${batch}.5`;
        return `region,price,qty,weight\n${Array.from({ length: 10 }, line).join('\n')}`;
      };
      const append = async (table: string) => {
        const { status, text } = await api.append(table, nextBatch(), { 'idempotency-key': `${batch++}` });
        assert.equal(status, 200, text);
      };
      await api.put('grown', nextBatch());
      for (let n = 0; n < 10_000; n++) await append('grown');
      await api.put('whole', await api.export({ from: 'grown' }, 'arrow'));
      assert.deepEqual(await api.rows('grown', BY_REGION), await api.rows('whole', BY_REGION));
      const query = async (from: string) => {
        const { json } = await api.query({ from, steps: [BY_REGION] }, '', FRESH);
        assert.equal(json.stats.rowsScanned, 100_010);
      };
      const queries = await medians(['grown', 'whole'].map((table) => () => query(table)));
      const appends = await medians(['grown', 'whole'].map((table) => () => append(table)));
      console.log(
        `After 10,000 appends / uploaded at once, in ms: query ${queries.join(' / ')}, append ${appends.join(' / ')}`,
      );
    }),

  rounds: () =>
    withServer(['--retain', '1s'], async ({ api, megabytes }) => {
      const file = await api.export(generated(500_000, ...ORDER_COLUMNS), 'arrow');
      let sizes: number[] = [];
      for (let round = 1; round <= 4000; round++) {
        assert.equal((await api.put(`t${round}`, file)).status, 200);
        assert.equal((await api.rows(`t${round}`, BY_REGION)).length, 8);
        await api.call('DELETE', `/v1/tables/t${round}`);
        if (sizes.push(megabytes('VmRSS')) < 200) continue;
        console.log(
          `Up to round ${round} of upload, query and drop: ${Math.min(...sizes)} to ${Math.max(...sizes)} MB`,
        );
        sizes = [];
      }
    }),

  // A second server generates the rows, so that the measured one only receives them.
  // The source's query lasts as long as the upload.
  large: () =>
    withServer(['--memory', '512MB', '--query-time', '30m'], (source) =>
      withServer(['--memory', '512MB'], async ({ api, megabytes }) => {
        const body = JSON.stringify(generated(100_000_000, ...ORDER_COLUMNS));
        const rows = await source.api.fetch('/v1/query?format=arrow', { method: 'POST', body });
        const start = performance.now();
        const { json } = await api.put('large', rows.body ?? '');
        assert.equal(json.rowCount, 100_000_000, json.detail);
        const uploaded = performance.now();
        const counts = (await api.rows('large', BY_REGION)).map(({ n }: { n: number }) => n);
        assert.deepEqual(counts, Array(8).fill(12_500_000));
        const seconds = [uploaded - start, performance.now() - uploaded].map((millis) => (millis / 1000).toFixed(1));
        console.log(
          `100M rows: uploaded in ${seconds[0]} s, grouped in ${seconds[1]} s, peak ${megabytes('VmHWM')} MB`,
        );
      }),
    ),
};

const wanted = process.argv.slice(2);
for (const [name, check] of Object.entries(CHECKS)) if (wanted.length === 0 || wanted.includes(name)) await check();
