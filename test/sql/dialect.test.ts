import { describe, expect, test } from 'vitest';
import { explain } from '../support/query.ts';
import { RANDOM_TABLES } from './random-sql.ts';
import { openBoth } from './support.ts';

const LONG = 'How satisfied were you with the service that you received on your last';

const both = await openBoth({
  ...RANDOM_TABLES,
  events: `SELECT range AS id, TIMESTAMPTZ '2024-03-29 20:17:05.25Z' + to_minutes(range * 397) AS at_,
    TIMESTAMP '2024-10-20 01:02:03' + to_minutes(range * 1511) AS local, range % 7 AS n FROM range(40)`,
  mixed: `SELECT 1 AS "Region", 2 AS "Net Sales", 3 AS "__proto__", 4 AS "${LONG} visit", 5 AS "${LONG} call", 6 AS "Größe"`,
});

const rowOf = async (sql: string, params?: Parameters<typeof both.run>[1]) => (await both.run(sql, params)).rows[0];

describe('agrees with DuckDB', () => {
  test.each([
    'SELECT * FROM (SELECT a, s, id FROM t) x JOIN u USING (a, s)',
    'SELECT a, t.a, u.a, t.id, u.id FROM t FULL JOIN u USING (a)',
    'SELECT * FROM (SELECT a, b FROM t) x NATURAL LEFT JOIN (SELECT a, m FROM u) y',
    'SELECT t.id, u.id FROM t FULL JOIN u ON t.b < u.a - 4',
    'SELECT t.id, u.id, v.id FROM t LEFT JOIN (u JOIN v ON u.a = v.a) ON t.id = u.id',
    'SELECT t.id, u.id FROM t LEFT JOIN u ON t.a = u.a AND u.b IN (SELECT b FROM t WHERE p)',
    'SELECT t.id, u.id FROM t JOIN u ON t.m / 10.0::FLOAT8 = u.f / 10 OR t.id = 0',
    'SELECT t.id, x.id FROM t LEFT JOIN LATERAL (SELECT id FROM u WHERE u.a = t.a ORDER BY id DESC LIMIT 2) x ON true',
    'SELECT a + 1 AS k, count(*) FROM t GROUP BY k',
    'SELECT (a + 1) * 2, sum(b) FROM t GROUP BY a + 1 HAVING count(p) > 1',
    'SELECT upper(s) AS s, count(*) FROM t GROUP BY 1',
    'SELECT sum(a), count(*), count(p), avg(m), max(s) FROM e',
    'SELECT a, sum(b), rank() OVER (ORDER BY sum(b)), sum(sum(b)) OVER () FROM t GROUP BY a',
    'SELECT a, (SELECT count(*) FROM u WHERE u.a = t.a) FROM t GROUP BY a',
    'SELECT stddev(f), var_pop(b), stddev_pop(m), corr(a, f), median(f) FROM t',
    'SELECT a, percentile_cont(0.3) WITHIN GROUP (ORDER BY f DESC) FILTER (WHERE id > 2) FROM t GROUP BY a',
    'SELECT a, upper(s), grouping(a, upper(s)), sum(b), count(*) FROM t GROUP BY ROLLUP (a, upper(s)) HAVING count(*) > 1',
    'SELECT a, p, s, sum(a) FROM t GROUP BY s, CUBE (a, p)',
    'SELECT a, p, sum(b) FROM e GROUP BY GROUPING SETS ((a, p), (), ())',
    'SELECT a, p FROM t GROUP BY GROUPING SETS (a, p, ())',
    'SELECT p, sum(DISTINCT a), avg(DISTINCT b) FILTER (WHERE id > 5), sum(a) FROM t GROUP BY ROLLUP (p)',
    'SELECT id, (SELECT sum(DISTINCT u.a) FROM u WHERE u.p = t.p) FROM t',
    "SELECT a IN ('1', '2'), s NOT IN ('1'), trunc(m, 1), trunc(f * 0.37, 1) FROM t",
    'SELECT DISTINCT ON (a) a, id FROM t ORDER BY a, id DESC',
    'SELECT id FROM t WHERE (a, s) IN (SELECT a, s FROM u)',
    'SELECT id FROM t WHERE (a, id) IN ((1, 2), (0, 3), (4, 4))',
    'SELECT id, (SELECT s FROM u WHERE u.id = t.b) FROM t',
    "SELECT * FROM (VALUES (1, 'a'), (2, NULL), (1 + 2, 'c')) AS x (n, s) JOIN (VALUES (1), (3.5)) y (k) ON n < k",
    'SELECT m FROM t UNION SELECT 0.1 UNION SELECT a FROM u',
    'WITH t AS (SELECT a FROM t WHERE a > 1), w (n) AS (SELECT count(*) FROM t) SELECT a, n FROM t, w',
    'SELECT id, avg(f) OVER w, percent_rank() OVER o, cume_dist() OVER o FROM t WINDOW q AS (PARTITION BY p), o AS (ORDER BY a), w AS (q ORDER BY id ROWS 2 PRECEDING)',
    "SELECT id, sum(n) OVER (ORDER BY at_ DESC RANGE BETWEEN INTERVAL '1 day' PRECEDING AND CURRENT ROW) FROM events",
    "SELECT id, count(*) OVER (ORDER BY d RANGE BETWEEN INTERVAL '9 days' PRECEDING AND INTERVAL '10 days' FOLLOWING) FROM t",
    'SELECT id, max(id) OVER (ORDER BY m RANGE BETWEEN 0.5 PRECEDING AND 0.25 FOLLOWING) FROM t',
    "SELECT at_ AT TIME ZONE 'Europe/Berlin', local AT TIME ZONE 'America/New_York', at_::TIMESTAMP, local::TIMESTAMPTZ, at_::DATE FROM events",
    "SELECT date_trunc('day', at_ AT TIME ZONE 'Asia/Kolkata'), date_trunc('minute', at_), date_trunc('quarter', local), date_trunc('HOUR', local) FROM events",
    "SELECT extract(epoch FROM at_), extract(hour FROM local), date_part('isodow', at_), extract(epoch FROM local - at_::TIMESTAMP), extract(day FROM local - at_::TIMESTAMP) FROM events",
    "SELECT at_ + INTERVAL '1 month 2 hours', local - n * INTERVAL '1 year', at_ - INTERVAL '01:30:00', INTERVAL '2' DAY + local, local + INTERVAL '3 days ago' FROM events",
    "SELECT id FROM events WHERE at_ >= '2024-04-01' AND local < TIMESTAMP '2024-11-20 10:00' AND n <> '3' AND at_ < DATE '2024-04-08'",
    "SELECT split_part(s, 'b', 2), split_part(s, ' ', -1), regexp_replace(s, '[ab]', '$&'), regexp_replace(s, '(a)|b', '<\\1>', 'gi'), rtrim(s, 'c %'), trim(LEADING 'a' FROM s), starts_with(s, 'a'), replace(s, 'a', 'xx') FROM t",
    'SELECT t.id, u.id FROM t JOIN u ON t.s IS NOT DISTINCT FROM u.s AND (t.a = u.b OR (t.a IS NULL AND u.b IS NULL))',
    'SELECT t.id, u.id FROM t FULL JOIN u ON (u.m IS NULL AND t.f IS NULL) OR t.f = u.m',
    'SELECT t.id, u.id FROM t JOIN u ON t.a = u.a OR (t.a IS NULL AND u.b IS NULL)',
    'SELECT id, (SELECT count(*) FROM u WHERE u.a IS NOT DISTINCT FROM t.a), EXISTS (SELECT 1 FROM v WHERE v.s IS NOT DISTINCT FROM t.s) FROM t',
    'SELECT a, count(DISTINCT (p, s)), count(DISTINCT (p, b)) FILTER (WHERE id > 4) FROM t GROUP BY ROLLUP (a)',
    "SELECT a IN ('1', 2), p IN ('true'), d >= '2024-01-03 10:00' FROM t",
    "SELECT at_::TEXT, local::TEXT, at_::TIMESTAMP::TIME::TEXT, 'at ' || local, concat(local, NULL) FROM events",
    "SELECT local + (n || ' days')::INTERVAL, local - (n::TEXT || ' months')::INTERVAL, local + (INTERVAL '1 month' - INTERVAL '1 day') FROM events",
    "SELECT local - at_::TIMESTAMP > '220 days', local - at_::TIMESTAMP > INTERVAL '7 months 9 days', extract(decade FROM at_) FROM events",
    "SELECT (local AT TIME ZONE 'Asia/Tokyo')::TIMESTAMP, (local AT TIME ZONE 'Asia/Tokyo')::DATE, extract(hour FROM local AT TIME ZONE 'Asia/Tokyo') FROM events",
    'SELECT log(100), log(2, 8), mod(b, 3), power(a, 2), round(m, 1), sign(b), degrees(pi()), make_date(2024, a + 1, 9), 1_000 FROM t',
  ])('%s', async (sql) => {
    expect(await both.difference(sql)).toBeUndefined();
  });

  test.each([
    'SELECT id FROM t ORDER BY a DESC, b NULLS FIRST, id LIMIT 9 OFFSET 2',
    'SELECT -id AS id FROM t ORDER BY id OFFSET 20',
    'SELECT a FROM t GROUP BY a ORDER BY count(*) DESC, 1 FETCH FIRST 3 ROWS ONLY',
    'SELECT a FROM t UNION ALL SELECT b FROM u ORDER BY a DESC NULLS LAST LIMIT ALL',
  ])('in order: %s', async (sql) => {
    expect(await both.difference(sql, { ordered: true })).toBeUndefined();
  });

  test('where a join tests more pairs than fit in a batch', async () => {
    const large = await openBoth({ n: 'SELECT range AS x, range % 3 AS k FROM range(1500)' });
    for (const how of ['', 'LEFT', 'RIGHT', 'FULL']) {
      const sql = `SELECT count(*), sum(a.x), sum(b.x) FROM n a ${how} JOIN n b ON a.k = b.k AND a.x > b.x + 900`;
      expect(await large.difference(sql)).toBeUndefined();
    }
  });
});

