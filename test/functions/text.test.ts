import { expect, test } from 'vitest';
import { Dice } from '../support/dice.ts';
import { evaluate, faultOf, query } from '../support/query.ts';
import { expectSameAsDuckDb } from './oracle.ts';

const dice = new Dice('text');

function column(alphabet: string, longest: number) {
  const word = () => Array.from({ length: dice.int(0, longest) }, () => dice.pick([...alphabet])).join('');
  return {
    type: 'string',
    sql: 'VARCHAR',
    cells: Array.from({ length: 600 }, () => (dice.chance(0.05) ? null : word())),
  };
}

test('text functions agree with DuckDB', async () => {
  await expectSameAsDuckDb(
    { s: column('aabbÉé😀ｚ .$', 9), part: column('ab😀$', 2) },
    {
      'length(s)': 'length(s)',
      'isEmpty(s)': "s = ''",
      'upper(s)': 'upper(s)',
      'lower(s)': 'lower(s)',
      'trim(s)': 'trim(s)',
      'trim(s, part)': 'trim(s, part)',
      'substring(s, 2)': 'substring(s, 3)',
      'substring(s, 1, 4)': 'substring(s, 2, 3)',
      'charAt(s, 3)': "nullif(s[4], '')",
      'indexOf(s, part)': 'strpos(s, part) - 1',
      'contains(s, part)': 'contains(s, part)',
      'startsWith(s, part)': 'starts_with(s, part)',
      'endsWith(s, part)': 'ends_with(s, part)',
      "replace(s, part, '$&')": "replace(s, part, '$&')",
      "split(s, 'a')": "string_split(s, 'a')",
      "split(s, 'a')[1]": "string_split(s, 'a')[2]",
      "size(split(s, '😀'))": "len(string_split(s, '😀'))",
      "contains(split(s, ' '), part)": "list_contains(string_split(s, ' '), part)",
      "concat(s, '-', part, 1)": "concat(s, '-', part, 1)",
      "padStart(s, 12, '😀x')": "lpad(s, 12, '😀x')",
      'padEnd(s, 12)': "rpad(s, 12, ' ')",
      's < part': 's < part',
      'lower(s) >= s': 'lower(s) >= s',
      "upper(part) != 'A'": "upper(part) <> 'A'",
      "upper(part) in ('A', 'B😀', '', null)": "upper(part) IN ('A', 'B😀', '', NULL)",
      "startsWith(s, 'a')": "starts_with(s, 'a')",
      "like(s, '😀%')": "s LIKE '😀%'",
      "startsWith(s, 'zz')": "starts_with(s, 'zz')",
      'min(s, part)': 'least(s, part)',
      "matches(s, '(a|b|.)+é?')": "regexp_full_match(s, '(a|b|.)+é?')",
      "regexExtract(s, 'a(.)b', 1)": "nullif(regexp_extract(s, 'a(.)b', 1), '')",
      "regexReplace(s, '(a+)(.)', '$2$$$1')": "regexp_replace(s, '(a+)(.)', '\\2$\\1', 'g')",
      "regexReplace(s, 'a*', '-')": "regexp_replace(s, 'a*', '-', 'g')",
    },
  );
});

test('long text is searched and changed as DuckDB does', async () => {
  await expectSameAsDuckDb(
    { s: column('aaaaaaabbbbAZ@[ é', 70), part: column('aab', 9), pattern: column('aab%%%_', 12) },
    {
      'length(s)': 'length(s)',
      'upper(s)': 'upper(s)',
      "lower(replace(s, 'é', ''))": "lower(replace(s, 'é', ''))",
      'substring(s, 17, 41)': 'substring(s, 18, 24)',
      'indexOf(s, part)': 'strpos(s, part) - 1',
      "replace(s, part, 'a longer replacement')": "replace(s, part, 'a longer replacement')",
      'like(s, pattern)': 's LIKE pattern',
      ...Object.fromEntries(
        ['%', '%%', 'a%a', '%ab%bb%', 'a%Z%%é', '%b', 'ab', 'a_%'].map((each) => [
          `like(s, '${each}')`,
          `s LIKE '${each}'`,
        ]),
      ),
      'part + s + part': 'part || s || part',
    },
  );
});

test('regular expressions agree with DuckDB, also past the states of a table', async () => {
  const patterns = [
    '',
    '.*',
    '(?s).*',
    '(?i)a+B.*',
    '.*\\bab?\\b.*',
    '(?ms).*^b$.*',
    '^a.*b$',
    '.*a.{9}',
    '[^é]*',
    'é?\\w*',
  ];
  await expectSameAsDuckDb(
    { s: column('aaaaaaaaabbbbbbbbbA  \né', 24) },
    Object.fromEntries(patterns.map((each) => [`matches(s, '${each}')`, `regexp_full_match(s, '${each}')`])),
  );
});

