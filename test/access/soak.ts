// Mixed queries, uploads, disconnects and overload on a real server: `npm run soak -- --minutes 10`. It reads /proc.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Client, FRESH, generated, type Reply } from '../service/support/client.ts';
import { startNode, temporaryFolder } from '../service/support/servers.ts';
import { seeded } from '../support/dice.ts';
import { subscribe } from '../views/support.ts';
import { holding, tenant } from './tokens.ts';

const ROWS = 1_000_000;
const TENANTS = 20;
const SAMPLES = 20;
/** The last third of the run may peak this much higher than the middle one. The first is for warming up. */
const ALLOWED_GROWTH = 1.15;

const { values } = parseArgs({ options: { minutes: { type: 'string', default: '10' } } });
const millis = Number(values.minutes) * 60_000;
assert(millis > 0 && millis < Infinity, '--minutes takes a number.');

const store = temporaryFolder();
const server = await startNode([
  '--store',
  store.path,
  '--memory',
  '256MB',
  '--retain',
  '20s',
  '--concurrency',
  '2',
  '--queue',
  '3',
]);
const api = new Client(server.url);
const tally = new Map<string, number>();
const faults: string[] = [];
const random = seeded(1);
const pick = (count: number) => Math.floor(random() * count);
const count = (what: string) => tally.set(what, (tally.get(what) ?? 0) + 1);
const agg = (columns: string[], by: string[] = []) => ({ op: 'agg', columns, by });

/** Whether the request was served. Refusing it is the only other thing that a server may do. */
function served({ status, headers, text }: Reply) {
  if (status === 503 && headers.has('retry-after')) count('refused with 503');
  else assert(status < 300, text);
  return status < 300;
}

/** Checks a tenant's totals by quantity, from `least` up, against arithmetic. */
function checkTotals(reply: Reply, owner: number, least: number) {
  if (!served(reply)) return;
  const expected = Array.from({ length: 7 }, (_, qty) => ({ qty, n: 0, total: 0 }));
  for (let id = owner; id < ROWS; id += TENANTS) {
    expected[id % 7].n++;
    expected[id % 7].total += id;
  }
  assert.deepEqual(reply.json.rows, expected.slice(least));
}

const TOTALS = {
  from: 'orders',
  steps: [{ op: 'filter', where: 'qty >= least' }, agg(['n = count()', 'total = sum(id)'], ['qty'])],
};
const sorted = (rows: number) => ({
  from: { empty: rows },
  steps: [
    { op: 'update', columns: ['id = i'] },
    { op: 'sort', by: ['sin(id)'] },
    agg(['n = count()', 'total = sum(id)', 'waves = sum(cos(i))']),
  ],
});
const users = Array.from({ length: TENANTS }, (_, owner) =>
  holding(api, { ...tenant(`t${owner}`), exp: (Date.now() + millis) / 1000 + 600 }),
);
let appended = 0;