describe("has PostgreSQL's meaning", () => {
  test('in numbers', async () => {
    expect(
      await rowOf('SELECT -7 / 2, 7 / 2.0, 2.5::int, 2.5::float8::int, 0.06 + 0.01, 1::numeric / 4, 0x1F'),
    ).toEqual([-3, 3.5, 3, 2, 0.07, 0.25, 31]);
    expect(await rowOf("SELECT y / 10 FROM (SELECT extract(year FROM DATE '2025-01-01') AS y) x")).toEqual([202.5]);
    expect(await both.refusal('SELECT (-9223372036854775807 - 1 + id) / -1 FROM v')).toMatchObject({
      code: 'overflow',
    });
  });

  test.each([
    ['sum(big) / count(*), sum(small) / count(*), max(big) / 4, sum(big) % 4, count(*) / 3', [1.5, 1, 0, 3, 0]],
    [
      'sum(small * big) / 2, sum(small::bigint) / 2, sum(big::int) / 2, sum(small + 3000000000) / 2',
      [2.5, 1.5, 1, 3000000001.5],
    ],
    ['sum(CASE WHEN big > 1 THEN 1 ELSE 0 END) / 2, sum(CASE WHEN big > 1 THEN big END) / 4', [0, 0.5]],
    [
      '-sum(big) / 2, coalesce(sum(big), 0) / 2, sum(big)::bigint / 2, (SELECT sum(big) FROM n) / 2',
      [-1.5, 1.5, 1, 1.5],
    ],
    ['count(*) / sum(count(*) + 2) OVER (), sum(sum(small)) OVER () / 2, rank() OVER () / 2', [0.5, 1.5, 0]],
    ['sum(big) FILTER (WHERE big > 0) / 2, sum(DISTINCT big) / 2, sum(DISTINCT small) / 2', [1.5, 1.5, 1]],
    ['lag(0, 1, sum(big)) OVER () / 2, lead(sum(small), 1::bigint, 3) OVER () / 2', [1.5, 1]],
  ])('in that a sum of bigint is no integer: %s', async (outputs, expected) => {
    const numbers = 'SELECT x::int AS small, x::bigint AS big FROM (VALUES (1), (2)) v (x)';
    expect(await rowOf(`WITH n AS (${numbers}) SELECT ${outputs} FROM n`)).toEqual(expected);
  });

  test('in the share of a column of int64', async () => {
    expect(await rowOf('SELECT n / sum(n) OVER () FROM events WHERE id IN (1, 3) ORDER BY id')).toEqual([0.25]);
  });

  test('in times and text', async () => {
    const at = "TIMESTAMPTZ '2024-03-31 23:40:05.25Z'";
    expect(
      await rowOf(`SELECT extract(second FROM ${at}), to_char(${at}, 'Dy DD Mon yyyy "at" HH24:MI'), date_trunc('day', ${at}, 'Europe/Berlin') = '2024-03-31T22:00Z',
        date_bin(INTERVAL '15 min', ${at}, TIMESTAMPTZ '2001-01-01 00:05Z') = '2024-03-31T23:35Z', 'abc' ~ 'B', 'abc' ~* 'B', 'a' || 1, 'abcd'::varchar(2), current_date <= now()`),
    ).toEqual([5.25, 'Sun 31 Mar 2024 at 23:40', true, true, false, true, 'a1', 'ab', true]);
  });

  test.each([
    ["TIMESTAMP '2024-01-31 10:00' + '1 month - 1 day'", '2024-02-28T10:00:00.000000'],
    ["date_bin('15 minutes', TIMESTAMP '2024-01-31 10:44', '2001-01-01')", '2024-01-31T10:30:00.000000'],
    ["DATE '2024-01-31' - '2024-01-01'", 30],
    ["'2024-01-31 10:00:00.5'::timestamp(0)", '2024-01-31T10:00:01.000000'],
    ["extract(milliseconds FROM TIMESTAMP '2024-01-31 10:00:05.25')", 5250],
    ["to_char(DATE '2024-03-03', 'Month|DY|day|D|WW|FMMM|FMDay 1%')", 'March    |SUN|sunday   |1|09|3|Sunday 1%'],
    ["to_char(TIMESTAMP '2024-03-03 15:04', 'FMHH12:MI am')", '3:04 pm'],
    ["date_trunc('day', TIMESTAMPTZ '2024-01-31 20:00Z', 'Asia/Tokyo')::timestamp", '2024-01-31T15:00:00.000000'],
    [String.raw`regexp_replace('abab', '(a)b', '<\&|\1|\2|\0|\\|$1>')`, String.raw`<ab|a||\0|\|$1>ab`],
    [String.raw`regexp_replace('abab', '(a)b', '\&\1\', 'g')`, 'aba\\aba\\'],
    ["concat_ws(NULL, 'a')", null],
    ['sum(1) OVER (ROWS BETWEEN 2 FOLLOWING AND 0 FOLLOWING)', null],
    ['div(7.50::numeric(9,2), 0.35)', 21],
    ["regexp_like('Köln', 'LN$', 'i')", true],
    [`'b, "c' = ANY('{a, "b, \\"c"}')`, true],
    ["'x' = ANY('{a,NULL}')", null],
    ['1 = ANY(NULL::int[])', null],
    ["3 > ALL('{1, 2}'::int[]) AND 'a' = ANY(ARRAY['a']::text[]) AND 2 = ANY('{2}') AND 2 <> ALL('{}')", true],
    ['(1, 2, 3) < (1, 3, 0) AND (1, 2) <= (1, 2) AND (1, NULL) <> (2, NULL) AND (2, NULL) > (1, 5)', true],
    ['(1, NULL) < (1, 5)', null],
  ])('in %s', async (expression, expected) => {
    expect(await rowOf(`SELECT ${expression}`)).toEqual([expected]);
  });

  test('in a range that is given as text', async () => {
    const over = (distance: string) => `SELECT id, sum(n) OVER (ORDER BY at_ RANGE ${distance} PRECEDING) FROM events`;
    expect(await both.difference(over("'2 days'"), { theirs: over("INTERVAL '2 days'") })).toBeUndefined();
  });

  test('in NOT IN, which a null makes unknown', async () => {
    expect(
      await rowOf('SELECT 9 NOT IN (SELECT a FROM t), 9 NOT IN (SELECT id FROM v), NULL NOT IN (SELECT a FROM e)'),
    ).toEqual([null, true, true]);
  });

  test('in a scalar subquery, which fails only where several rows are used', async () => {
    expect(await both.refusal('SELECT id, (SELECT id FROM u) FROM v')).toMatchObject({
      code: 'invalid_value',
      position: 11,
    });
    expect(await rowOf('SELECT CASE WHEN id < 0 THEN (SELECT id FROM u) END, (SELECT id FROM e) FROM v')).toEqual([
      null,
      null,
    ]);
  });
});

