import type { Suite } from '../benchmark.ts';
import { orders } from '../tables.ts';
import { BY_REGION, FILTERED_SUM, NET, ONE_REGION, TOP_CUSTOMERS } from './headline-queries.ts';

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
        name: FILTERED_SUM.name,
        entrants: [
          server.query({ from: 'orders', steps: FILTERED_SUM.steps }),
          duckdb.query(FILTERED_SUM.sql),
          ...polars.query(() =>
            frame()
              .filter(col('price').gt(100).and(col('qty').lt(5)))
              .select(sumNet),
          ),
        ],
      },
      {
        name: ONE_REGION.name,
        entrants: [
          server.query({ from: 'orders', steps: ONE_REGION.steps }),
          duckdb.query(ONE_REGION.sql),
          ...polars.query(() =>
            frame()
              .filter(col('region').eq(lit('EU')))
              .select(count, meanPrice, col('qty').max().alias('maxQty'), sumNet),
          ),
        ],
      },
      {
        name: BY_REGION.name,
        entrants: [
          server.query({ from: 'orders', steps: BY_REGION.steps }),
          duckdb.query(BY_REGION.sql),
          ...polars.query(() => frame().groupBy('region').agg(sumNet, count, meanPrice).sort('region')),
        ],
      },
      {
        name: TOP_CUSTOMERS.name,
        entrants: [
          server.query({ from: 'orders', steps: TOP_CUSTOMERS.steps }),
          duckdb.query(TOP_CUSTOMERS.sql),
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
