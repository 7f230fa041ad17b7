import type { Plan } from 'bodkin';
import type { Benchmark, EngineName, Entrant, Row, Suite } from '../benchmark.ts';
import { burst } from '../engines/burst.ts';
import { orders } from '../tables.ts';

const REQUESTS = 1000;
/** A server's JavaScript is not fully compiled until it has answered several thousand requests. */
const WARM_UP_MILLIS = 3000;

const FILTER = { op: 'filter', where: 'price > least' } as const;

const QUERIES: readonly { name: string; steps: Plan['steps']; sql: string }[] = [
  {
    name: 'Filtered sum',
    steps: [FILTER, { op: 'agg', columns: { total: 'sum(price * qty)' } }],
    sql: 'SELECT sum(price * qty) AS total FROM orders WHERE price > $1',
  },
  {
    name: 'Totals by region',
    steps: [FILTER, { op: 'agg', by: ['region'], columns: { total: 'sum(price * qty)', mean: 'avg(qty)' } }],
    sql: `SELECT region, sum(price * qty) AS total, avg(qty) AS mean
      FROM orders WHERE price > $1 GROUP BY region ORDER BY region`,
  },
  {
    name: 'Top 10 rows',
    steps: [FILTER, { op: 'sort', by: ['-price', 'customer'] }, { op: 'head', n: 10 }],
    sql: 'FROM orders WHERE price > $1 ORDER BY price DESC, customer LIMIT 10',
  },
];

/** The time for 1,000 uncached queries on a small table, 16 at once, with each engine behind the same HTTP server. */
export const requests: Suite = {
  defaultRows: 10_000,
  async prepare(engines, rows, wanted) {
    await engines.addTable('orders', orders(rows));
    const { origin: peer } = await engines.startDuckDbServer(`CREATE TABLE orders AS ${orders(rows)}`);
    const compare = ({ name, steps, sql }: (typeof QUERIES)[number], varies: boolean): Benchmark => ({
      name: `${name}, ${varies ? 'each with a new param' : 'repeated'}`,
      entrants: [
        entrant('Bodkin', `${engines.server.origin}/v1/query`, varies, (least) => ({
          from: 'orders',
          steps,
          params: { least },
        })),
        entrant('DuckDB', peer, varies, (least) => ({ sql, params: [least] })),
      ],
    });
    const benchmarks = [false, true].flatMap((varies) => QUERIES.map((query) => compare(query, varies)));
    const entrants = benchmarks.filter(({ name }) => wanted.test(name)).flatMap((benchmark) => benchmark.entrants);
    for (const name of ['Bodkin', 'DuckDB']) await warmUp(entrants.filter(({ engine }) => engine === name));
    return benchmarks;
  },
};

async function warmUp(entrants: readonly Entrant[]): Promise<void> {
  const deadline = performance.now() + WARM_UP_MILLIS;
  for (let turn = 0; entrants.length > 0 && performance.now() < deadline; turn++) {
    await (await entrants[turn % entrants.length].run()).release?.();
  }
}

function entrant(engine: EngineName, url: string, varies: boolean, bodyOf: (least: number) => object): Entrant {
  let count = 0;
  // The first answer is the one that is compared, so its param stays the same.
  const nextBodies = (): string[] =>
    Array.from({ length: REQUESTS }, (_, n) =>
      JSON.stringify(bodyOf((10_001 + (varies && n ? ++count % 60_000 : 0)) / 100)),
    );
  let bodies = nextBodies();
  const release = async (): Promise<void> => {
    bodies = nextBodies();
  };
  const run: Entrant['run'] = async () => {
    const text = await burst(url, bodies);
    return { answer: async (): Promise<Row[]> => JSON.parse(text).rows, release };
  };
  return { engine, run };
}
