import { describe, expect, test } from 'vitest';
import { createRegistry, MemoryStore, Runtime } from '../../engine/index.ts';
import { FRESH, generated } from '../service/support/client.ts';
import { replica } from '../service/support/replica.ts';
import { addView, readView, tokenFor } from './support.ts';

const where = (formula: string) => ({ op: 'filter', where: formula });
const update = (...columns: string[]) => ({ op: 'update', columns });
const agg = (by: string[], ...columns: string[]) => ({ op: 'agg', by, columns });
const numbers = (from: number, count: number) => `n\n${Array.from({ length: count }, (_, n) => from + n).join('\n')}`;

/** A server with a function `seen`, which counts its calls. */
async function counting() {
  let calls = 0;
  const seen = (n: number) => {
    calls++;
    return 2 * n;
  };
  const runtime = new Runtime({ memoryBytes: 64 * 2 ** 20, registry: createRegistry({ seen }) });
  const api = replica(new MemoryStore(), { runtime });
  await api.put('t', numbers(0, 100));
  const callsTo = async (action: Promise<unknown>) => {
    calls = 0;
    await action;
    return calls;
  };
  return { api, callsTo };
}

describe('columns', () => {
  test.each([
    ['select', [100, 0, 10, 0, 5]],
    ['update', [100, 0, 10, 0, 5]],
    ['lazyUpdate', [100, 0, 10, 0, 0]],
    ['view', [100, 100, 110, 110, 5]],
    ['updateView', [100, 100, 110, 110, 5]],
  ])('of %s are computed for %j rows', async (op, expected) => {
    const { api, callsTo } = await counting();
    await addView(api, 'v', 't', [{ op, columns: ['x = seen(n)'] }]);
    const counts = [await callsTo(readView(api, 'v')), await callsTo(api.get('/v1/views/v/rows'))];
    await api.append('t', numbers(100, 10));
    counts.push(await callsTo(readView(api, 'v')), await callsTo(api.rows('v', agg([], 's = sum(x)'))));
    await api.put('t', numbers(0, 5));
    counts.push(await callsTo(readView(api, 'v')));
    expect(counts).toEqual(expected);
  });

  test('are computed only for rows that pass an earlier filter, and once for all values of a later one', async () => {
    const { api, callsTo } = await counting();
    const steps = [where('n % 10 == 0'), update('x = seen(n)'), where('x >= least')];
    await addView(api, 'v', 't', steps, { least: { type: 'int64' } });
    expect([await callsTo(readView(api, 'v', 'least=0')), await callsTo(readView(api, 'v', 'least=9'))]).toEqual([
      10, 0,
    ]);
    await api.append('t', numbers(100, 20));
    const { rows, stats } = await readView(api, 'v', 'least=200');
    expect(rows.map(({ x }: { x: number }) => x)).toEqual([200, 220]);
    expect(stats).toMatchObject({ rowsScanned: 20, rowsComputed: 20, rowsReused: 100 });
  });

  test('raise no error for a row that a later filter leaves out', async () => {
    const { api } = await counting();
    await addView(api, 'v', 't', [update("x = cast(n * 2, 'int8')")]);
    expect(await api.rows('v', where('n == 3'))).toEqual([{ n: 3, x: 6 }]);
    expect((await api.get('/v1/views/v/rows')).json.code).toBe('overflow');
  });

  test('are not kept by a plan of one request, or after a reading of the clock', async () => {
    const { api, callsTo } = await counting();
    await addView(api, 'v', 't', [where("now() > '2000-01-01'"), update('x = seen(n)')]);
    for (const op of ['update', 'update', 'lazyUpdate', 'lazyUpdate']) {
      expect(await callsTo(api.rows('t', { op, columns: ['x = seen(n)'] }))).toBe(100);
      expect(await callsTo(readView(api, 'v'))).toBe(100);
    }
    expect(api.catalog.cache.kept.usedBytes).toBe(0);
  });
});

