import { beforeAll, describe, expect, test } from 'vitest';
import type { Client } from '../service/support/client.ts';
import { addView, readView, saveView, subscribe, tokenFor } from './support.ts';

const SALES =
  'tenant,region,price,at\na,EU,10,2024-01-01T00:00:00Z\nb,US,20,2024-01-02T00:00:00Z\na,UK,30,2024-01-03T00:00:00Z\n';
const TOTAL = { op: 'agg', columns: { total: 'sum(price)' } };

/** What views must do on every runtime. */
export function describeViews(client: () => Client) {
  let api: Client;
  beforeAll(async () => {
    api = client();
    await api.put('sales', SALES);
  });

  describe('a view', () => {
    test('is saved, listed, described, called with params, and dropped', async () => {
      const definition = {
        plan: { from: 'sales', steps: [{ op: 'filter', where: 'region in regions && at >= since' }, TOTAL] },
        params: { regions: { type: 'list<string>', default: ['EU', 'UK'] }, since: { type: 'timestamp' } },
        description: 'Sales since a time',
      };
      const saved = { name: 'since', version: 1, columns: [{ name: 'total', type: 'int64' }], ...definition };
      expect((await saveView(api, 'since', definition)).json).toEqual(saved);
      expect((await api.get('/v1/views/since')).json).toEqual(saved);
      expect((await api.get('/v1/views')).json.views).toContainEqual({ ...saved, plan: undefined });
      expect((await api.get('/v1/tables')).text).not.toContain('since');

      expect((await readView(api, 'since', 'since=0')).rows).toEqual([{ total: 40 }]);
      expect((await readView(api, 'since', 'since=2024-01-02&regions=US,EU')).rows).toEqual([{ total: 20 }]);
      expect((await api.get('/v1/views/since/rows?since=1704240000000&format=csv')).text).toMatch(/^total\r?\n30/);
      expect(await api.rows({ table: 'since', params: { since: 0, regions: ['US'] } })).toEqual([{ total: 20 }]);
      expect((await api.get('/v1/views/since/rows')).json.detail).toMatch(/"since".* is required/);

      expect((await api.call('DELETE', '/v1/views/since')).status).toBe(204);
      expect((await api.get('/v1/views/since/rows')).status).toBe(404);
    });

    test('may be written in SQL', async () => {
      const sql = 'SELECT sum(price) AS total FROM Sales WHERE price >= $least';
      expect((await saveView(api, 'dear', { sql, params: { least: { type: 'int64' } } })).json.version).toBe(1);
      expect((await readView(api, 'dear', 'least=20')).rows).toEqual([{ total: 50 }]);
      expect((await readView(api, 'dear', 'least=30')).rows).toEqual([{ total: 30 }]);
    });

    test('pays only for new rows, and answers 304 until there are some', async () => {
      await api.put('growing', SALES);
      await addView(api, 'grown', 'growing', [TOTAL]);
      const path = '/v1/views/grown/rows';
      const unchanged = { 'if-none-match': (await api.get(path)).headers.get('etag') ?? '' };
      expect((await api.get(path, unchanged)).status).toBe(304);
      expect((await api.get(path)).json.stats).toMatchObject({ rowsScanned: 0, cached: true });
      await api.append('growing', 'tenant,region,price,at\nb,EU,5,2024-01-04T00:00:00Z');
      const { rows, stats } = (await api.get(path, unchanged)).json;
      expect([rows, stats.rowsScanned, stats.rowsReused]).toEqual([[{ total: 65 }], 1, 3]);
    });

    test('is an operation of its own for a token that may read it', async () => {
      const params = { who: { type: 'string' }, least: { type: 'int32', default: 0 } };
      await addView(api, 'own', 'sales', [{ op: 'filter', where: 'tenant == who && price > least' }, TOTAL], params);
      await addView(api, 'other', 'sales');
      const token = await tokenFor(api, { scopes: ['read:own'], params: { who: 'a' } });
      const { paths } = (await api.get('/openapi.json', token)).json;
      const { parameters, responses } = paths['/v1/views/own/rows'].get;
      expect(parameters[0]).toMatchObject({ name: 'least', required: false, schema: { type: 'integer', default: 0 } });
      const row = responses[200].content['application/json'].schema.properties.rows.items;
      expect(row.properties.total.type).toEqual(['integer', 'null']);
      expect(paths['/v1/views/other/rows']).toBeUndefined();
      expect((await api.get('/openapi.json', { authorization: '' })).text).not.toContain('/v1/views/own');
      expect((await readView(api, 'own', 'who=b', token)).rows).toEqual([{ total: 40 }]);
    });

    test('sends its result to each subscriber, now and after an append', async () => {
      await api.put('ticks', 'price\n1');
      await addView(api, 'ticked', 'ticks', [TOTAL]);
      const streams = [await subscribe(api, 'ticked'), await subscribe(api, 'ticked')];
      for (const { next } of streams) expect(await next()).toMatchObject({ event: 'result', rows: [{ total: 1 }] });
      await api.append('ticks', 'price\n2');
      for (const { next } of streams) expect(await next()).toMatchObject({ event: 'result', rows: [{ total: 3 }] });
      await streams[0].close();
      await api.call('DELETE', '/v1/views/ticked');
      expect(await streams[1].next()).toMatchObject({ event: 'error', code: 'not_found' });
      expect(await streams[1].next()).toBeUndefined();
    });
  });
}
