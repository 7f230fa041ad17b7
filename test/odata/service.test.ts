import { XMLParser } from 'fast-xml-parser';
import { Hono } from 'hono';
import { describe, expect, test } from 'vitest';
import { createApp } from '../../api/app.ts';
import { holding, tenant } from '../access/tokens.ts';
import { Client, SECRET } from '../service/support/client.ts';
import { saveView } from '../views/support.ts';
import { keysFor, pathOf, putFormulas, read, valueFor, withOrders } from './support.ts';

const PAGES_OF_TWO = { prefer: 'odata.maxpagesize=2' };

/** Each entity set's key, and its properties' attributes. */
async function modelOf(api: Client) {
  const isArray = (name: string, _path: unknown, _isLeaf: boolean, isAttribute: boolean) =>
    !isAttribute && ['EntityType', 'EntitySet', 'Property'].includes(name);
  const parser = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: '', removeNSPrefix: true, isArray });
  const { Schema } = parser.parse((await read(api, '$metadata')).text).Edmx.DataServices;
  const model: Record<string, { key: string; properties: Record<string, string>[] }> = {};
  for (const { Name, EntityType } of Schema.EntityContainer?.EntitySet ?? []) {
    const type = Schema.EntityType.find((each: { Name: string }) => `${Schema.Namespace}.${each.Name}` === EntityType);
    model[Name] = { key: type.Key.PropertyRef.Name, properties: type.Property };
  }
  return model;
}

describe('the model', () => {
  test('gives each type its facets', async () => {
    const api = await withOrders();
    const types = ['int8', 'uint16', 'uint64', 'float32', 'decimal(9,2)', 'timestamp(ms)', 'time(ns)', 'list<bool>'];
    await putFormulas(api, 'typed', Object.fromEntries(types.map((type, n) => [`c${n}`, `cast(null, '${type}')`])));
    expect((await modelOf(api)).typed.properties.map(({ Name, ...facets }) => facets)).toEqual([
      { Type: 'Edm.SByte' },
      { Type: 'Edm.Int32' },
      { Type: 'Edm.Decimal', Precision: '20', Scale: '0' },
      { Type: 'Edm.Single' },
      { Type: 'Edm.Decimal', Precision: '9', Scale: '2' },
      { Type: 'Edm.DateTimeOffset', Precision: '3' },
      { Type: 'Edm.TimeOfDay', Precision: '9' },
      { Type: 'Edm.String' },
      { Type: 'Edm.Int64', Nullable: 'false' },
    ]);
  });

  test('gives any column a name of its own, which queries use', async () => {
    const api = await withOrders();
    const columns = ['a b', 'a_b', 'a-b', '2024', '<&>', 'null', 'größe', '__proto__', 'i', 'rowid', 'x'.repeat(200)];
    const names = ['a_b_2', 'a_b', 'a_b_3', '_2024', '_', '_null', 'größe', '__proto__', 'i', 'rowid', 'x'.repeat(120)];
    await api.put('odd', `${columns.join()}\n${columns.map((_, n) => n + 10).join()}\n`);
    const { key, properties } = (await modelOf(api)).odd;
    expect([key, properties.map(({ Name }) => Name)]).toEqual(['RowId_2', [...names, 'RowId_2']]);
    const rows = await valueFor(api, 'odd', { $filter: names.map((name, n) => `${name} eq ${n + 10}`).join(' and ') });
    expect(Object.entries(rows[0])).toEqual([...names.map((name, n) => [name, n + 10]), ['RowId_2', 0]]);
  });

  test("keeps a table's address when one with a like name comes", async () => {
    const api = await withOrders();
    await api.put('sales-2024', 'n\n1');
    const { url } = (await valueFor(api, '')).find(({ title }: { title: string }) => title === 'sales-2024');
    await Promise.all([api.put('sales_2024', 'n\n2'), api.put('sales 2024', 'n\n3')]);
    expect(url).toMatch(/^sales_2024_\w+$/);
    expect(await valueFor(api, url)).toEqual([{ n: 1, RowId: 0 }]);
    expect(await valueFor(api, 'sales-2024')).toEqual([{ n: 1, RowId: 0 }]);
    expect(Object.keys(await modelOf(api))).toHaveLength(4);
  });

  test('has views, whose params come from the URL', async () => {
    const api = await withOrders();
    const steps = [
      { op: 'filter', where: 'region == $area' },
      { op: 'select', columns: ['price'] },
    ];
    await saveView(api, 'prices', { params: { area: { type: 'string' } }, plan: { from: 'orders', steps } });
    expect((await modelOf(api)).prices.properties.map(({ Name }) => Name)).toEqual(['price', 'RowId']);
    expect(await valueFor(api, 'prices', { area: 'EU', $filter: 'price gt 20' })).toEqual([{ price: 30, RowId: 1 }]);
    expect((await read(api, 'prices')).json.error.message).toContain('area');
    expect((await read(api, 'prices', { area: 'EU', top: '1' })).status).toBe(400);
  });

  test('has no rows for a view that merges nothing', async () => {
    const api = await withOrders();
    expect((await saveView(api, 'none', { plan: { from: [null] } })).status).toBe(200);
    expect((await read(api, 'none', { $count: 'true' })).json).toMatchObject({ '@odata.count': 0, value: [] });
  });
});

