import { expect, test } from 'vitest';
import { from } from '../../client/index.ts';
import { MemoryStore } from '../../engine/index.ts';
import { Trino } from '../../infra/trino/trino.ts';
import { replica } from '../service/support/replica.ts';
import { createOnTrino, register, TRINO_URL } from './support.ts';

test.skipIf(!TRINO_URL)('unpivot runs on the rows that Trino has filtered', { timeout: 60_000 }, async () => {
  const api = replica(new MemoryStore(), { cluster: new Trino({ url: TRINO_URL }) });
  const rows = 'SELECT * FROM (VALUES (3, 5, 50), (1, 1, 10), (2, 3, NULL)) t(id, a, b)';
  await register(api, 'far', await createOnTrino(rows));
  const plan = from('far')
    .sort('id')
    .unpivot({ keep: ['id'] })
    .filter('id > 1');
  const { json } = await api.call('POST', '/v1/query', JSON.stringify(plan));
  expect(json.rows.map(Object.values)).toEqual([
    [2, 'a', 3],
    [3, 'a', 5],
    [2, 'b', null],
    [3, 'b', 50],
  ]);
  expect((await api.call('POST', '/v1/explain', JSON.stringify(plan))).json.plan).toMatch(/unpivot.*trino.*WHERE/s);
});
