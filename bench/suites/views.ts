import type { Plan } from 'bodkin';
import type { Benchmark, Entrant, Suite } from '../benchmark.ts';
import { orders } from '../tables.ts';

const NET = 'price * qty * (1 - discount)';
const APPENDED_ROWS = 1000;
const TOP_TEN: NonNullable<Plan['steps']> = [
  { op: 'sort', by: ['-net'] },
  { op: 'head', n: 10 },
];

/** A grouped view's refresh after an append, beside a full scan by the same plan. */
export const views: Suite = {
  defaultRows: 10_000_000,
  async prepare(engines, rows) {
    const { server, duckdb } = engines;
    await engines.addTable('orders', orders(rows));
    const firstRows = { from: 'orders', steps: [{ op: 'head', n: APPENDED_ROWS }] };
    const batch = Buffer.concat(await server.send('POST', '/v1/query?format=arrow', JSON.stringify(firstRows)));

    /** Both engines get the rows between two timed calls. */
    const append = async (): Promise<void> => {
      await duckdb.rows(`INSERT INTO orders ${orders(APPENDED_ROWS)}`);
      await server.send('POST', '/v1/tables/orders/rows', batch);
    };
    const compare = async (key: string, { isTop = false } = {}): Promise<Benchmark[]> => {
      const plan: Plan = {
        from: 'orders',
        steps: [
          { op: 'update', columns: [`net = ${NET}`] },
          { op: 'agg', by: [key], columns: { net: 'sum(net)', n: 'count()', meanPrice: 'avg(price)' } },
          ...(isTop ? TOP_TEN : []),
        ],
      };
      await server.send('PUT', `/v1/views/by_${key}`, JSON.stringify({ plan }));
      const peer = duckdb.query(`SELECT ${key}, sum(${NET}) AS net, count(*) AS n, avg(price) AS meanPrice
        FROM orders GROUP BY ${key} ORDER BY ${isTop ? 'net DESC LIMIT 10' : key}`);
      const refresh: Entrant['run'] = async () => {
        const result = JSON.parse(Buffer.concat(await server.send('GET', `/v1/views/by_${key}/rows`)).toString());
        return { answer: async () => result.rows, release: append };
      };
      return [
        { name: `By ${key}: a full scan`, entrants: [server.query(plan), peer] },
        { name: `By ${key}: a view, after 1,000 more rows`, entrants: [peer, { engine: 'Bodkin', run: refresh }] },
      ];
    };
    return [...(await compare('region')), ...(await compare('customer', { isTop: true }))];
  },
};