describe('a token', () => {
  test('sees only what it may read', async () => {
    const api = await withOrders();
    await api.put('secret-plans', 'n\n1');
    const hidden = Object.keys(await modelOf(api))[1];
    const reader = holding(api, { scopes: ['read:orders'] });
    expect(Object.keys(await modelOf(reader))).toEqual(['orders']);
    expect(await valueFor(reader, '')).toMatchObject([{ name: 'orders' }]);
    for (const resource of [hidden, 'secret-plans(0)', 'secret-plans/$count', 'missing']) {
      expect((await read(reader, resource)).status).toBe(403);
    }
    expect((await read(reader, hidden)).text).not.toContain('secret-plans');
    expect(await modelOf(holding(api, { scopes: ['read:nothing'] }))).toEqual({});
  });

  test("has its rows filtered before they are keyed or counted, and cannot use another's link", async () => {
    const api = await withOrders();
    await api.put('orders', 'tenant,n\nb,1\na,2\nb,3\na,4\na,5\n');
    const [a, b] = ['a', 'b'].map((name) => holding(api, tenant(name)));
    expect(await keysFor(a, 'orders', {})).toEqual([0, 1, 2]);
    expect((await read(a, 'orders(0)')).json.n).toBe(2);
    expect([(await read(a, 'orders/$count')).text, (await read(b, 'orders/$count')).text]).toEqual(['3', '2']);
    const next = pathOf((await read(a, 'orders', {}, PAGES_OF_TWO)).json['@odata.nextLink']);
    expect((await a.get(next)).json.value).toMatchObject([{ n: 5 }]);
    expect((await b.get(next)).status).toBe(400);
  });
});

describe('pages', () => {
  test('come from one version, with one count, and stop at $top', async () => {
    const api = await withOrders();
    await api.put('numbers', 'n\n1\n2\n3\n4\n5\n6\n7');
    const options = { $orderby: 'n desc', $skip: '1', $top: '5', $count: 'true' };
    const pages = [(await read(api, 'numbers', options, PAGES_OF_TWO)).json];
    for (const page of pages) {
      await api.append('numbers', 'n\n9');
      if (page['@odata.nextLink']) pages.push((await api.get(pathOf(page['@odata.nextLink']))).json);
    }
    expect(pages.map(({ value }) => value.map(({ n }: { n: number }) => n))).toEqual([[6, 5], [4, 3], [2]]);
    expect(pages.map((page) => page['@odata.count'])).toEqual([7, 7, 7]);
  });

  test.each([
    [{}, 'http://localhost/data'],
    [{ 'x-forwarded-proto': 'https' }, 'https://localhost/data'],
    [{ 'x-forwarded-host': 'bi.test:8443, inner', 'x-forwarded-prefix': '/api/' }, 'http://bi.test:8443/api/data'],
    [{ forwarded: 'for=a;proto=https;host="bi.test", for=b;host=inner' }, 'https://bi.test/data'],
    [{ 'x-forwarded-host': 'a/b', 'x-forwarded-proto': 'ftp', 'x-forwarded-prefix': '@c' }, 'http://localhost/data'],
  ])('of a mounted app link right behind %j', async (headers, base) => {
    const { catalog } = await withOrders();
    const api = new Client(new Hono().route('/data', createApp({ catalog, secret: SECRET })));
    const { json } = await api.get('/data/odata/orders?$select=qty', { ...PAGES_OF_TWO, ...headers });
    expect(json['@odata.nextLink'].split('&$skiptoken=')[0]).toBe(`${base}/odata/orders?$select=qty`);
    for (const root of ['/data/odata', '/data/odata/']) {
      expect((await api.get(root, headers)).json['@odata.context']).toBe(`${base}/odata/$metadata`);
    }
  });
});
