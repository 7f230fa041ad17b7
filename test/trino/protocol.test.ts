import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { MemoryStore } from '../../engine/index.ts';
import { Trino } from '../../infra/trino/trino.ts';
import { holding, tenant } from '../access/tokens.ts';
import { replica } from '../service/support/replica.ts';
import { startHttp } from '../service/support/servers.ts';
import { startMockTrino } from './mock.ts';
import { register } from './support.ts';

const PASSWORD = 'sésame ouvre';
const store = new MemoryStore();
const ids = { from: 'far', steps: [{ op: 'select', columns: ['id'] }] };
let mock: Awaited<ReturnType<typeof startMockTrino>>;
let api: ReturnType<typeof replica>;

const serverWith = (options: object) => replica(store, { cluster: new Trino({ url: mock.url, ...options }) });
const asked = () => mock.requests.map(({ method, path }) => `${method} ${path?.split('/').at(-1)}`);
const idPages = (pages: number, rows: number) =>
  Array.from({ length: pages }, (_, page) => Array.from({ length: rows }, (_, row) => [`${page * rows + row}`]));

beforeAll(async () => {
  mock = await startMockTrino();
  api = serverWith({ user: 'ann', password: PASSWORD });
  expect((await register(api, 'far', 'lake.sales.orders')).status).toBe(200);
});
beforeEach(() => void mock.reset());
afterAll(() => mock.stop());

describe('paging', () => {
  test('follows nextUri through empty pages, and keeps every digit', async () => {
    mock.pages = [[], [['9007199254740993']], [], [[null], ['-1']]];
    const { text, headers } = await api.query(ids, '?format=csv');
    expect(text.split(/\r?\n/).map((line) => line.replaceAll('"', ''))).toEqual([
      'id',
      '9007199254740993',
      '',
      '-1',
      '',
    ]);
    expect(headers.get('etag')).toBeNull();
    expect(asked()).toEqual(['POST statement', 'GET 0', 'GET 1', 'GET 2', 'GET 3', 'GET 4']);
  });

  test.each(['', '/lake'])("stays under a proxy's path, where nextUri starts with '%s'", async (named) => {
    Object.assign(mock, { pages: [[['1']]], origin: mock.url + named });
    expect((await serverWith({ url: `${mock.url}/lake` }).query(ids)).json.rows).toEqual([{ id: 1 }]);
    expect(mock.requests.map(({ path }) => path)).toEqual(
      ['', '/query_7/0', '/query_7/1'].map((rest) => `/lake/v1/statement${rest}`),
    );
  });

  test('streams a long result, and cancels it when the reader leaves', async () => {
    mock.pages = idPages(40, 20_000);
    const response = await api.fetch('/v1/query?format=ndjson', { method: 'POST', body: JSON.stringify(ids) });
    const reader = (response.body as ReadableStream).getReader();
    await reader.read();
    await reader.cancel();
    expect(asked().at(-1)).toMatch(/^DELETE/);
    expect(mock.requests.length).toBeLessThan(20);
    expect(api.catalog.admission.counts.open).toBe(0);
  });

  test('stops once a local filter has found the rows for a head', async () => {
    mock.pages = idPages(50, 10);
    const rows = await api.rows('far', ...ids.steps, { op: 'filter', where: 'cbrt(id) > 2.9' }, { op: 'head', n: 7 });
    expect(rows.map(({ id }) => id)).toEqual([25, 26, 27, 28, 29, 30, 31]);
    expect(asked().slice(-2)).toEqual(['GET 3', 'DELETE 4']);
  });

  test('aggregates locally over more rows than the arena holds', async () => {
    const small = replica(store, { cluster: new Trino({ url: mock.url }), memoryBytes: 8 * 2 ** 20 });
    const page = Array.from({ length: 10_000 }, (_, row) => [`${row} ${'x'.repeat(100)}`]);
    mock.pages = new Array(12).fill(page);
    const before = small.arena.usedBytes;
    const rows = await small.rows('far', { op: 'agg', columns: ["n = count(matches(tenant, '1.*'))"] });
    expect(rows).toEqual([{ n: 12 * 1111 }]);
    expect(small.arena.usedBytes).toBe(before);
  });

  test('a failure after the first rows cuts the response', async () => {
    mock.pages = idPages(20, 20_000);
    mock.error = { errorName: 'HIVE_CURSOR_ERROR', errorType: 'EXTERNAL' };
    await expect(api.query(ids)).rejects.toThrow('cut short');
  });
});

describe('retries', () => {
  test.each([429, 502, 503, 504])('after %i, on the first request and on later ones', async (status) => {
    mock.pages = [[['1']], [['2']]];
    mock.interfere = (_, response) => [1, 4].includes(mock.requests.length) && response.writeHead(status).end();
    expect((await api.query(ids)).json.rows).toEqual([{ id: 1 }, { id: 2 }]);
    expect(asked()).toEqual(['POST statement', 'POST statement', 'GET 0', 'GET 1', 'GET 1', 'GET 2']);
  });

  test('after a connection that broke', async () => {
    mock.pages = [[['1']]];
    mock.interfere = (request) => mock.requests.length === 2 && request.socket.destroy();
    expect((await api.query(ids)).json.rows).toEqual([{ id: 1 }]);
  });

  test('not sooner than Retry-After says', async () => {
    mock.interfere = (_, response) => response.writeHead(429, { 'retry-after': '3600' }).end();
    expect((await api.query(ids)).json).toMatchObject({ status: 503, code: 'overloaded' });
    expect(asked()).toEqual(['POST statement']);
  });

  test.each([
    [502, 502],
    [503, 502],
    [504, 504],
    [500, 502],
    [401, 502],
  ])('a lasting %i gives %i, and cancels', async (given, status) => {
    mock.interfere = ({ method }, response) => method === 'GET' && response.writeHead(given).end('inner.host');
    const { json, text } = await serverWith({ patienceMillis: 1000 }).query(ids);
    expect(json).toMatchObject({ status, code: 'source_unavailable' });
    expect(text).not.toContain('inner.host');
    expect(asked().at(-1)).toBe('DELETE 0');
  });
});

