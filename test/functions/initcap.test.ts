import { expect, test } from 'vitest';
import { evaluate } from '../support/query.ts';
import { expectSameAsDuckDb } from './oracle.ts';

test('initcap agrees with the same, word by word, in DuckDB', async () => {
  const cells = [
    '',
    ' ',
    'new YORK',
    "o'brien-SMITH",
    '3rd a1B',
    'x_y',
    'ÉCOLE élève',
    'москва 😀река',
    '東京 to',
    null,
  ];
  const pieces = String.raw`regexp_extract_all(s, '[\pL\pN]+|[^\pL\pN]+')`;
  await expectSameAsDuckDb(
    { s: { type: 'string', sql: 'VARCHAR', cells } },
    { 'initcap(s)': `array_to_string([upper(word[1]) || lower(word[2:]) for word in ${pieces}], '')` },
  );
});

test.each([
  ['ΩΣ ΟΔΟΣ', 'Ως Οδος'],
  ['e\u0301COLE', 'E\u0301cole'],
  ['İSTANBUL', 'İstanbul'],
  ['ßa', 'ßa'],
  ['𐐨𐐀', '𐐀𐐨'],
])('initcap of %s is %s', (text, result) => expect(evaluate('initcap(text)', { text })).toBe(result));