describe('names', () => {
  test('match in any case unless they are quoted', async () => {
    const { names, rows } = await both.run(
      `SELECT REGION, M."Net Sales", __proto__, "${LONG} call", GRÖßE, region AS Again FROM mixed m`,
    );
    expect(names).toEqual(['Region', 'Net Sales', '__proto__', `${LONG} call`, 'Größe', 'again']);
    expect(rows).toEqual([[1, 2, 3, 5, 6, 1]]);
    expect(await both.refusal('SELECT "region" FROM mixed')).toMatchObject({ code: 'unknown_name', position: 7 });
    expect((await both.refusal('SELECT ab FROM (SELECT 1 AS "Ab", 2 AS "AB") x')).message).toContain('more than one');
  });

  test("of results are PostgreSQL's, and are numbered where they repeat", async () => {
    const { names } = await both.run(
      'SELECT t.id, u.id, 1, count(*) OVER (), t.a::text, coalesce(1), 2 AS id_2 FROM t, u',
    );
    expect(names).toEqual(['id', 'id_3', '?column?', 'count', 'a', 'coalesce', 'id_2']);
  });
});

test('params are values, by position or by name', async () => {
  expect(
    await rowOf('SELECT $1, $2::int + 1, count(*) FROM t WHERE id = ANY($3) LIMIT $4', ["'; --", '4', [1, 2, 99], 1]),
  ).toEqual(["'; --", 5, 2]);
  expect(
    await rowOf("SELECT $é, '$a', $limit, $$ $a $$, DATE '2024-01-31' + $by::interval", {
      é: 1,
      limit: 2,
      by: '1 month',
    }),
  ).toEqual([1, '$a', 2, ' $a ', '2024-02-29T00:00:00.000000']);
  expect(await both.refusal('SELECT $2', [1])).toMatchObject({ code: 'unknown_name', position: 7 });
});

