import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Client, from } from '../../client/index.ts';
import { SECRET } from '../service/support/client.ts';
import { type Running, startNode } from '../service/support/servers.ts';

let server: Running;
let bodkin: Client;

beforeAll(async () => {
  server = await startNode(['--store', 'memory:', '--threads', '0', '--memory', '128MB', '--log', 'errors']);
  bodkin = new Client(server.url, { token: SECRET });
  await bodkin.upload('sales', 'shop,price\na,1.50\nb,2.25\na,4.00\n', { types: { price: 'decimal(9,2)' } });
});
afterAll(() => server.stop());

describe('reading', () => {
  const exact = from({
    values: {
      id: [9007199254740993n, -5, null],
      sum: ['12345678901234567890.10', '0.10', null],
      at: ['2030-01-01T00:00:00.000000001Z', null, null],
      ratio: ['Infinity', '0.1', null],
    },
    types: { sum: 'decimal(30,2)', at: 'timestamp(ns,UTC)', ratio: 'float64' },
  });

  test('JSON keeps every digit', async () => {
    expect(await bodkin.query(exact).rows()).toEqual([
      { id: 9007199254740993n, sum: '12345678901234567890.10', at: '2030-01-01T00:00:00.000000001Z', ratio: Infinity },
      { id: -5, sum: '0.10', at: null, ratio: 0.1 },
      { id: null, sum: null, at: null, ratio: null },
    ]);
  });

  test('so do lists and structs, and text of digits stays text', async () => {
    const nested = { ids: [1, 2n ** 62n], 'a, b': { code: '7', list: [{ n: 3 }, null] }, last: 4 };
    const rows = [{ nested }, { nested: null }];
    expect(await bodkin.query({ from: { values: rows } }).rows()).toEqual(rows);
  });

  test('so does Arrow', async () => {
    expect((await bodkin.query(exact).arrow()).toArray()[0]).toEqual({
      id: 9007199254740993n,
      sum: 1234567890123456789010n,
      at: 1893456000000000001n,
      ratio: Infinity,
    });
  });

  test('pages read one version to the end', async () => {
    await bodkin.upload('paged', [{ n: 1 }, { n: 2 }, { n: 3 }]);
    const pages = [];
    for await (const { rows } of bodkin.table('paged').pages({ limit: 2 })) {
      pages.push(rows.map(({ n }) => n));
      await bodkin.append('paged', [{ n: 9 }]);
    }
    expect(pages).toEqual([[1, 2], [3]]);
  });

  test('a merge of nothing is an empty result', async () => {
    const nothing = bodkin.query({ from: [null] });
    expect([await nothing.rows(), (await nothing.arrow()).numRows]).toEqual([[], 0]);
    expect((await nothing.explain()).columns).toEqual([]);
  });

  test('a value that JSON would change is refused', () => {
    expect(() => bodkin.sql('SELECT $1', [Number.NaN])).toThrow('NaN');
  });
});

describe('plans', () => {
  test('every kind of step reaches the server', async () => {
    const names = from({ values: { shop: ['a', 'b'], name: ['Ash', 'Birch'] } });
    const plan = from('sales', 'sales')
      .merge(from('sales').head(1, 1))
      .distinct()
      .join(names, { on: ['shop'] })
      .functions({ twice: { args: ['x'], body: 'x * 2' } })
      .update('doubled = twice(price)')
      .window({ columns: { place: 'rowNumber()' }, orderBy: ['price'] })
      .drop('shop')
      .rename({ name: 'shop' })
      .groupBy('shop')
      .agg({ total: 'sum(doubled)', n: 'count()' })
      .sort('-total')
      .tail(2)
      .select('shop', 'total');
    expect(await bodkin.query(plan).rows()).toEqual([
      { shop: 'Ash', total: '11.00' },
      { shop: 'Birch', total: '4.50' },
    ]);
  });

  test("a filter's params leave an earlier filter's alone", async () => {
    const plan = from('sales').filter('price > $x', { x: 2 }).filter('price < $x', { x: 3 });
    expect(await bodkin.query(plan).rows()).toEqual([{ shop: 'b', price: '2.25' }]);
  });
});

