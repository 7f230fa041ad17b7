import type { Benchmark, Entrant, Suite } from '../benchmark.ts';
import { orders } from '../tables.ts';

const QUERIES = [
  {
    name: 'A filtered page of 20,000 rows',
    options: { $filter: 'price gt 500', $select: 'customer,price,qty,RowId', $top: '20000' },
    sql: 'SELECT customer, price, qty, rowid AS RowId FROM orders WHERE price > 500 LIMIT 20000',
  },
  {
    name: 'Top 100 rows',
    options: { $orderby: 'price desc,RowId', $select: 'customer,price,RowId', $top: '100' },
    sql: 'SELECT customer, price, rowid AS RowId FROM orders ORDER BY price DESC, rowid LIMIT 100',
  },
  {
    name: 'Totals by region',
    options: {
      $apply: 'filter(qty ne 1)/groupby((region),aggregate(price mul qty with sum as total))',
      $orderby: 'region',
    },
    sql: `SELECT region, sum(price * qty) AS total FROM orders WHERE qty IS DISTINCT FROM 1
      GROUP BY region ORDER BY region NULLS FIRST`,
  },
] as const;

/** What a BI tool asks, from the request's first byte to the parsed rows. */
export const odata: Suite = {
  defaultRows: 10_000_000,
  async prepare(engines, rows) {
    await engines.addTable('orders', orders(rows));
    return QUERIES.map(({ name, options, sql }): Benchmark => {
      const run: Entrant['run'] = async () => {
        const body = await engines.server.send('GET', `/odata/orders?${new URLSearchParams(options)}`);
        const { value } = JSON.parse(Buffer.concat(body).toString());
        return { answer: async () => value };
      };
      return { name, entrants: [{ engine: 'Bodkin', run }, engines.duckdb.query(sql)] };
    });
  },
};
