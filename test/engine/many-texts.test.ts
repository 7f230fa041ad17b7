import { describe, test } from 'vitest';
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
