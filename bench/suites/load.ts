import type { Plan } from 'bodkin';
import type { Benchmark, Suite } from '../benchmark.ts';
import type { Server } from '../engines/server.ts';
import { orders } from '../tables.ts';

/** More than run at once, so that some always wait. */
const HEAVY_CALLERS = 8;
const WARM_UP_RUNS = 300;
const PROBES = 1000;
const PROBE_MILLIS = 8000;

const HEAVY: Plan['steps'][] = [
  [{ op: 'agg', by: ['region'], columns: { middle: 'median(price * qty)' } }],
  [{ op: 'agg', columns: { waves: 'sum(sin(price * customer) + cos(price + customer))' } }],
  [
    { op: 'agg', by: ['customer', 'qty'], columns: { n: 'count()' } },
    { op: 'agg', columns: { most: 'max(n)' } },
  ],
  [
    { op: 'sort', by: ['price', 'customer'] },
    { op: 'agg', columns: { check: 'sum(i % 7 * qty)' } },
  ],
];

/** The 99th percentile of light requests, while heavy queries keep every thread busy. */
export const load: Suite = {
  defaultRows: 10_000_000,
  async prepare(engines, rows) {
    const { server } = engines;
    await engines.addTable('orders', orders(rows));
    await engines.addTable('small', orders(10_000));
    await engines.addTable('medium', orders(1_000_000));
    for (const heavy of HEAVY) await server.query({ from: 'orders', steps: heavy }).run();
    const steps: Plan['steps'] = [{ op: 'agg', by: ['region'], columns: { revenue: 'sum(price * qty)' } }];
    const underLoad = (name: string, probe: () => Promise<unknown>): Benchmark => ({
      name: `${name}, p99 under load`,
      entrants: [],
      async ownFigures() {
        for (let run = 0; run < WARM_UP_RUNS; run++) await probe();
        return { Bodkin: await saturated(server, () => percentile99(probe)) };
      },
    });
    return [
      underLoad('/healthz', () => server.send('GET', '/healthz')),
      underLoad('Group 10,000 rows', server.query({ from: 'small', steps }).run),
      underLoad('Group 1,000,000 rows', server.query({ from: 'medium', steps }).run),
    ];
  },
};

async function saturated(server: Server, measure: () => Promise<number>): Promise<number> {
  let isOver = false;
  const callers = Array.from({ length: HEAVY_CALLERS }, async (_, caller) => {
    while (!isOver) await server.query({ from: 'orders', steps: HEAVY[caller % HEAVY.length] }).run();
  });
  const measuring = measure().finally(() => {
    isOver = true;
  });
  return (await Promise.all([measuring, ...callers]))[0];
}

/** Probes start on a schedule, and do not wait for each other: a stall then counts for every one that it delays. */
async function percentile99(probe: () => Promise<unknown>): Promise<number> {
  const timed = async (_: unknown, turn: number): Promise<number> => {
    await new Promise((resume) => setTimeout(resume, (turn * PROBE_MILLIS) / PROBES));
    const start = performance.now();
    await probe();
    return performance.now() - start;
  };
  const times = await Promise.all(Array.from({ length: PROBES }, timed));
  return times.sort((a, b) => a - b)[Math.floor(PROBES * 0.99)];
}
