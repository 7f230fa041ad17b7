import { describe, expect, test } from 'vitest';
import { Client, generated, SECRET } from '../service/support/client.ts';
import { pageDuringAppends } from './paging.ts';

/** The OData part of what every runtime must do. */
export function describeOData(urlOf: () => string) {
  describe('OData', () => {
    test('asks for Basic credentials, and then gives its metadata', async () => {
      const refusal = await fetch(`${urlOf()}/odata/`);
      expect([refusal.status, refusal.headers.get('www-authenticate')]).toEqual([401, expect.stringMatching(/^Basic/)]);
      expect(await refusal.json()).toMatchObject({ error: { code: 'unauthorized' } });
      const authorization = `Basic ${btoa(`excel:${SECRET}`)}`;
      const { headers, text } = await new Client(urlOf()).get('/odata/%24metadata', { authorization });
      expect([headers.get('odata-version'), headers.get('content-type')]).toEqual(['4.0', 'application/xml']);
      expect(text).toContain('<EntitySet Name="orders"');
    });

    test('is read-only', async () => {
      const { status, json } = await new Client(urlOf()).call('POST', '/odata/orders', '{}');
      expect([status, json.error.code]).toEqual([405, 'invalid_request']);
    });

    test('pages a long result unasked', async () => {
      const api = new Client(urlOf());
      await api.call('PUT', '/v1/tables/long_feed', await api.export(generated(20_001, 'n = i'), 'arrow'));
      const { json } = await api.get('/odata/long_feed');
      expect(json.value).toHaveLength(20_000);
      const last = await api.get(json['@odata.nextLink'].replace(urlOf(), ''));
      expect(last.json).toEqual({ '@odata.context': json['@odata.context'], value: [{ n: 20_000, RowId: 20_000 }] });
    });

    test('gives an independent client every row once, during appends', async () => {
      expect(await pageDuringAppends(urlOf(), 2000, 700)).toEqual({ pages: 5, appended: 5 });
    });
  });
}
