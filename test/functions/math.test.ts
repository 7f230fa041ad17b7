import { describe, expect, test } from 'vitest';
import { writeDigits } from '../../engine/types/exact.ts';
import { Dice } from '../support/dice.ts';
import { evaluate, faultOf, query } from '../support/query.ts';
import { type Columns, compute, expectSameAsDuckDb } from './oracle.ts';

const dice = new Dice('math');

/** Numbers of up to so many digits. Many end in a half, and some are null. */
function numbers(digits: number, scale: number): (string | null)[] {
  return Array.from({ length: 300 }, () => {
    const greatest = 10n ** BigInt(dice.int(1, digits)) - 1n;
    const n = dice.bigint(-greatest, greatest);
    const unit = 10n ** BigInt(dice.int(0, 3));
    return dice.chance(0.1) ? null : writeDigits(dice.chance(0.4) ? (n / (unit * 5n)) * unit * 5n : n, scale);
  });
}

function three(type: string, sql: string, digits: number, scale: number): Columns {
  return Object.fromEntries(['a', 'b', 'c'].map((name) => [name, { type, sql, cells: numbers(digits, scale) }]));
}

const rounded = (sql: string) => ({
  'floor(a)': `floor(${sql})`,
  'ceil(a)': `ceil(${sql})`,
  'round(a)': `round(${sql})`,
  ...Object.fromEntries([-2, -1, 1, 2, 7].map((digits) => [`round(a, ${digits})`, `round(${sql}, ${digits})`])),
});

const ORDERING = {
  'abs(a)': 'abs(a)',
  'signum(a)': 'sign(a)',
  'min(a, b, c)': 'least(a, b, c)',
  'max(a, b, c)': 'greatest(a, b, c)',
  'max(a, 3)': 'greatest(a, 3)',
  'clamp(a, b, c)': 'CASE WHEN a IS NOT NULL AND b IS NOT NULL AND c IS NOT NULL THEN least(greatest(a, b), c) END',
};

const binned = (a: string, width: string, offset: string) => {
  const past = `((${a} - ${offset}) % ${width} + ${width}) % ${width}`;
  return {
    [`lowerBin(a, ${width}, ${offset})`]: `${a} - ${past}`,
    [`upperBin(a, ${width}, ${offset})`]: `${a} + (${width} - ${past}) % ${width}`,
  };
};

describe('agrees with DuckDB', () => {
  test.each([2, 4, 9, 18])('on integers of %i digits', async (digits) => {
    await expectSameAsDuckDb(three('int64', 'BIGINT', digits, 0), {
      ...rounded('a::DECIMAL(38,0)'),
      ...ORDERING,
      ...binned('a', '7', '0'),
      ...binned('a', '1000', '-3'),
      'lowerBin(a, abs(b) + 1, c)': 'a - ((a - c) % (abs(b) + 1) + abs(b) + 1) % (abs(b) + 1)',
      'xor(a, b)': 'xor(a, b)',
      'sum(a, b, c)': 'list_sum([a, b, c])',
    });
  });

  test.each([
    [4, 2],
    [18, 4],
    [30, 3],
    [35, 25],
  ])('on decimal(%i,%i)', async (digits, scale) => {
    const type = `decimal(${digits},${scale})`;
    const wide = `a::DECIMAL(38,${scale})`;
    await expectSameAsDuckDb(three(type, type, digits, scale), {
      ...rounded(wide),
      ...ORDERING,
      ...binned(wide, '0.25', '0.10'),
      'sum(a, b, c)': 'list_sum([a, b, c])',
    });
  });

  // A float rounds as the decimal that it is written as. A stray third keeps a column from being packed.
  test.each([[[]], [['0.3333333333333333']]])('on floats, with the extra cells %j', async (extra) => {
    const columns = three('float64', 'DOUBLE', 9, 3);
    for (const { cells } of Object.values(columns)) cells.push(...extra);
    const written = 'a::VARCHAR::DECIMAL(38,18)';
    const exact = { ...rounded(written), ...binned(written, '0.1', '0'), ...binned(written, '2.5', '0.05') };
    await expectSameAsDuckDb(columns, {
      ...Object.fromEntries(Object.entries(exact).map(([formula, sql]) => [formula, `(${sql})::VARCHAR::DOUBLE`])),
      ...ORDERING,
      'sqrt(a)': 'CASE WHEN a >= 0 THEN sqrt(a) END',
      'a ^ 2': 'a * a',
      'median(a, b, a)': 'coalesce(a, b)',
      'sum(a, b)': 'coalesce(a + b, a, b)',
      'avg(a, b)': 'coalesce((a + b) / 2, a, b)',
      'absAvg(a, b)': 'coalesce((abs(a) + abs(b)) / 2, abs(a), abs(b))',
    });
  });
});