test.each(['t.a IS NOT DISTINCT FROM u.a', 't.a = u.a OR t.a IS NULL AND u.a IS NULL'])(
  'a join on %s has keys, and does not test every pair',
  async (condition) => {
    expect(await both.explain(`SELECT t.id FROM t LEFT JOIN u ON ${condition}`)).toMatch(/join left on (?!.*where)/);
  },
);

describe('refuses by name and position', () => {
  test.each([
    ['unsupported', 'DELETE', '▸DELETE FROM t'],
    ['unsupported', 'second statement', 'SELECT 1; ▸SELECT 2'],
    ['unsupported', 'INTO', 'SELECT 1 ▸INTO x'],
    ['unsupported', 'FOR', 'SELECT a FROM t ▸FOR UPDATE'],
    ['unsupported', 'RECURSIVE', '▸WITH RECURSIVE r AS (SELECT 1) SELECT * FROM r'],
    ['unsupported', 'changes data', 'WITH ▸d AS (DELETE FROM t RETURNING a) SELECT 1'],
    ['unsupported', 'TABLESAMPLE', 'SELECT a FROM t TABLESAMPLE ▸SYSTEM (1)'],
    ['unsupported', 'function in FROM', 'SELECT * FROM ▸generate_series(1, 3)'],
    ['unsupported', 'COLLATE', 'SELECT s ▸COLLATE "C" FROM t'],
    ['unsupported', 'EXCLUDE', 'SELECT ▸sum(a) OVER (ORDER BY id ROWS 1 PRECEDING EXCLUDE TIES) FROM t'],
    ['unsupported', 'TIES', 'SELECT a FROM t ORDER BY a FETCH FIRST 1 ROW WITH ▸TIES'],
    ['unsupported', 'jsonb', "SELECT '😀', s::▸jsonb FROM t"],
    ['unsupported', '->', "SELECT s ▸-> 'a' FROM t"],
    ['unsupported', 'months', "SELECT ▸INTERVAL '1 month'"],
    ['unsupported', 'fortnight', "SELECT date_trunc(▸'fortnight', d) FROM t"],
    ['unsupported', 'string_agg', "SELECT ▸string_agg(s, ',') FROM t"],
    ['unsupported', 'reverse', 'SELECT ▸reverse(s) FROM t'],
    ['unsupported', 'IDDD', "SELECT to_char(d, ▸'IDDD') FROM t"],
    ['invalid_value', 'no list', "SELECT s = ANY(▸'{a,') FROM t"],
    ['invalid_value', 'several time zones', "SELECT at_ ▸AT TIME ZONE 'BST' FROM events"],
    ['unknown_name', 'nope', 'SELECT ▸nope(a) FROM t'],
    ['invalid_formula', 'GROUP BY', 'SELECT ▸u.b FROM t, u GROUP BY t.b'],
    ['invalid_formula', 'WHERE', 'SELECT a FROM t WHERE ▸sum(a) > 1'],
    ['invalid_formula', 'more than one', 'SELECT ▸a FROM t, u'],
    ['invalid_formula', '||', 'SELECT s ▸+ s FROM t'],
    ['syntax_error', 'FORM', "SELECT '😀é', a b ▸FORM t"],
    ['syntax_error', 'Unterminated', "SELECT '😀', ▸'a"],
    ['syntax_error', 'empty', '▸ -- nothing'],
  ])('%s, %s', async (code, named, marked) => {
    const refusal = await both.refusal(marked.replace('▸', ''));
    expect(refusal).toEqual({ code, message: expect.stringContaining(named), position: marked.indexOf('▸') });
  });

  const doubling = Array.from(
    { length: 40 },
    (_, n) => `c${n + 1} AS (SELECT * FROM c${n} UNION ALL SELECT * FROM c${n})`,
  );
  test.each([
    ['length', `SELECT '${'a'.repeat(300_000)}'`],
    ['parentheses', `SELECT ${'('.repeat(50_000)}1${')'.repeat(50_000)}`],
    ['operators', `SELECT 1${'+1'.repeat(50_000)}`],
    ['subqueries', `${'SELECT ('.repeat(200)}SELECT 1${')'.repeat(200)}`],
    ['tables', `SELECT 1 FROM ${Array.from({ length: 500 }, (_, n) => `v v${n}`)}`],
    ['CTEs that double', `WITH c0 AS (SELECT 1), ${doubling} SELECT * FROM c40`],
    ['terms that double', `SELECT ${'nullif('.repeat(60)}a${', 1)'.repeat(60)} FROM t`],
  ])('too much: %s', async (_, sql) => {
    expect((await both.refusal(sql)).code).toBe('limit_exceeded');
    expect(await rowOf('SELECT 1')).toEqual([1]);
  });
});

