import { describe, expect, test } from 'vitest';
import { testEngine } from '../library/engine.ts';
import { seeded } from '../support/dice.ts';
import { expectSameValues } from '../support/same-values.ts';
import { series } from '../support/series.ts';

const engine = testEngine({ threads: 3 });

const random = seeded(8);
const pick = (count: number) => Math.floor(random() * count);
const word = () => (pick(50) === 0 ? null : `${['id ', 'Id ', 'ïd '][pick(3)]}${pick(40_000)}`);

// Three segments, whose dictionaries overlap and take several batches and cuts.
const parts = [70_000, 40_000, 5].map((rows) => ({ s: series(rows, word), k: series(rows, () => pick(100)) }));
const rows = parts.flatMap(({ s, k }) => s.map((text, row) => ({ s: text, k: k[row] })));
const table = engine.merge(parts.map((part) => engine.table(part, { types: { s: 'string', k: 'int32' } })));

async function column(steps, name = 'y') {
  const result = await engine.runAsync({ from: 't', steps }, { t: table });
  return result.toRows().map((row) => (Number.isNaN(row[name]) ? null : row[name]));
}

describe('functions of text with many values', () => {
  test.each([
    ["like(s, '%d 1%7')", (s) => /d 1.*7$/.test(s)],
    ['upper(s).substring(1, 5)', (s) => s.toUpperCase().slice(1, 5)],
    ["k < 2 ? s.replace('1', 'one') : 'rare'", (s, k) => (k < 2 ? s.replaceAll('1', 'one') : 'rare')],
    ["s + '/' + k", (s, k) => `${s}/${k}`],
    ["s.charAt(0) + (k % 3 == 0 ? 'x' : s)", (s, k) => s[0] + (k % 3 === 0 ? 'x' : s)],
    ["regexExtract(s, '7.').upper()", (s) => /7./.exec(s)?.[0] ?? null],
    ["tryCast(s.substring(5), 'int8')", (s) => (s.length > 5 && s.slice(5) < 128 ? Number(s.slice(5)) : null)],
  ])('%s', async (formula, expected) => {
    const steps = [
      { op: 'update', columns: { y: `isNull(s) ? null : (${formula})` } },
      { op: 'select', columns: ['y'] },
    ];
    expectSameValues(
      await column(steps),
      rows.map(({ s, k }) => (s === null ? null : expected(s, k))),
    );
  });

  test('an entry that no evaluated row has raises no error', async () => {
    const sum = (filter: string) =>
      column([
        { op: 'filter', where: filter },
        { op: 'agg', columns: { y: "sum(parseDouble(s.replace('id ', '')))" } },
      ]);
    const wanted = rows.filter(({ s }) => s?.startsWith('id'));
    expect(await sum("s.startsWith('id')")).toEqual([wanted.reduce((total, { s }) => total + Number(s.slice(3)), 0)]);
    await expect(sum('k > 0')).rejects.toMatchObject({ code: 'invalid_value' });
  });
});

describe('the dictionaries of several segments', () => {
  const sorted = (some: typeof rows) => some.flatMap(({ s }) => s ?? []).sort();

  test.each([
    ['whole', 100],
    ['when few rows are left', 2],
  ])('are merged %s', async (_, limit) => {
    const steps = [
      { op: 'filter', where: `k < ${limit} && s != null` },
      { op: 'sort', by: ['s'] },
    ];
    expectSameValues(await column(steps, 's'), sorted(rows.filter(({ k }) => k < limit)));
  });

  test.each([3, 30_000])('are translated to one of %i entries for a join', async (size) => {
    const keys = new Set(series(size, word));
    keys.delete(null);
    const other = engine.table({ s: [...keys] });
    const steps = [{ op: 'join', with: 'other', on: ['s'], how: 'semi' }];
    const joined = await engine.runAsync({ from: 't', steps }, { t: table, other });
    expectSameValues(
      joined.toRows().map(({ s }) => s),
      rows.map(({ s }) => s).filter((s) => keys.has(s)),
    );
  });
});