describe('a cluster that fails', () => {
  test('gives 502 when it is down, and leaves the list of tables working', async () => {
    const gone = await startMockTrino();
    const server = serverWith({ url: gone.url });
    await server.query(ids);
    gone.interfere = (request) => request.socket.destroy();
    const { json } = await server.query(ids);
    expect(json).toMatchObject({ status: 502, detail: 'The Trino cluster cannot be reached.' });
    expect((await server.get('/v1/tables')).json.tables).toMatchObject([{ source: 'trino:lake.sales.orders' }]);
    await gone.stop();
  });

  test('gives 504 when it is silent', async () => {
    const server = serverWith({ patienceMillis: 1000 });
    mock.interfere = () => true;
    expect((await server.query(ids)).json).toMatchObject({ status: 504, code: 'source_unavailable' });
  });

  test.each(['<html>', '{}', '{"id":"q","data":[[1,2]]}'])('gives 502 for the answer %s', async (body) => {
    mock.interfere = (_, response) => response.end(body);
    expect((await api.query(ids)).json).toMatchObject({ status: 502, detail: expect.stringContaining('protocol') });
  });

  test.each([
    ['NUMERIC_VALUE_OUT_OF_RANGE', 'USER_ERROR', 'overflow'],
    ['EXCEEDED_GLOBAL_MEMORY_LIMIT', 'INSUFFICIENT_RESOURCES', 'limit_exceeded'],
    ['QUERY_QUEUE_FULL', 'INSUFFICIENT_RESOURCES', 'overloaded'],
    ['JDBC_ERROR', 'EXTERNAL', 'source_unavailable'],
  ])('%s shows a tenant nothing of its message', async (errorName, errorType, code) => {
    mock.error = { errorName, errorType, message: 'private words' };
    const { json, text } = await holding(api, tenant('acme', 'far')).query(ids);
    expect(json.code).toBe(code);
    expect(text).not.toContain('private');
  });

  test('is cancelled when the caller leaves while it works', async () => {
    const leaving = new AbortController();
    mock.interfere = ({ method }) => {
      if (method === 'GET') leaving.abort();
      return method === 'GET';
    };
    await Promise.allSettled([
      api.fetch('/v1/query', { method: 'POST', body: JSON.stringify(ids), signal: leaving.signal }),
    ]);
    await vi.waitFor(() => expect(asked()).toEqual(['POST statement', 'GET 0', 'DELETE 0']));
  });

  test('is cancelled at the limit of --query-time', async () => {
    const server = replica(store, { cluster: new Trino({ url: mock.url }), limits: { millis: 100 } });
    mock.pages = new Array(100_000).fill([]);
    expect((await server.query(ids)).json.code).toBe('limit_exceeded');
    expect(asked().at(-1)).toMatch(/^DELETE/);
  });
});

describe('credentials', () => {
  test('go with every request', async () => {
    await api.query(ids);
    const authorization = `Basic ${Buffer.from(`ann:${PASSWORD}`).toString('base64')}`;
    expect(mock.requests).toMatchObject(new Array(2).fill({ headers: { authorization, 'x-trino-user': 'ann' } }));
    await serverWith({ token: 'a.b.c' }).query(ids);
    expect(mock.requests[2].headers.authorization).toBe('Bearer a.b.c');
    await serverWith({ url: mock.url.replace('//', '//bo:p%40ss@') }).query(ids);
    expect(mock.requests[4].headers.authorization).toBe(`Basic ${btoa('bo:p@ss')}`);
  });

  test('never reach another origin, by nextUri or by a redirect', async () => {
    const reached = vi.fn((_, response) => response.end());
    const other = await startHttp(reached);
    Object.assign(mock, { pages: [[['1']]], origin: other.url });
    expect((await api.query(ids)).json.rows).toEqual([{ id: 1 }]);
    mock.origin = `${mock.url}/${other.url.replace('http:', '')}`;
    expect((await api.query(ids)).json.rows).toEqual([{ id: 1 }]);
    mock.interfere = (_, response) => response.writeHead(307, { location: other.url }).end();
    expect((await api.query(ids)).status).toBe(502);
    expect(reached).not.toHaveBeenCalled();
    await other.stop();
  });

  test.each([
    [{ url: 'trino.example.com' }, 'http or https URL'],
    [{ url: 'http://ann:hunter2@trino.example.com' }, 'needs an https URL'],
    [{ url: 'https://ann:hunter2%@trino.example.com' }, '%25'],
    [{ url: 'https://trino.example.com', password: 'hunter2', token: 'x' }, 'not both'],
    [{ url: 'https://trino.example.com', token: 'hunter2\n' }, 'printable ASCII'],
  ])('%j is refused at the start, and not shown', (options, reason) => {
    expect(() => new Trino(options)).toThrow(reason);
    expect(() => new Trino(options)).not.toThrow('hunter2');
  });
});
