import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { tableFromIPC } from 'apache-arrow';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import * as schemas from '../../openapi/schemas.ts';
import { describeAccess, PAGE_ORIGIN } from '../access/api-suite.ts';
import { describeOData } from '../odata/api-suite.ts';
import { describeViews } from '../views/api-suite.ts';
import { describeSql } from './sql-suite.ts';
import { Client, generated, SECRET } from './support/client.ts';
import { startFileServer } from './support/file-server.ts';
import type { Running } from './support/servers.ts';

const ORDERS = 'region,price,qty\nEU,10.5,1\nUS,20,2\nEU,30,3\n';
const BY_REGION = { op: 'agg', by: ['region'], columns: { revenue: 'sum(price * qty)' } };

/** What every runtime must do. `start` is given the variables to run with. */
export function describeApi(start: (variables: Record<string, string>) => Promise<Running>, { streams = true } = {}) {
  let server: Running;
  let origin: Awaited<ReturnType<typeof startFileServer>>;
  let api: Client;

  beforeAll(async () => {
    origin = await startFileServer();
    server = await start({
      BODKIN_SECRET: SECRET,
      BODKIN_ALLOW_SOURCE: `${origin.url}/public`,
      BODKIN_ALLOW_ORIGIN: PAGE_ORIGIN,
    });
    api = new Client(server.url);
    await api.put('orders', ORDERS);
  });
  afterAll(() => Promise.all([server?.stop(), origin.stop()]));

  describe('SQL', () => describeSql(() => api));

  describe('views', () => describeViews(() => api));

  describeAccess(() => server.url);

  describeOData(() => server.url);

  describe('the service', () => {
    test('describes itself without a token', async () => {
      const open = async (path: string) => (await fetch(server.url + path)).json();
      expect(await open('/healthz')).toEqual({ status: 'ok' });
      expect(await open('/openapi.json')).toHaveProperty(['paths', '/v1/query', 'post']);
      const { functions } = schemas.functionList.parse(await open('/v1/functions'));
      expect(functions.map(({ name }) => name)).toContain('sum');
    });

    test('takes the secret as a bearer token or a Basic password, and nothing else', async () => {
      const statusWith = async (authorization: string) => (await api.get('/v1/tables', { authorization })).status;
      expect(await statusWith(`Basic ${btoa(`excel:${SECRET}`)}`)).toBe(200);
      for (const wrong of ['', 'Bearer', `Bearer ${SECRET}x`, `Bearer ${SECRET}${SECRET}`, 'Bearer a', 'Basic !']) {
        expect(await statusWith(wrong)).toBe(401);
      }
      const refusal = await fetch(`${server.url}/v1/tables/orders/rows?token=${SECRET}`);
      expect([refusal.status, refusal.headers.get('www-authenticate')]).toEqual([401, expect.stringMatching(/^Basic/)]);
    });

    test('answers an unknown route, method or option with a problem', async () => {
      expect((await api.get('/v2/query')).json).toMatchObject({ status: 404, code: 'not_found' });
      expect((await api.get('/v1/query')).headers.get('allow')).toBe('POST');
      expect((await api.get('/v1/tables/orders/rows?limt=1')).json.detail).toContain('"limit"');
      expect((await api.get('/v1/tables/orders/rows?limit=0')).status).toBe(400);
      expect((await api.get('/v1/tables/orders/rows?_=123')).status).toBe(200);
    });
  });

  describe('a query', () => {
    test('answers JSON that fits the OpenAPI schema', async () => {
      const { json } = await api.query({ from: 'orders', steps: [BY_REGION] });
      expect(schemas.jsonResult.parse(json).rows).toEqual([
        { region: 'EU', revenue: 100.5 },
        { region: 'US', revenue: 40 },
      ]);
    });

    test('groups a real Arrow file as apache-arrow reads it', async () => {
      const file = readFileSync('node_modules/vega-datasets/data/flights-200k.arrow');
      expect((await api.put('flights', file, { 'content-type': 'application/octet-stream' })).json.rowCount).toBe(
        200_000,
      );
      const late = [...(tableFromIPC(file).getChild('delay') ?? [])].filter((delay) => delay > 30);
      const steps = [
        { op: 'filter', where: 'delay > 30' },
        { op: 'agg', columns: { n: 'count()', total: 'sum(delay)' } },
      ];
      expect(await api.rows('flights', ...steps)).toEqual([{ n: late.length, total: late.reduce((a, b) => a + b) }]);
    });

    test.each([
      ['text/csv', 'text/csv; charset=utf-8'],
      ['text/html,application/xhtml+xml,*/*;q=0.8', 'application/json'],
      ['application/json;q=0.5, application/x-ndjson', 'application/x-ndjson'],
      ['*/*, application/vnd.apache.arrow.stream', 'application/vnd.apache.arrow.stream'],
      ['image/png', 'application/problem+json'],
    ])('for Accept: %s answers %s', async (accept, type) => {
      expect((await api.query({ from: 'orders' }, '', { accept })).headers.get('content-type')).toBe(type);
    });

    test.each(['arrow', 'feather', 'parquet', 'csv', 'ndjson'])('exports %s that uploads again', async (format) => {
      const type = { csv: 'text/csv', ndjson: 'application/x-ndjson' }[format] ?? 'application/octet-stream';
      await api.put(`copy_${format}`, await api.export({ from: 'orders' }, format), { 'content-type': type });
      expect(await api.rows(`copy_${format}`)).toEqual(await api.rows('orders'));
    });

    test('points into a faulty plan', async () => {
      const { json } = await api.query({ from: 'orders', steps: [{ op: 'filter', where: 'qty > prise' }] });
      expect(schemas.problem.parse(json)).toMatchObject({
        code: 'unknown_name',
        pointer: '/steps/0/where',
        position: 6,
      });
      expect((await api.query({ from: 'order' })).json).toMatchObject({
        status: 404,
        pointer: '/from',
        detail: expect.stringContaining('"orders"'),
      });
      expect((await api.call('POST', '/v1/query', '{"from":')).status).toBe(400);
    });

    test('keeps its columns when it has no rows', async () => {
      const plan = { from: 'orders', steps: [{ op: 'filter', where: 'qty > 9' }, BY_REGION] };
      const columns = [
        { name: 'region', type: 'string' },
        { name: 'revenue', type: 'float64' },
      ];
      expect((await api.query(plan)).json).toMatchObject({ columns, rows: [], rowCount: 0 });
      expect((await api.query(plan, '?format=csv')).text).toBe('region,revenue\n');
      expect(await api.query(plan, '?format=ndjson')).toMatchObject({ status: 200, text: '' });
    });

    test('answers 204 for a merge of nothing', async () => {
      expect((await api.query({ from: [null, null] })).status).toBe(204);
    });

    test('is explained without being run', async () => {
      const plan = { from: 'orders', steps: [{ op: 'select', columns: ['big = qty * 9223372036854775807'] }] };
      const { json } = await api.call('POST', '/v1/explain', JSON.stringify(plan));
      expect(json).toEqual({ columns: [{ name: 'big', type: 'int64' }], plan: expect.stringContaining('orders') });
      expect((await api.query(plan)).json).toMatchObject({ status: 422, code: 'overflow' });
    });

    test('streams a large result whole', async () => {
      const table = tableFromIPC(await api.export(generated(1_500_000, 'n = i'), 'arrow'));
      expect([table.numRows, table.getChild('n')?.get(1_499_999)]).toEqual([1_500_000, 1_499_999n]);
    });

    test('that fails late cannot pass for a short result', async () => {
      const failing = generated(6_000_000, 'n = (byte) (i < 5999999 ? 1 : 1000)');
      const response = await api.fetch('/v1/query?format=arrow', { method: 'POST', body: JSON.stringify(failing) });
      if (streams) await expect(response.arrayBuffer()).rejects.toThrow();
      else expect(response.status).toBe(422);
      expect(await api.rows('orders')).toHaveLength(3);
    });

    test('brings its own tables as multipart, and leaves none behind', async () => {
      const form = new FormData();
      form.set('rates', new Blob(['region,rate\nEU,2\nUS,3\n']), 'rates.csv');
      form.set('plan', JSON.stringify({ from: 'orders', steps: [{ op: 'join', with: 'rates', on: ['region'] }] }));
      const { json } = await api.call('POST', '/v1/query', form);
      expect(json.rows.map((row: { rate: number }) => row.rate)).toEqual([2, 3, 2]);
      expect((await api.get('/v1/tables/rates')).status).toBe(404);
      form.delete('plan');
      expect((await api.call('POST', '/v1/query', form)).json.detail).toContain('"plan"');
    });
  });

  describe('a cursor', () => {
    test('neither skips nor repeats a row, through ties, nulls, appends and a replace', async () => {
      const rows = Array.from({ length: 23 }, (_, id) => `${id},${id % 5 === 0 ? '' : id % 3}`);
      await api.put('paged', `id,rank\n${rows.join('\n')}`);
      const plan = { from: 'paged', steps: [{ op: 'sort', by: ['-rank'] }] };
      const whole = (await api.query(plan)).json.rows;
      const seen = [];
      for (let options = '?limit=5'; options; ) {
        const { json, headers } = await api.query(plan, options);
        seen.push(...json.rows);
        expect(headers.get('link')).toEqual(json.next ? expect.stringContaining(`cursor=${json.next}>`) : null);
        options = json.next && `?cursor=${json.next}`;
        await (seen.length === 15 ? api.put('paged', 'id,rank\n1,1') : api.append('paged', 'id,rank\n99,2'));
      }
      expect(seen).toEqual(whole);
    });

    test('pins the clock', async () => {
      const plan = generated(2, 'at = now()');
      const first = (await api.query(plan, '?limit=1')).json;
      await sleep(5);
      const second = (await api.query(plan, `?cursor=${first.next}`)).json;
      expect([second.rows, second.next]).toEqual([first.rows, undefined]);
    });

    test('is refused for another plan, or when damaged', async () => {
      const { next } = (await api.get('/v1/tables/orders/rows?limit=1')).json;
      expect((await api.get(`/v1/tables/orders/rows?cursor=${next}`)).json.rows[0].region).toBe('US');
      expect((await api.query(generated(5, 'i'), `?cursor=${next}`)).status).toBe(400);
      expect((await api.get(`/v1/tables/orders/rows?cursor=${next.slice(0, -9)}`)).status).toBe(400);
    });
  });

  describe('a table', () => {
    test('keeps its versions until it is dropped, and never uses a number twice', async () => {
      await api.put('life', 'n\n1');
      await api.append('life', 'n\n2');
      const replaced = await api.put('life', gzipSync('n\n3'), { 'content-encoding': 'gzip' });
      expect(replaced.json).toEqual({ name: 'life', version: 3, rowCount: 1, columns: [{ name: 'n', type: 'int64' }] });
      const { versions } = schemas.versionList.parse((await api.get('/v1/tables/life/versions')).json);
      expect(versions.map(({ operation }) => operation)).toEqual(['replace', 'append', 'create']);
      expect((await api.get('/v1/tables/life/versions?before=3&limit=1')).json.versions).toEqual([versions[1]]);
      expect(await api.column({ table: 'life', version: 2 }, 'n')).toEqual([1, 2]);
      expect((await api.get('/v1/tables/life/rows?version=1')).json.rows).toEqual([{ n: 1 }]);
      expect((await api.get('/v1/tables')).json.tables).toContainEqual(replaced.json);

      expect((await api.call('DELETE', '/v1/tables/life')).status).toBe(204);
      expect((await api.call('DELETE', '/v1/tables/life')).status).toBe(404);
      expect((await api.get('/v1/tables')).text).not.toContain('life');
      expect((await api.put('life', 'n\n4')).json.version).toBe(5);
      expect((await api.get('/v1/tables/life/rows?version=3')).status).toBe(404);
    });

    test('may have any name but a path', async () => {
      for (const name of ['Net Sales (€)', 'net sales (€)', '__proto__', '100%']) {
        expect((await api.put(encodeURIComponent(name), `n\n${name}`)).json.name).toBe(name);
        expect(await api.column(name, 'n')).toEqual([name]);
        expect((await api.get('/v1/tables')).text).toContain(name);
      }
      for (const name of ['a%2Fb', '.hidden', 'x'.repeat(81)]) expect((await api.put(name, 'n\n1')).status).toBe(400);
    });

    test('is guarded by If-Match', async () => {
      const etag = (await api.put('guarded', 'n\n1', { 'if-none-match': '*' })).headers.get('etag') ?? '';
      const rivals = await Promise.all([2, 3, 4].map((n) => api.put('guarded', `n\n${n}`, { 'if-match': etag })));
      expect(rivals.map(({ status }) => status).sort()).toEqual([200, 412, 412]);
      expect((await api.put('guarded', 'n\n5', { 'if-none-match': '*' })).status).toBe(412);
      expect((await api.append('guarded', 'n\n5', { 'if-match': etag })).status).toBe(412);
      expect((await api.call('DELETE', '/v1/tables/guarded', undefined, { 'if-match': etag })).status).toBe(412);
      expect((await api.get('/v1/tables/guarded')).json.version).toBe(2);
    });

    test('stays as it was after a damaged or cut upload', async () => {
      const arrow = await api.export(generated(50_000, 'n = i'), 'arrow');
      const damaged = await api.put('orders', arrow.subarray(0, 200_000), {
        'content-type': 'application/octet-stream',
      });
      expect(damaged.json).toMatchObject({ status: 400, code: 'invalid_file' });

      const headers = { authorization: `Bearer ${SECRET}`, 'content-type': 'text/csv', 'content-length': 1000 };
      const cut = request(`${server.url}/v1/tables/orders/rows`, { method: 'POST', headers });
      cut.write(ORDERS);
      await sleep(100);
      await Promise.all([once(cut, 'error'), cut.destroy()]);
      await sleep(100);
      expect((await api.get('/v1/tables/orders')).json).toMatchObject({ version: 1, rowCount: 3 });
    });

    test('is read from a western code page, and from another once that is named', async () => {
      await api.put('paged', Buffer.from('town\nK\xf6ln \x80\n', 'latin1'));
      expect(await api.column('paged', 'town')).toEqual(['Köln €']);
      const russian = Buffer.from('town\n\xcc\xee\xf1\xea\xe2\xe0\n', 'latin1');
      expect((await api.put('paged', russian)).json.detail).toContain("?encoding=windows-1251 if 'Москва'");
      await api.put('paged?encoding=windows-1251', russian);
      expect(await api.column('paged', 'town')).toEqual(['Москва']);
    });

    test('is read from a body too large to spool in memory', async () => {
      const lines = Array.from({ length: 100_000 }, (_, n) => `${n},${'padding '.repeat(6)}`);
      await api.put('spooled', `n,text\n${lines.join('\n')}`);
      expect(await api.rows('spooled', { op: 'agg', columns: { sum: 'sum(n)' } })).toEqual([{ sum: 4_999_950_000 }]);
    });
  });

  describe('an append', () => {
    test("matches columns by name, and reads text with the table's types", async () => {
      await api.put('zips', 'zip,n\n01234,1.5');
      await api.append('zips', 'n,zip\n2,98765');
      expect(await api.rows('zips')).toEqual([
        { zip: '01234', n: 1.5 },
        { zip: '98765', n: 2 },
      ]);
    });

    test('converts another number type only where no value changes', async () => {
      const arrow = (formula: string) => api.export(generated(1, formula), 'arrow');
      await api.put('counts', 'n\n1');
      expect((await api.append('counts', await arrow('n = (byte) 7'))).status).toBe(200);
      expect((await api.append('counts', await arrow('n = 7.5'))).json).toMatchObject({ status: 422, column: 'n' });
      expect((await api.append('counts', await arrow("n = 'seven'"))).json.code).toBe('schema_mismatch');
      expect(await api.column('counts', 'n')).toEqual([1, 7]);
    });

    test('with other columns names them, and changes nothing', async () => {
      const { json } = await api.append('orders', 'region,cost,qty\nEU,1,1');
      expect(json).toMatchObject({ code: 'schema_mismatch', detail: expect.stringMatching(/price.*cost|cost.*price/) });
      expect((await api.get('/v1/tables/orders')).json.version).toBe(1);
      expect((await api.append('absent', 'n\n1')).status).toBe(404);
    });

    test('counts once for each idempotency key, also when sent at once', async () => {
      await api.put('events', 'n\n0');
      const send = (n: number) => api.append('events', `n\n${n}`, { 'idempotency-key': `batch ${n}` });
      const replies = await Promise.all([1, 2, 3, 1, 2, 3].map(send));
      expect(replies.slice(3).map(({ text }) => text)).toEqual(replies.slice(0, 3).map(({ text }) => text));
      expect((await send(1)).headers.get('idempotent-replayed')).toBe('true');
      expect((await api.append('events', 'n\n9', { 'idempotency-key': 'batch 1' })).status).toBe(409);
      expect((await api.column('events', 'n')).sort()).toEqual([0, 1, 2, 3]);
    });
  });

  describe('a registered file', () => {
    test.each(['parquet', 'feather'])('of %s is read by range, for the needed columns only', async (format) => {
      const file = await api.export(
        generated(200_000, 'small = (byte) (i % 3)', 'wide = sqrt(i)', 'wider = cbrt(i)'),
        format,
      );
      origin.files.set(`/public/data.${format}`, file);
      origin.traffic.bytes = 0;
      const { json } = await api.register('remote', `${origin.url}/public/data.${format}?signature=hidden`);
      expect(json).toMatchObject({ rowCount: 200_000, source: `${origin.url}/public/data.${format}` });
      expect(await api.rows('remote', { op: 'agg', columns: { n: 'sum(small)' } })).toEqual([{ n: 199_999 }]);
      expect(origin.traffic.bytes).toBeLessThan(file.length / 3);
      expect((await api.append('remote', 'small\n1')).status).toBe(409);
    });

    test.each(['/public/live.csv', '/public/plain.csv'])('at %s is seen to change', async (path) => {
      origin.files.set(path, 'n\n1\n2');
      await api.register('live', origin.url + path, '?types=n:string');
      const { json, headers } = await api.get('/v1/tables/live/rows?limit=1');
      expect([json.rows, headers.get('etag')]).toEqual([[{ n: '1' }], null]);
      origin.files.set(path, 'n\n3\n4');
      expect(await api.column('live', 'n')).toEqual(['3', '4']);
      expect((await api.get(`/v1/tables/live/rows?cursor=${json.next}`)).status).toBe(409);
      origin.files.delete(path);
      expect((await api.query({ from: 'live' })).json.code).toBe('source_unavailable');
    });

    test('must lie under an allowed prefix, on every redirect', async () => {
      for (const path of ['/private/n.csv', '/public-not/n.csv', '/public/n.csv']) origin.files.set(path, 'n\n1');
      origin.redirects.set('/public/out.csv', '/private/n.csv').set('/public/in.csv', 'n.csv');
      origin.traffic.paths.length = 0;
      const outside = ['/private/n.csv', '/public-not/n.csv', '/public/../private/n.csv', '/public/..%2fprivate/n.csv'];
      for (const path of [...outside, '/public/out.csv']) {
        expect((await api.register('refused', origin.url + path)).json.code).toBe('forbidden');
      }
      expect(origin.traffic.paths).toEqual(['/public/out.csv']);
      expect((await api.get('/v1/tables/refused')).status).toBe(404);
      expect((await api.register('redirected', `${origin.url}/public/in.csv`)).json.rowCount).toBe(1);
    });
  });
}
