import { expect, test } from 'vitest';
import { TableEngine } from '../../engine/library/engine.ts';
import { testRuntime } from '../support/query.ts';

test('the library runs SQL over its tables', async () => {
  const engine = new TableEngine(testRuntime());
  const Orders = engine.table({ region: ['EU', 'US', 'EU'], qty: [1, 2, 3] }).updateView('twice = qty * 2');
  const result = await engine.sql(
    'SELECT region, sum(twice) AS n FROM orders WHERE qty <> $1 GROUP BY 1',
    { Orders },
    [2],
  );
  expect(result.toRows()).toEqual([{ region: 'EU', n: 8 }]);
  await expect(engine.sql('SELECT * FROM order_', { Orders })).rejects.toThrow('"Orders"');
});