const INFINITY = "cast('Infinity', 'float64')";
const PLANS: Record<string, object[]> = {
  grouped: [update('y = n * f'), agg(['k'], 'a = sum(y)', 'b = count()', 'c = min(s)', 'd = max(n)', 'e = avg(n)')],
  total: [where('n > 50'), agg([], 'a = sum(n)', 'b = count(f)', 'c = max(s)')],
  huge: [agg(['k'], "a = sum(cast(n, 'decimal(38,0)') * 1000000000000000000)")],
  odd: [
    update(`g = n == 5 ? ${INFINITY} : n == 9 ? -${INFINITY} : f`, 'z = (n % 2 == 0 ? 0.0 : -0.0) * f', 'b = n > 20'),
    agg(['z', 'b'], 'a = sum(g)', 'c = min(g)', 'd = count(b)', 'e = max(b)', "h = min(cast(f, 'float32'))"),
  ],
  opposite: [agg(['k'], `a = sum(n < 13 ? ${INFINITY} : n > 100 ? -${INFINITY} : 1)`, 'b = max(n > 100 ? f : null)')],
  manyGroups: [agg(['n', 's'], 'a = sum(f)')],
  computedKey: [agg(['u = toUpperCase(s) + k'], 'a = countDistinct(n)', 'b = count()')],
  distinct: [{ op: 'distinct', columns: ['k', 's'] }],
  spread: [agg(['k'], 'a = round(std(n), 5)', 'b = sum(n)')],
  median: [update('y = n + 1'), agg(['k'], 'a = median(y)', 'b = count()')],
  chained: [update('y = n * 2'), where('y % 3 == 0'), update('z = s + k', 'p = i'), update('w = p + y')],
  positions: [update('p = i'), where('p % 2 == 1'), agg(['k'], 'a = sum(p)')],
  filteredTwice: [where('n > 5'), update('y = n + 1'), where('y < 900'), agg(['s'], 'a = sum(y)')],
  otherRows: [update('d = n - n_[i - 1]', 'share = n - sum(n_)')],
  last: [update('y = n + 1'), { op: 'tail', n: 20 }, agg([], 'a = sum(y)')],
  first: [{ op: 'head', n: 300, offset: 7 }, agg(['k'], 'a = sum(n)')],
  merged: [
    { op: 'merge', with: ['u', 't'] },
    update('y = n - 1', 'p = i'),
    where('y > 3'),
    agg(['k'], 'a = sum(y + p)'),
  ],
  joined: [update('y = n + 1'), { op: 'join', with: 'u', on: ['k'], how: 'semi' }, agg(['k'], 'a = sum(y)')],
};

test('a view gives what its plan gives, through appends, compaction, replacement and eviction', async () => {
  const store = new MemoryStore();
  const [api, writer] = [replica(store), replica(store)];
  const batch = (seed: number, rows: number) => {
    const r = `((i + ${seed}) * 7919 % ${seed * 97 + 13})`;
    const columns = [
      `n = ${r} % 11 == 0 ? null : ${r}`,
      `f = ${r} / 4`,
      `k = 'k' + ${r} % 5`,
      `s = 's' + ${r} % ${seed + 2}`,
    ];
    return writer.export(generated(rows, ...columns), 'arrow');
  };
  for (const table of ['t', 'u']) await writer.put(table, await batch(1, 40));
  for (const [name, steps] of Object.entries(PLANS)) await addView(api, name, 't', steps);
  for (const [round, rows] of [1, 3000, 7, 1, 600, 90, 0, 2500, 4, 30, 2].entries()) {
    if (round === 8) await writer.put('t', await batch(99, 8000));
    await writer.append(round % 4 === 3 ? 'u' : 't', await batch(round + 2, rows));
    if (round === 5) await writer.catalog.write('t', {}, (table) => table.compact());
    if (round === 6) api.catalog.cache.clear();
    for (const [at, [name, steps]] of Object.entries(PLANS).entries()) {
      // Some views sit out a round, and then catch up on several appends.
      if ((round + at) % 4 === 0) continue;
      const expected = (await writer.query({ from: 't', steps }, '?format=csv', FRESH)).text;
      const { status, text } = await api.get(`/v1/views/${name}/rows?format=csv`, FRESH);
      expect([name, round, status, text]).toEqual([name, round, 200, expected]);
    }
  }
  api.catalog.cache.clear();
  expect(api.arena.usedBytes).toBe(0);
}, 60_000);