describe('explains as the plan for the same question does', () => {
  test.each([
    ['SELECT * FROM t', []],
    [
      "SELECT id, m * 2 AS twice FROM t WHERE a > 1 AND s IN ('a', 'b') ORDER BY twice DESC NULLS LAST LIMIT 5",
      [
        { op: 'filter', where: "a > 1 && s in ('a', 'b')" },
        { op: 'select', columns: ['id', 'twice = m * 2'] },
        { op: 'sort', by: ['-twice'] },
        { op: 'head', n: 5 },
      ],
    ],
    [
      'SELECT s, sum(m * (1 - 0.1)) AS net, count(*) AS n FROM t WHERE p GROUP BY s HAVING count(*) > 1 ORDER BY net',
      [
        { op: 'filter', where: 'p' },
        { op: 'agg', by: ['s'], columns: { net: 'sum(m * (1 - 0.1))', n: 'count()' } },
        { op: 'filter', where: 'n > 1' },
        { op: 'sort', by: ['net'] },
      ],
    ],
    [
      'SELECT extract(year FROM d) AS y, avg(f) AS mean FROM t GROUP BY 1',
      [{ op: 'agg', by: ['y = year(d)'], columns: { mean: 'avg(f)' } }],
    ],
    [
      'SELECT s, "Net Sales" FROM mixed, t WHERE a = region AND f < 2',
      [
        { op: 'join', with: 'mixed', on: ['a == Region'] },
        { op: 'filter', where: 'f < 2' },
        { op: 'select', columns: ['s', '[Net Sales]'] },
      ],
    ],
    [
      'SELECT id, sum(b) OVER (PARTITION BY a ORDER BY id ROWS UNBOUNDED PRECEDING) AS so_far FROM t',
      [
        { op: 'window', by: ['a'], orderBy: ['id'], columns: { so_far: 'cumSum(b)' } },
        { op: 'select', columns: ['id', 'so_far'] },
      ],
    ],
    ['SELECT DISTINCT a, s FROM t', [{ op: 'distinct', columns: ['a', 's'] }]],
  ])('%s', async (sql, steps) => {
    expect(await both.explain(sql)).toBe(explain({ from: 't', steps }, both.options));
  });
});
