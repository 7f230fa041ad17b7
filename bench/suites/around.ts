import { join } from 'node:path';
import type { Benchmark, Entrant, Suite } from '../benchmark.ts';
import { DuckDb } from '../engines/duckdb.ts';
import type { Engines } from '../engines/engines.ts';
import { orders } from '../tables.ts';
import { wideTables } from '../wide/tables.ts';
import { BY_REGION } from './headline-queries.ts';

/** What surrounds a query that is warm: a plan that is new, a process that is new, and the memory that tables take. */
export const around: Suite = {
  defaultRows: 10_000_000,
  async prepare(engines, rows) {
    await engines.addTable('orders', orders(rows));
    return [
      newPlans(engines),
      footprint(engines, 'orders', orders(rows)),
      footprint(engines, 'events', wideTables(rows).events),
      await afterRestart(engines),
    ];
  },
};

/** The same text as a formula and as SQL. No two of the first 10,000 have the same shape. */
function question(number: number): { where: string; total: string } {
  let left = number;
  const next = (choices: readonly string[]): string => {
    const choice = choices[left % choices.length];
    left = Math.floor(left / choices.length);
    return choice;
  };
  const column = (): string => next(['price', 'qty', 'discount']);
  const operator = (): string => next(['*', '+', '-']);
  const total = `sum(${[column, operator, column, operator, column, operator, column].map((part) => part()).join(' ')})`;
  return { total, where: `${next(['price', 'qty', 'customer'])} ${next(['>', '<>'])} 4` };
}

function newPlans({ server, duckdb }: Engines): Benchmark {
  let [ours, theirs] = [0, 0];
  const bodkin: Entrant['run'] = () => {
    const { where, total } = question(ours++);
    const steps = [{ op: 'filter', where } as const, { op: 'agg', columns: { total } } as const];
    return server.query({ from: 'orders', steps }).run();
  };
  const peer: Entrant['run'] = () => {
    const { where, total } = question(theirs++);
    return duckdb.query(`SELECT ${total} AS total FROM orders WHERE ${where}`).run();
  };
  return {
    name: 'The first run of a new plan',
    entrants: [
      { engine: 'Bodkin', run: bodkin },
      { engine: 'DuckDB', run: peer },
    ],
  };
}

/** Each engine reads its own files from the page cache. Starting is not timed. */
async function afterRestart(engines: Engines): Promise<Benchmark> {
  const { server, duckdb, threads, folder } = engines;
  const path = join(folder, 'restarted.duckdb');
  await duckdb.rows(`ATTACH '${path}' AS saved; CREATE TABLE saved.orders AS FROM orders; DETACH saved`);
  const restart = (): Promise<void> => server.stop().then(() => server.start());
  const bodkin: Entrant['run'] = async () => {
    const { answer } = await server.query({ from: 'orders', steps: BY_REGION.steps }).run();
    return { answer, release: restart };
  };
  let reopened = await DuckDb.open(threads, path);
  const reopen = async (): Promise<void> => {
    reopened.close();
    reopened = await DuckDb.open(threads, path);
  };
  engines.lastActions.push(async () => reopened.close());
  const peer: Entrant['run'] = async () => {
    const rows = await reopened.rows(BY_REGION.sql);
    return { answer: async () => rows, release: reopen };
  };
  return {
    name: 'The first query after a restart',
    entrants: [
      { engine: 'Bodkin', run: bodkin },
      { engine: 'DuckDB', run: peer },
    ],
  };
}

/** What each engine's own count of its memory grows by. */
function footprint(engines: Engines, name: string, select: string): Benchmark {
  const used = async (): Promise<number[]> => {
    const metrics = Buffer.concat(await engines.server.send('GET', '/metrics')).toString();
    const [{ bytes }] = await engines.duckdb.rows('SELECT sum(memory_usage_bytes) AS bytes FROM duckdb_memory()');
    return [Number(/^bodkin_memory_used_bytes (\d+)/m.exec(metrics)?.[1]), Number(bytes)];
  };
  const ownFigures: Benchmark['ownFigures'] = async () => {
    const before = await used();
    await engines.addTable(`weighed_${name}`, select);
    const [Bodkin, DuckDB] = (await used()).map((bytes, engine) => (bytes - before[engine]) / 1e6);
    return { Bodkin, DuckDB };
  };
  return { name: `Megabytes of the table ${name}`, entrants: [], ownFigures };
}
