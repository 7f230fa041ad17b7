import { describe, expect, test } from 'vitest';
import { testEngine } from '../library/engine.ts';
import { seeded } from '../support/dice.ts';
import { expectSameValues } from '../support/same-values.ts';
import { series } from '../support/series.ts';

const random = seeded(21);
const pick = (count: number) => Math.floor(random() * count);

// Texts that share long starts, end inside one another, and hold the least and great bytes.
const STARTS = ['', 'a', 'abcd', 'https://example.org/a/long/path/', '\0\0\0\0'];
const LETTERS = ['\0', 'a', 'b', '\uffff'];
const word = (longest: number) =>
  pick(40) === 0 ? null : STARTS[pick(STARTS.length)] + series(pick(longest + 1), () => LETTERS[pick(4)]).join('');

const part = (rows: number, longestA: number, longestB: number) => ({
  a: series(rows, () => word(longestA)),
  b: series(rows, () => word(longestB)),
  k: series(rows, () => pick(1000)),
});
const parts = [part(40_000, 11, 11), part(9000, 11, 2), part(9000, 2, 11), part(300, 3, 3), part(1, 1, 1)];
for (const { a, b } of parts) for (let row = 0; row < a.length; row += 17) b[row] = a[row];
const rows = parts.flatMap(({ a, b, k }) => a.map((_, row) => ({ a: a[row], b: b[row], k: k[row] })));

describe.each([1, 3])('on %i threads', (threads) => {
  const engine = testEngine({ threads });
  const tables = parts.map((columns) => engine.table(columns, { types: { a: 'string', b: 'string', k: 'int32' } }));
  const named = { t: engine.merge(tables), large: tables[0], small: tables[3] };
  const column = async (sql: string) => (await engine.sql(sql, named)).toRows().map(({ y }) => y);

  test.each([
    ['a = b', (a, b) => a === b],
    ['a <> b', (a, b) => a !== b],
    ['a < b', (a, b) => a < b],
    ['a >= b', (a, b) => a >= b],
    ['b > a', (a, b) => b > a],
  ])('%s, in every row and in few', async (test, holds) => {
    for (const below of [1000, 5]) {
      expectSameValues(
        await column(`SELECT CASE WHEN k < ${below} THEN ${test} END AS y FROM t`),
        rows.map(({ a, b, k }) => (a === null || b === null || k >= below ? null : holds(a, b))),
      );
    }
  });

  test('dictionaries merge in order', async () => {
    expectSameValues(
      await column('SELECT a AS y FROM t WHERE a IS NOT NULL ORDER BY a'),
      rows.flatMap(({ a }) => a ?? []).sort(),
    );
  });

  test.each([
    ['t', 'large', rows.map(({ a }) => a), parts[0].b],
    ['t', 'small', rows.map(({ a }) => a), parts[3].b],
    ['large', 'large', parts[0].a, parts[0].b],
    ['small', 't', parts[3].a, rows.map(({ b }) => b)],
  ])('%s finds its keys in %s', async (left, right, keys, others) => {
    const known = new Set(others);
    const joined = await engine.runAsync(
      { from: left, steps: [{ op: 'join', with: right, on: ['a = b'], how: 'semi' }] },
      named,
    );
    expectSameValues(
      joined.toRows().map(({ a }) => a),
      keys.filter((key) => key !== null && known.has(key)),
    );
  });

  test.each([
    ['ASC NULLS LAST', 1],
    ['DESC NULLS LAST', -1],
    ['ASC NULLS FIRST', 1],
  ])('the first rows by computed text, %s, keep their ties', async (order, sign) => {
    const keyOf = ({ a }) => (a === null ? null : a.toUpperCase().slice(0, 6));
    const nulls = order.endsWith('FIRST') ? -1 : 1;
    const compare = (x, y) => (x === y ? 0 : x === null ? nulls : y === null ? -nulls : x < y ? -sign : sign);
    for (const below of [1000, 300, 1]) {
      const expected = rows.filter(({ k }) => k < below).sort((x, y) => compare(keyOf(x), keyOf(y)) || y.k - x.k);
      expectSameValues(
        await column(`SELECT b AS y FROM t WHERE k < ${below} ORDER BY left(upper(a), 6) ${order}, k DESC LIMIT 20`),
        expected.slice(0, 20).map(({ b }) => b),
      );
    }
  });

  test.each([1000, 1])('the extremes of computed text, where k is below %i', async (below) => {
    const kept = rows.filter(({ k }) => k < below);
    const joined = kept.flatMap(({ a, b }) => (a === null || b === null ? [] : a + b)).sort();
    const sql = `SELECT min(a || b) AS low, max(a || b) AS high, max(b) AS plain, count(a || b) AS n FROM t WHERE k < ${below}`;
    const plain = kept.flatMap(({ b }) => b ?? []).sort();
    expect((await engine.sql(sql, named)).toRows()).toEqual([
      { low: joined[0], high: joined.at(-1), plain: plain.at(-1), n: joined.length },
    ]);
  });

  test('the least and the greatest of several texts skip nulls', async () => {
    const sorted = (...texts) => texts.filter((text) => text !== null).sort();
    expectSameValues(
      await column('SELECT least(a, b) AS y FROM t'),
      rows.map(({ a, b }) => sorted(a, b)[0] ?? null),
    );
    expectSameValues(
      await column("SELECT greatest(NULL, a, 'abcd', upper(b), b) AS y FROM t"),
      rows.map(({ a, b }) => sorted(a, 'abcd', b?.toUpperCase() ?? null, b).at(-1)),
    );
  });

  test.each([5, 100])('a join finds %i rows of a large dictionary', async (below) => {
    const known = new Set(parts[0].b.filter((b, row) => b !== null && parts[0].k[row] < below));
    const right = { from: 'large', steps: [{ op: 'filter', where: `k < ${below}` }] };
    const joined = await engine.runAsync(
      { from: 't', steps: [{ op: 'join', with: right, on: ['a = b'], how: 'anti' }] },
      named,
    );
    expectSameValues(
      joined.toRows().map(({ a }) => a),
      rows.map(({ a }) => a).filter((a) => !known.has(a)),
    );
  });

  test('texts with zero bytes split into items that are read back', async () => {
    expectSameValues(
      await column("SELECT split_part(a, 'b', 2) || split_part(a, 'b', -1) AS y FROM t"),
      rows.map(({ a }) => (a === null ? null : (a.split('b')[1] ?? '') + a.split('b').at(-1))),
    );
  });

  test.each([12, 100])('%i constants are found among texts, and among numbers near or far apart', async (count) => {
    const texts = parts[0].a.filter((a) => a !== null && !a.includes('\0')).slice(0, count);
    expectSameValues(
      await column(`SELECT a IN (${texts.map((text) => `'${text}'`)}, 'absent') AS y FROM t`),
      rows.map(({ a }) => (a === null ? null : texts.includes(a))),
    );
    const numbers = series(count, () => pick(1200) - 100);
    for (const factor of [-7, 1_000_000_007]) {
      expectSameValues(
        await column(`SELECT k::bigint * ${factor} IN (${numbers.map((number) => number * factor)}) AS y FROM t`),
        rows.map(({ k }) => numbers.includes(k)),
      );
    }
  });
});
