import { join } from 'node:path';
import type { Benchmark, Entrant, Suite } from '../benchmark.ts';
import type { Engines } from '../engines/engines.ts';
import { orders } from '../tables.ts';
import { type Bundle, buildBundle } from '../workers/bundle.ts';
import { copyToBucket, Isolate, timeToAnswer } from '../workers/isolate.ts';
import { BY_REGION, FILTERED_SUM, ONE_REGION, TOP_CUSTOMERS } from './headline-queries.ts';

const QUERIES = [FILTERED_SUM, ONE_REGION, BY_REGION, TOP_CUSTOMERS];
const MB = 2 ** 20;
const ISOLATE_BYTES = 128 * MB;
const STARTS = 5;

type Start = (bundle: Bundle) => Promise<Isolate>;

/** The Worker on workerd over a local R2 bucket, beside DuckDB on one thread. It prints what is not a query's time. */
export const workers: Suite = {
  defaultRows: 10_000_000,
  async prepare(engines, rows) {
    const { duckdb, folder } = engines;
    const [store, bucket] = [join(folder, 'store'), join(folder, 'bucket')];
    await engines.addTable('orders', orders(rows).replace('SELECT', 'SELECT range::INTEGER AS id,'));
    await duckdb.rows('SET threads = 1');
    const views = await saveViews(engines);
    await copyToBucket(store, bucket);
    const plain = await buildBundle(join(folder, 'plain'), { BODKIN_BUNDLE: '' });
    const bundling = { BODKIN_STORE: store, BODKIN_BUNDLE: views.join(' ') };
    const bundled = await buildBundle(join(folder, 'bundled'), bundling);
    const start: Start = async (bundle) => {
      const isolate = await Isolate.start(bundle, bucket);
      engines.lastActions.push(() => isolate.stop());
      return isolate;
    };

    console.log(`- The bundle is ${megabytes(bundled.bytes)}, and ${megabytes(bundled.gzippedBytes)} gzipped.`);
    console.log(`- It adds ${(await startUpMillis(bundled)).toFixed(0)} ms to the first answer of an empty Worker.`);
    await reportColdReads(start, plain, rows);
    await reportMemory('With chained kernels', await start(plain));
    await reportMemory('With fused kernels', await start(bundled));
    console.log();

    const [chained, fused] = [await start(plain), await start(bundled)];
    return QUERIES.flatMap(({ name, steps, sql }, n): Benchmark[] => [
      { name: `${name}, plain`, entrants: [planOn(chained, steps), duckdb.query(sql)] },
      { name: `${name}, as a bundled view`, entrants: [viewOn(fused, views[n], rows), duckdb.query(sql)] },
    ]);
  },
};

/** A view keeps its totals. So each gets a filter that passes every row, with a param that no two calls share. */
async function saveViews({ server }: Engines): Promise<string[]> {
  const params = { most: { type: 'int32', default: 100 } };
  const saving = QUERIES.map(async ({ steps }, n) => {
    const plan = { from: 'orders', steps: [{ op: 'filter', where: 'qty <= $most' }, ...steps] };
    await server.send('PUT', `/v1/views/headline${n + 1}`, JSON.stringify({ params, plan }));
    return `headline${n + 1}`;
  });
  return Promise.all(saving);
}

function planOn(isolate: Isolate, steps: readonly object[]): Entrant {
  const run: Entrant['run'] = async () => {
    const result = await isolate.ask('/v1/query', { from: 'orders', steps });
    return { answer: async () => result.rows };
  };
  return { engine: 'Bodkin', run };
}

function viewOn(isolate: Isolate, view: string, rows: number): Entrant {
  let most = 100;
  const run: Entrant['run'] = async () => {
    const result = await isolate.ask(`/v1/views/${view}/rows?most=${most++}`);
    if (result.stats.rowsScanned !== rows) throw new Error(`The view scanned ${result.stats.rowsScanned} rows.`);
    return { answer: async () => result.rows };
  };
  return { engine: 'Bodkin', run };
}

async function startUpMillis(bundle: Bundle): Promise<number> {
  let [ours, empty] = [Infinity, Infinity];
  for (let n = 0; n < STARTS; n++) {
    ours = Math.min(ours, await timeToAnswer(bundle));
    empty = Math.min(empty, await timeToAnswer());
  }
  return ours - empty;
}

/** `qty` is stored in a byte a row, and `id` in four. */
async function reportColdReads(start: Start, bundle: Bundle, rows: number): Promise<void> {
  const total = { op: 'agg', columns: { total: 'sum(qty)' } };
  const cases = {
    'one column of every row': [total],
    'two columns of the last 1% of rows': [{ op: 'filter', where: `id >= ${rows * 0.99}` }, total],
  };
  for (const [what, steps] of Object.entries(cases)) {
    const isolate = await start(bundle);
    await isolate.ask('/v1/query', { from: 'orders', steps });
    const { segments, segmentBytes } = await isolate.probe();
    console.log(`- For ${what}, a cold isolate reads ${megabytes(segmentBytes)} of ${segments} segment(s) in R2.`);
    await isolate.stop();
  }
}

/** From cold, through a SELECT, which loads the parser, and each query three times. */
async function reportMemory(setting: string, isolate: Isolate): Promise<void> {
  const heapBytes = await isolate.peakHeapBytes(async () => {
    await isolate.ask('/v1/sql', { sql: 'SELECT count(*) FROM orders' });
    for (const { steps } of QUERIES) for (let n = 0; n < 3; n++) await planOn(isolate, steps).run();
  });
  const { wasmBytes, readingBytes } = await isolate.probe();
  const total = wasmBytes + heapBytes + readingBytes;
  const parts = `${megabytes(wasmBytes)} of Wasm, ${megabytes(heapBytes)} of heap and ${megabytes(readingBytes)} being read`;
  console.log(`- ${setting}, the isolate's peaks add up to ${megabytes(total)}: ${parts}.`);
  await isolate.stop();
  if (total <= ISOLATE_BYTES) return;
  console.error(`${setting}, the isolate takes more than ${megabytes(ISOLATE_BYTES)}.`);
  process.exitCode = 1;
}

function megabytes(bytes: number): string {
  return `${(bytes / MB).toFixed(1)} MB`;
}