test('a few appended groups are spliced into many, whether they are new, null or past what a column holds', async () => {
  const api = replica(new MemoryStore());
  const batch = (rows: number, key: string, amount: string) =>
    api.export(
      generated(rows, `k = ${key}`, "s = 's' + i % 3", `n = ${amount}`, 'f = i % 5 == 0 ? null : i / 4'),
      'arrow',
    );
  await api.put('t', await batch(9000, 'i == 7 ? null : i * 2', 'i'));
  const steps = [agg(['s', 'k'], 'a = sum(n)', 'b = count(f)', 'c = min(f)', 'd = max(n)', 'e = sum(f)')];
  await addView(api, 'v', 't', steps);
  await readView(api, 'v');
  const appends = [
    ['i * 2', '-i'],
    ['i * 37 - 50', 'i'],
    ['i % 2 == 0 ? null : 17990 + i', 'i == 3 ? null : 1'],
    ['i * 2', '4000000000000000000'],
    ['i + 5000000000', 'i'],
    ['i * 2', '-4000000000000000000'],
  ];
  for (const [key, amount] of appends) {
    await api.append('t', await batch(200, key, amount));
    const { rows, stats } = await readView(api, 'v');
    expect([stats.rowsScanned, rows]).toEqual([200, await api.rows('t', ...steps)]);
  }
});

test('an older version neither uses nor spoils what is kept for the newest', async () => {
  const api = replica(new MemoryStore());
  await api.put('t', numbers(0, 10));
  await api.append('t', numbers(10, 10));
  const steps = [update('y = n + 1'), where('y > 1'), agg([], 's = sum(y)')];
  await addView(api, 'new', 't', steps);
  await addView(api, 'old', { table: 't', version: 1 }, steps);
  const [first, old, again] = [await readView(api, 'new'), await readView(api, 'old'), await readView(api, 'new')];
  expect([first.rows, old.rows, again.rows, again.stats.rowsScanned]).toEqual([
    [{ s: 209 }],
    [{ s: 54 }],
    first.rows,
    0,
  ]);
});

test('a store that was emptied and filled again shares nothing with the one before', async () => {
  const store = new MemoryStore();
  const api = replica(store);
  for (const n of [1, 2]) {
    for (const { key } of await store.list('tables/')) await store.delete(key);
    await replica(store).put('t', numbers(n, 1));
    await addView(replica(store), 'v', 't', [agg([], 's = sum(n)')]);
    expect((await api.get('/v1/views/v/rows')).json.rows).toEqual([{ s: n }]);
  }
});

test('columns too large to keep are computed as they are read', async () => {
  const store = new MemoryStore();
  const api = replica(store, { memoryBytes: 16 * 2 ** 20 });
  await api.put('t', await replica(store).export(generated(1_000_000, 'n = i'), 'arrow'));
  await addView(api, 'v', 't', [update('a = sqrt(n)', 'b = n * 1000000007')]);
  for (let read = 0; read < 2; read++) {
    const { rows, stats } = (await api.query({ from: 'v', steps: [agg([], 'c = count(a)', 'm = max(b)')] }, '', FRESH))
      .json;
    expect([rows, stats.rowsReused > 0]).toEqual([[{ c: 1e6, m: 999_999 * 1_000_000_007 }], read > 0]);
  }
  expect(api.catalog.cache.kept.usedBytes).toBeLessThan(api.arena.capacityBytes / 3);
});

test('no cache gives one tenant what was computed for another', async () => {
  const api = replica(new MemoryStore());
  await api.put('t', 'tenant,n\na,1\nb,20');
  await addView(api, 'v', 't', [update('y = n + 1'), where('y > 0'), agg([], 's = sum(y)')]);
  const tokenOf = (tenant: string) =>
    tokenFor(api, { scopes: ['read:*'], params: { tenant }, filters: { t: 'tenant == $tenant' } });
  const callers = [{}, await tokenOf('a'), await tokenOf('b')];
  const read = async () => {
    const replies = [];
    for (const headers of callers) replies.push(await api.get('/v1/views/v/rows', headers));
    expect(new Set(replies.map(({ headers }) => headers.get('etag'))).size).toBe(3);
    return replies.map(({ json }) => [json.rows[0].s, json.stats.rowsScanned]);
  };
  expect((await read()).join(' ')).toBe('23,2 2,1 21,1');
  expect((await read()).join(' ')).toBe('23,0 2,0 21,0');
  await api.append('t', 'tenant,n\nb,300');
  expect((await read()).join(' ')).toBe('324,1 2,0 322,1');
});