test('trim drops what JavaScript calls white space', () => {
  const spaces = Array.from({ length: 0xffff }, (_, unit) => String.fromCharCode(unit)).filter((each) => !each.trim());
  expect(evaluate('trim(s)', { s: `${spaces.join('')}\u200ba \u0085${spaces.join('')}` })).toBe('\u200ba \u0085');
});

test('foldCase joins just the characters that a regular expression takes for the same', () => {
  const cased = Array.from({ length: 0x1f000 }, (_, point) => String.fromCodePoint(point)).filter((character) =>
    /\p{Changes_When_Casemapped}/u.test(character),
  );
  const folded = [...evaluate('foldCase(s)', { s: cased.join('') })];
  const all = cased.join('');
  const wrong = cased.filter(
    (character, n) =>
      all.match(new RegExp(character, 'giu')).join('') !== cased.filter((_, m) => folded[m] === folded[n]).join(''),
  );
  expect(wrong).toEqual([]);
});

test('like agrees with DuckDB', async () => {
  await expectSameAsDuckDb(
    { s: column('aaAé😀.\n', 4), pattern: column('aÉ😀.%%%__', 4) },
    { 'like(s, pattern)': 's LIKE pattern', 'ilike(s, pattern)': 's ILIKE pattern' },
  );
});

test.each([
  ["substring('abc', -5, 99)", 'abc'],
  ["substring('abc', 2, 1)", ''],
  ["charAt('abc', -1)", null],
  ["indexOf('😀a😀a', 'a', 2)", 3],
  ["padStart('abcdef', 3)", 'abcdef'],
  ["split('a😀', '')", ['a', '😀']],
  ["split('a,b', ',')[-1]", null],
  ['concat(null, null)', ''],
  ["length(padEnd('', 16_000_000, 'é'))", 16_000_000],
  ["'' + (-9223372036854775807 - 1) + 0 + 10", '-9223372036854775808010'],
  ["like('', '')", true],
  ["like('a', '')", false],
  ["regexExtract('abc', '[0-9]')", null],
  ["contains(cast('[\"2024-01-01\"]', 'list<date>'), '2024-01-01')", true],
  ["contains(cast('[1, null]', 'list<int8>'), 1.5)", false],
])('%s', (formula, result) => {
  expect(evaluate(formula)).toEqual(result);
});

test('list items of each kind are read', () => {
  const item = (type: string, json: string, n: number) => evaluate(`cast(s, 'list<${type}>')[${n}]`, { s: json });
  expect([0, 1, 2, 3].map((n) => item('int32', '[-7, null, 0]', n))).toEqual([-7, null, 0, null]);
  expect([0, 1, 2, 3].map((n) => item('float64', '[-1.5, "NaN", 2]', n))).toEqual([-1.5, null, 2, null]);
  const texts = '["a\\u0000", null, "", "b"]';
  expect([0, 1, 2, 3, 4].map((n) => item('string', texts, n))).toEqual(['a\0', null, '', 'b', null]);
  expect(evaluate("size(cast(s, 'list<string>'))", { s: texts })).toBe(4);
  expect(evaluate("split(s, ',')", { s: 'a\0,\0' })).toEqual(['a\0', '\0']);
});

test('a backslash makes a wildcard stand for itself', () => {
  const pattern = '100\\%';
  expect(['100%', '1000'].map((s) => evaluate('like(s, pattern)', { s, pattern }))).toEqual([true, false]);
});

test('patterns that make a backtracking matcher run for years are answered', () => {
  const s = `${'a'.repeat(5000)}!`;
  expect(evaluate("matches(s, '(a+)+')", { s })).toBe(false);
  expect(evaluate('like(s, pattern)', { s, pattern: `${'%a'.repeat(50)}%b` })).toBe(false);
});

test.each([
  ["padStart('a', 9223372036854775807)", 'limit_exceeded'],
  ["padStart('a', 17_000_000)", 'limit_exceeded'],
  ["like('a', padEnd('', 20000, 'a'))", 'limit_exceeded'],
  ["replace(padEnd('', 10000, 'a'), 'a', padEnd('', 10000))", 'limit_exceeded'],
  ["regexReplace(padEnd('', 10000, 'a'), 'a', padEnd('', 10000))", 'limit_exceeded'],
  ["matches('a', padEnd('', 20000, 'a'))", 'limit_exceeded'],
  ["matches('a', '(a')", 'invalid_value'],
  ["matches('a', '(?=a)')", 'invalid_value'],
  ["regexExtract('a', 'a', 1)", 'invalid_value'],
  ["field(cast('{}', 'struct<price: int8>'), 'prise')", 'unknown_name'],
])('%s is refused', (formula, code) => {
  expect(faultOf(() => evaluate(formula)).code).toBe(code);
});

test('many long results are refused before they fill the heap', () => {
  const steps = [{ op: 'agg', columns: { n: "sum(length(padEnd('' + k, 4_000_000, 'ab')))" } }];
  const from = { values: { k: Array.from({ length: 5000 }, (_, n) => n) } };
  expect(faultOf(() => query({ from, steps })).code).toBe('limit_exceeded');
});