describe('writing', () => {
  test('any name, from a stream, guarded by version', async () => {
    const name = 'Süd 100% ?#&';
    const stream = new Blob(['n\n1\n']).stream();
    expect(await bodkin.upload(name, stream, { ifVersion: 0 })).toMatchObject({ name, version: 1, rowCount: 1 });
    await expect(bodkin.upload(name, 'n\n2\n', { ifVersion: 0 })).rejects.toMatchObject({ status: 412 });
    for (const _ of [1, 2]) await bodkin.append(name, [{ n: 2n ** 60n + 1n }], { idempotencyKey: 'once' });
    expect(await bodkin.table(name).rows()).toEqual([{ n: 1 }, { n: 2n ** 60n + 1n }]);
    expect((await bodkin.versions(name)).map(({ version }) => version)).toEqual([2, 1]);
    await expect(bodkin.dropTable(name, { ifVersion: 1 })).rejects.toMatchObject({ code: 'conflict' });
    await bodkin.dropTable(name);
    expect((await bodkin.tables()).map((table) => table.name)).not.toContain(name);
    expect(() => bodkin.table('..')).toThrow('cannot be the name');
  });

  test("a view's params arrive as they were given", async () => {
    const params = {
      names: { type: 'list<string>' },
      id: { type: 'int64', default: 2n ** 60n + 1n },
      at: { type: 'timestamp(ms,UTC)' },
    };
    await bodkin.saveView('echo', { params, plan: from({ empty: 1 }).select('a = names', 'b = id', 'c = at') });
    expect((await bodkin.describeView('echo')).params).toEqual(params);
    const rows = await bodkin.view('echo', { names: ['x,y', '&'], at: new Date(5) }).rows();
    expect(rows).toEqual([{ a: ['x,y', '&'], b: 2n ** 60n + 1n, c: '1970-01-01T00:00:00.005Z' }]);
  });
});

describe('live results', () => {
  beforeAll(async () => {
    await bodkin.upload('ticks', [{ n: 1 }]);
    await bodkin.saveView('tally', { sql: 'SELECT count(*) AS n FROM ticks' });
  });

  test('follow changes across a lost connection, with a renewed token, until aborted', async () => {
    const { token } = await bodkin.mintToken({ scopes: ['read:tally'] });
    let tokens = 0;
    let cut = () => {};
    const flaky = new Client(server.url, {
      token() {
        tokens++;
        return token;
      },
      async fetch(url, init) {
        if (tokens === 2) return new Response('Bad gateway', { status: 502 });
        const lossy = new TransformStream({
          start(controller) {
            cut = () => controller.error(new TypeError('terminated'));
          },
        });
        return new Response((await fetch(url, init)).body?.pipeThrough(lossy));
      },
    });
    const stop = new AbortController();
    const counts = [];
    for await (const { rows } of flaky.view('tally').subscribe({ signal: stop.signal })) {
      counts.push(rows[0].n);
      if (counts.length === 2) cut();
      if (counts.length === 3) stop.abort();
      else await bodkin.append('ticks', [{ n: 1 }]);
    }
    expect([counts, tokens]).toEqual([[1, 2, 3], 3]);
  });

  test('throw what the server refuses, at first or later', async () => {
    await expect(new Client(server.url).view('tally').subscribe().next()).rejects.toMatchObject({ status: 401 });
    const results = bodkin.view('tally').subscribe();
    await results.next();
    await bodkin.dropView('tally');
    await expect(results.next()).rejects.toMatchObject({ name: 'ApiError', code: 'not_found' });
  });
});

test('a browser bundle holds the client and its libraries, and no engine', async () => {
  const { metafile, outputFiles } = await build({
    stdin: { contents: "export * from 'bodkin/client'", resolveDir: '.' },
    bundle: true,
    minify: true,
    format: 'esm',
    platform: 'browser',
    metafile: true,
    write: false,
  });
  const origins = Object.keys(metafile.inputs).map(
    (path) => /^(dist|node_modules(\/@[^/]+)?)\/[^/]+|.*/.exec(path)?.[0],
  );
  expect([...new Set(origins)].sort()).toEqual([
    '<stdin>',
    'dist/client',
    'node_modules/@uwdata/flechette',
    'node_modules/eventsource-parser',
    'node_modules/lossless-json',
  ]);
  expect(outputFiles[0].contents.length).toBeLessThan(70_000);
});