/** Each runs in a loop of its own, with this pause in milliseconds. */
const ACTIONS: Record<string, [pause: number, action: () => Promise<unknown>]> = {
  'tenant queries': [
    5,
    async () => {
      const [owner, least] = [pick(TENANTS), pick(7)];
      checkTotals(await users[owner].query({ ...TOTALS, params: { least } }, '', pick(2) ? FRESH : {}), owner, least);
    },
  ],
  'view calls': [
    5,
    async () => {
      const [owner, least] = [pick(TENANTS), pick(7)];
      checkTotals(await users[owner].get(`/v1/views/totals/rows?least=${least}`), owner, least);
    },
  ],
  scans: [
    5,
    async () => {
      const below = 1 + pick(ROWS);
      const reply = await api.query({
        from: 'orders',
        params: { below },
        steps: [{ op: 'filter', where: 'id < below' }, agg(['total = sum(id)'])],
      });
      if (served(reply)) assert.deepEqual(reply.json.rows, [{ total: (below * (below - 1)) / 2 }]);
    },
  ],
  downloads: [
    200,
    async () => {
      const reply = await users[pick(TENANTS)].get('/v1/tables/orders/rows?format=csv');
      if (served(reply)) assert.equal(reply.text.trim().split('\n').length, 1 + ROWS / TENANTS);
    },
  ],
  'appends, seen live': [
    20,
    async () => {
      const live = await subscribe(api, 'event_count');
      if (served(await api.append('events', 'n\n1\n1\n1'))) appended += 3;
      for (let seen = -1; seen !== appended; assert(seen <= appended)) seen = (await live.next()).rows[0].n;
      await live.close();
    },
  ],
  uploads: [
    200,
    async () => {
      const rows = 1 + pick(50_000);
      if (
        !served(
          await api.put(
            'scratch',
            `n,text\n${Array.from({ length: rows }, (_, n) => `${n},r${pick(1e6)}`).join('\n')}`,
          ),
        )
      )
        return;
      const reply = await api.query({ from: 'scratch', steps: [agg(['n = count()'])] });
      if (served(reply)) assert.deepEqual(reply.json.rows, [{ n: rows }]);
      if (pick(2)) served(await api.call('DELETE', '/v1/tables/scratch'));
    },
  ],
  disconnects: [
    100,
    async () => {
      const signal = AbortSignal.timeout(pick(150));
      const unfinished = new ReadableStream({ start: (controller) => controller.enqueue(Buffer.from('n\n1\n1\n')) });
      const [path, body] = (
        [
          ['/v1/query', JSON.stringify(sorted(1_000_000))],
          ['/v1/query?format=ndjson', '{"from": "orders"}'],
          ['/v1/tables/events/rows', unfinished],
        ] as const
      )[pick(3)];
      try {
        const response = await api.fetch(path, {
          method: 'POST',
          body,
          signal,
          duplex: 'half',
          headers: { 'content-type': 'text/csv' },
        } as RequestInit);
        served({ status: response.status, headers: response.headers, text: await response.text(), json: undefined });
      } catch (error) {
        if (error !== signal.reason && (error as Error).name !== 'AbortError') throw error;
      }
    },
  ],
  'bursts of heavy queries': [
    1000,
    () =>
      Promise.all(
        Array.from({ length: 12 }, async () => {
          const rows = 500_000 + pick(1_000_000);
          const reply = await api.query(sorted(rows));
          if (served(reply))
            assert.deepEqual([reply.json.rows[0].n, reply.json.rows[0].total], [rows, (rows * (rows - 1)) / 2]);
        }),
      ),
  ],
};

async function gauge(name: string) {
  return Number(new RegExp(`^bodkin_${name} (\\d+)`, 'm').exec((await api.get('/metrics')).text)?.[1]);
}

async function sampleMemory() {
  const megabytes = [];
  while (megabytes.length < SAMPLES) {
    await sleep(millis / SAMPLES);
    const status = readFileSync(`/proc/${server.child.pid}/status`, 'utf8');
    megabytes.push(Math.round(Number(/VmRSS:\s+(\d+)/.exec(status)?.[1]) / 1024));
  }
  return megabytes;
}

try {
  let log = '';
  server.child.stdout.on('data', (chunk) => {
    const lines = (log + chunk).split('\n');
    log = lines.pop() ?? '';
    faults.push(...lines.filter((line) => /"level":"error"|"status":500/.test(line)));
  });
  await api.put(
    'orders',
    await api.export(generated(ROWS, 'id = i', `tenant = 't' + i % ${TENANTS}`, 'qty = i % 7'), 'arrow'),
  );
  await api.put('events', 'n\n0');
  const views = {
    totals: { plan: TOTALS, params: { least: { type: 'int64' } } },
    event_count: { plan: { from: 'events', steps: [agg(['n = sum(n)'])] } },
  };
  for (const [name, view] of Object.entries(views))
    served(await api.call('PUT', `/v1/views/${name}`, JSON.stringify(view)));

  const deadline = Date.now() + millis;
  const loops = Object.entries(ACTIONS).map(async ([name, [pause, action]]) => {
    while (Date.now() < deadline && faults.length < 100) {
      const hang = sleep(120_000, undefined, { ref: false });
      await Promise.race([action(), hang.then(() => assert.fail('No answer.'))]).catch((error) =>
        faults.push(`${name}: ${error.message} ${error.cause ?? ''}`),
      );
      count(name);
      await sleep(pause);
    }
  });
  const [megabytes] = await Promise.all([sampleMemory(), ...loops]);
  await sleep(2000);
  const [open, used, cached] = await Promise.all(['queries_open', 'memory_used_bytes', 'cache_bytes'].map(gauge));
  console.table(Object.fromEntries(tally));
  console.log(`Resident MB: ${megabytes.join(', ')}`);
  console.log(`At rest: ${open} open queries; ${used} bytes of the arena in use, and ${cached} counted by the caches`);
  assert.deepEqual([...new Set(faults)], []);
  assert(tally.has('refused with 503'), 'The server was never overloaded.');
  assert(open === 0 && used <= 1.05 * cached, 'Queries left something behind.');
  const third = Math.floor(SAMPLES / 3);
  assert(
    Math.max(...megabytes.slice(-third)) <= ALLOWED_GROWTH * Math.max(...megabytes.slice(third, -third)),
    'Memory grew.',
  );
} finally {
  await server.stop().finally(store.remove);
}
