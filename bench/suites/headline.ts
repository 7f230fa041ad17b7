import type { Suite } from '../benchmark.ts';
import { orders } from '../tables.ts';

const NET = 'price * qty * (1 - discount)';

export const headline: Suite = {
  defaultRows: 10_000_000,
  async prepare(engines, rows) {
    await engines.addTable('orders', orders(rows));
    const { server, library, duckdb, polars } = engines;
    const { col, lit, len } = polars.pl;
    const frame = () => polars.table('orders').lazy();
    const discounted = lit(1).sub(col('discount'));
    const net = col('price').mul(col('qty')).mul(discounted);
    const [count, meanPrice] = [len().alias('n'), col('price').mean().alias('meanPrice')];
    const sumNet = net.sum().alias('net');

    return [
      {
        name: '1. Filtered sum',
        entrants: [
          server.query({
            from: 'orders',
            steps: [
              { op: 'filter', where: 'price > 100 && qty < 5' },
              { op: 'agg', columns: { net: `sum(${NET})` } },
            ],
          }),
          duckdb.query(`SELECT sum(${NET}) AS net FROM orders WHERE price > 100 AND qty < 5`),
          ...polars.query(() =>
            frame()
              .filter(col('price').gt(100).and(col('qty').lt(5)))
              .select(sumNet),
          ),
        ],
      },
      {
        name: '2. Four totals for one region',
        entrants: [
          server.query({
            from: 'orders',
            steps: [
              { op: 'filter', where: "region == 'EU'" },
              { op: 'agg', columns: { n: 'count()', meanPrice: 'avg(price)', maxQty: 'max(qty)', net: `sum(${NET})` } },
            ],
          }),
          duckdb.query(`SELECT count(*) AS n, avg(price) AS meanPrice, max(qty) AS maxQty, sum(${NET}) AS net
            FROM orders WHERE region = 'EU'`),
          ...polars.query(() =>
            frame()
              .filter(col('region').eq(lit('EU')))
              .select(count, meanPrice, col('qty').max().alias('maxQty'), sumNet),
          ),
        ],
      },
      {
        name: '3. Three totals by region',
        entrants: [
          server.query({
            from: 'orders',
            steps: [
              { op: 'agg', by: ['region'], columns: { net: `sum(${NET})`, n: 'count()', meanPrice: 'avg(price)' } },
            ],
          }),
          duckdb.query(`SELECT region, sum(${NET}) AS net, count(*) AS n, avg(price) AS meanPrice
            FROM orders GROUP BY region ORDER BY region`),
          ...polars.query(() => frame().groupBy('region').agg(sumNet, count, meanPrice).sort('region')),
        ],
      },
      {
        name: '4. Top 10 customers',
        entrants: [
          server.query({
            from: 'orders',
            steps: [
              { op: 'agg', by: ['customer'], columns: { net: `sum(${NET})`, n: 'count()' } },
              { op: 'sort', by: ['-net'] },
              { op: 'head', n: 10 },
            ],
          }),
          duckdb.query(`SELECT customer, sum(${NET}) AS net, count(*) AS n
            FROM orders GROUP BY customer ORDER BY net DESC LIMIT 10`),
          ...polars.query(() => frame().groupBy('customer').agg(sumNet, count).sort('net', true).head(10)),
        ],
      },
      {
        name: '5. Filter into a new table',
        entrants: [
          library.collect(async () => {
            const dear = library.tables.orders.filter('price > 900');
            return dear.collectAsync().finally(() => dear.dispose());
          }),
          duckdb.collect('FROM orders WHERE price > 900'),
          ...polars.collect(() => frame().filter(col('price').gt(900))),
        ],
      },
      {
        // Bodkin shares the other columns with the source, so the peers are asked for the new column alone.
        name: '6. New column',
        entrants: [
          library.collect(() => library.tables.orders.deriveAsync('net', NET), { columns: ['net'] }),
          duckdb.collect(`SELECT ${NET} AS net FROM orders`),
          ...polars.collect(() => frame().select(net.alias('net'))),
        ],
      },
    ];
  },
};