test.each([
  ['round(0.49999999999999994)', 0],
  ['round(4503599627370497.0)', 4503599627370497],
  ['round(1e300, 2)', 1e300],
  ['round(123.456, -400)', 0],
  ['round(123.456, 400)', 123.456],
  ['round(5, -30)', 0],
  ['ceil(-0.5)', 0],
  ['lowerBin(0.3, 0.1)', 0.3],
  ['lowerBin(1e300, 0.1)', 1e300],
  ['lowerBin(7, 2.5)', 5],
  ['log(-1)', null],
  ['xor(true, false)', true],
  ["min('b', null, 'a')", 'a'],
  ["max('😀', 'ｚ')", '😀'],
  ['median(1, 10, null, 2, 4)', 3],
  ['sum(null, null)', null],
  ['avg(9223372036854775807, 9223372036854775807)', 2 ** 63],
  ["sum(cast('[1, null, 2]', 'list<int32>'))", 3],
  ["median(cast('[0.1, 0.2]', 'list<decimal(2,1)>'))", 0.15],
  ["max(cast('[]', 'list<int32>'))", null],
  ["absAvg(cast('[-1.5, 2.5]', 'list<float64>'))", 2],
])('%s', (formula, result) => {
  expect(evaluate(formula)).toEqual(result);
});

test('integers are exact to their ends, and past them is an overflow', () => {
  const column = (type: string, cell: string) => ({ a: { type, sql: '', cells: [cell] } });
  const [least, greatest] = [column('int64', '-9223372036854775808'), column('int64', '9223372036854775807')];
  expect(compute(greatest, ['lowerBin(a, 10, -1)', 'round(a, -2)', 'xor(a, -1)']).flat()).toEqual([
    '9223372036854775799',
    '9223372036854775800',
    '-9223372036854775808',
  ]);
  expect(compute(column('uint64', '18446744073709551615'), ['abs(a)', 'xor(a, 1)', 'lowerBin(a, 10)']).flat()).toEqual([
    '18446744073709551615',
    '18446744073709551614',
    '18446744073709551610',
  ]);
  expect(compute(column('int8', '-128'), ['abs(a)', 'round(a, -1)']).flat()).toEqual(['128', '-130']);
  const failing: [Columns, string][] = [
    [least, 'abs(a)'],
    [least, 'lowerBin(a, 10)'],
    [greatest, 'round(a, -1)'],
    [greatest, 'upperBin(a, 10)'],
    [greatest, 'sum(a, 1)'],
    [column('decimal(38,0)', '9'.repeat(38)), 'round(a, -1)'],
  ];
  for (const [columns, formula] of failing) expect(faultOf(() => compute(columns, [formula])).code).toBe('overflow');
});

test('a bad width is an error only in rows that are evaluated', () => {
  const columns = { w: { type: 'int64', sql: '', cells: ['0', '4', null] } };
  expect(compute(columns, ['w > 0 ? lowerBin(10, w) : -1'])).toEqual([['-1', '8', '-1']]);
  expect(faultOf(() => compute(columns, ['lowerBin(10, w)'])).message).toContain('above zero');
  expect(faultOf(() => evaluate('lowerBin(1.5, -1)')).message).toContain('above zero');
});

test('a quotient of decimals that is a half rounds as one', () => {
  const pairs = Array.from({ length: 2000 }, () => [BigInt(dice.int(0, 1e6)), BigInt(2 * dice.int(1, 30))]);
  const halves = pairs.map(([cents, parts]) => writeDigits(cents * parts + parts / 2n, 2));
  const columns = {
    total: { type: 'decimal(12,2)', sql: '', cells: halves },
    parts: { type: 'int32', sql: '', cells: pairs.map(([, parts]) => `${parts}`) },
  };
  const upper = pairs.map(([cents]) => Number(cents + 1n) / 100);
  const formulas = ['round(total / parts, 2)', "round(total / cast(parts, 'decimal(9,4)'), 2)"];
  expect(compute(columns, formulas)).toEqual([upper, upper]);
  const zeros = Array(13).fill('0');
  const steps = [{ op: 'agg', columns: { mean: 'round(avg(x), 2)' } }];
  const plan = { from: { values: { x: ['0.35', ...zeros] }, types: { x: 'decimal(9,2)' } }, steps };
  expect(query(plan).rows).toEqual([[0.03]]);
});
