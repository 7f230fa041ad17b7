import { expect, test } from 'vitest';
import { writeDigits } from '../../engine/types/exact.ts';
import { Dice } from '../support/dice.ts';
import { evaluate, faultOf } from '../support/query.ts';
import { compute, expectSameAsDuckDb } from './oracle.ts';

const dice = new Dice('casts');

function numbers(digits: number, scale: number): string[] {
  return Array.from({ length: 300 }, () => {
    const greatest = 10n ** BigInt(dice.int(1, digits)) - 1n;
    return writeDigits(dice.bigint(-greatest, greatest), scale);
  });
}

const INTEGERS = { int8: 'TINYINT', int32: 'INTEGER', int64: 'BIGINT', uint16: 'USMALLINT', uint64: 'UBIGINT' };
const DECIMALS = ['decimal(5,0)', 'decimal(9,2)', 'decimal(18,6)', 'decimal(38,10)'];

test.each([
  ['int64', 'BIGINT', 18, 0],
  ['decimal(12,3)', 'DECIMAL(12,3)', 12, 3],
  ['decimal(36,8)', 'DECIMAL(36,8)', 36, 8],
  ['float64', 'DOUBLE', 14, 4],
])('casts from %s agree with DuckDB', async (type, sql, digits, scale) => {
  // DuckDB rounds where Bodkin truncates, and is not always exact between floats and decimals, so text goes between.
  const exact = `a::VARCHAR::DECIMAL(38,${scale})`;
  await expectSameAsDuckDb(
    { a: { type, sql, cells: numbers(digits, scale) } },
    Object.fromEntries([
      ...Object.entries(INTEGERS).map(([to, name]) => [`tryCast(a, '${to}')`, `TRY_CAST(trunc(${exact}) AS ${name})`]),
      ...DECIMALS.map((to) => [`tryCast(a, '${to}')`, `TRY_CAST(${exact} AS ${to})`]),
      ['(double) a', 'a::VARCHAR::DOUBLE'],
      ['(String) a', 'a::VARCHAR'],
      ["cast(a, 'bool')", 'a <> 0'],
    ]),
  );
});

test('casts from text agree with DuckDB', async () => {
  const cells = [
    ...numbers(22, 0),
    '',
    'zz',
    ' 12 ',
    '+5',
    '1e3',
    '1 2',
    '--1',
    '1e',
    '.',
    '-',
    '12.',
    '-007',
    '1.2.3',
  ];
  const targets = [...Object.entries(INTEGERS), ...DECIMALS.map((to) => [to, to]), ['float64', 'DOUBLE']];
  const pairs = targets.map(([to, name]) => [`tryCast(a, '${to}')`, `TRY_CAST(a AS ${name})`]);
  await expectSameAsDuckDb({ a: { type: 'string', sql: 'VARCHAR', cells } }, Object.fromEntries(pairs));
});

test('casts from text with a point agree with DuckDB', async () => {
  const cells = [...numbers(20, 2), ...numbers(17, 7), '.5', '-.5', '5.', '-0.0'];
  const pairs = [...DECIMALS, 'float64'].map((to) => [
    `tryCast(a, '${to}')`,
    `TRY_CAST(a AS ${to.replace('float64', 'DOUBLE')})`,
  ]);
  await expectSameAsDuckDb({ a: { type: 'string', sql: 'VARCHAR', cells } }, Object.fromEntries(pairs));
});

test.each([
  ["cast(1.005, 'decimal(9,2)')", 1.01],
  ["cast(cast('NaN', 'float64'), 'int32')", null],
  ["(String) cast(0.1, 'float32')", '0.1'],
  ["cast(timestamp('2024-02-29T23:30Z', 'Europe/Berlin'), 'date')", '2024-03-01'],
  ["cast(timestamp('2024-02-29T23:30Z', 'Europe/Berlin'), 'time(s)')", '00:30:00'],
  ["cast(timestamp('1969-12-31T23:59:59.9Z'), 'timestamp(s)')", '1969-12-31T23:59:59'],
  ["cast(date('2024-07-01'), 'timestamp(s,America/New_York)')", '2024-07-01T00:00:00-04:00'],
  ["cast(cast('é', 'binary'), 'string')", 'é'],
  ["tryCast(split('1,x', ','), 'list<int8>')", [1, null]],
])('%s', (formula, result) => {
  expect(evaluate(formula)).toEqual(result);
});

test.each([
  ["parseInt('12.5')", 'invalid_value', '12.5'],
  ["parseInt('3000000000')", 'invalid_value', 'out of'],
  ["date('2023-02-29')", 'invalid_value', '2023-02-29'],
  ['(byte) 300', 'overflow', '300'],
  ['(float) 1e300', 'overflow', '1e+300'],
  ["cast(99.995, 'decimal(4,2)')", 'overflow', '99.995'],
  ["cast(now(), 'int64')", 'invalid_formula', 'no cast'],
  ["cast(1, 'integer')", 'invalid_value', 'int64'],
])('%s is refused', (formula, code, said) => {
  expect(faultOf(() => evaluate(formula))).toMatchObject({ code, message: expect.stringContaining(said) });
});

test('a null among the choices of a text reaches no function', () => {
  const cells = ['1', ' 2', 'é', '4'];
  const columns = { a: { type: 'string', sql: '', cells } };
  const formulas = [
    "tryCast(a == '4' ? null : a, 'int8')",
    "upper(a == '4' ? null : a)",
    "tryCast(nullIf(a, '4'), 'int8')",
  ];
  expect(compute(columns, formulas)).toEqual([
    [1, 2, null, null],
    ['1', ' 2', 'É', null],
    [1, 2, null, null],
  ]);
});
