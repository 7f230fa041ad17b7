import { describe, expect, test } from 'vitest';
import { evaluate, faultOf, query } from '../support/query.ts';

const TABLE = { values: { n: [1, 2, 3, null], word: ['Ash', 'birch', 'CEDAR', null] } };

function column(formula, extra = {}, from: unknown = TABLE) {
  return query({ from, steps: [{ op: 'view', columns: { result: formula } }], ...extra }).rows.flat();
}

function kept(where, params?) {
  return query({ from: TABLE, steps: [{ op: 'filter', where }], params }).rows.map(([n]) => n);
}

describe('precedence', () => {
  test.each([
    ['1 + 2 * 3', 7],
    ['10 - 3 - 2', 5],
    ['20 / 5 / 2', 2],
    ['-3 ^ 2', -9],
    ['(-3) ^ 2', 9],
    ['2 ^ 2 ^ 3', 256],
    ['2 ^ -1', 0.5],
    ['2 ^ -1 * 4', 2],
    ['(int)1.5 ^ 2', 2],
    ['(int)2.5 * 2', 4],
    ['(int)-2.5', -2],
    ['- -4', 4],
    ["-'abc'.length()", -3],
    ['1 + 1 in (2)', true],
    ['not 1 == 2', true],
    ['not false && false', false],
    ['!true == false', true],
    ['true || false && false', true],
    ['false || true ? 1 : 2', 1],
    ['false ? 1 : true ? 2 : 3', 2],
    ['true ? false ? 1 : 2 : 3', 2],
    ['1 = 1 AND 1 <> 2 Or FALSE', true],
  ])('%s', (formula, result) => expect(evaluate(formula)).toBe(result));
});

describe('literals', () => {
  test.each([
    ['1_000_000', 'int64', '1000000'],
    ['7L', 'int64', '7'],
    ['-9223372036854775808', 'int64', '-9223372036854775808'],
    ['18446744073709551615', 'uint64', '18446744073709551615'],
    ['100000000000000000000', 'decimal(38,0)', '100000000000000000000'],
    ['2f', 'float64', 2],
    ['.5', 'float64', 0.5],
    ['2.5e-1', 'float64', 0.25],
    ["'it''s'", 'string', "it's"],
    ['`a\\d`', 'string', 'a\\d'],
    ['"say ""hi"""', 'string', 'say "hi"'],
    ['NULL', 'null', null],
  ])('%s', (formula, type, value) => {
    const { types, rows } = query(
      { from: { empty: 1 }, steps: [{ op: 'view', columns: { x: formula } }] },
      { exact: true },
    );
    expect([types[0], rows[0][0]]).toEqual([type, value]);
  });

  test('written numbers and params stay exact beside a decimal', () => {
    const from = { values: { price: ['1234567890123456.78'] }, types: { price: 'decimal(18,2)' } };
    const columns = ['price * 1.1', 'price * (1 - 0.2)', 'price * (1 + vat)', 'price + -vat'].map(
      (f, n) => `c${n} = ${f}`,
    );
    const { rows } = query({ from, steps: [{ op: 'view', columns }], params: { vat: 0.19 } }, { exact: true });
    expect(rows).toEqual([
      ['1358024679135802.458', '987654312098765.424', '1469135789246913.5682', '1234567890123456.59'],
    ]);
  });

  test('so does a choice between them', () => {
    const from = { values: { price: ['2.20', '2.20', '2.20'] }, types: { price: 'decimal(9,2)' } };
    const steps = [{ op: 'view', columns: ['paid = price * (i == 0 ? 0.9 : i == 1 ? 1 : null)'] }];
    expect(query({ from, steps }, { exact: true }).rows.flat()).toEqual(['1.980', '2.200', null]);
  });

  test('alone, written floats are floats', () => expect(evaluate('0.1 + 0.2')).toBe(0.1 + 0.2));

  test('text becomes a time where one is expected', () => {
    expect(evaluate("year('2031-05-06')")).toBe(2031);
    expect(evaluate("timestamp('2031-05-06') + '90m' == '2031-05-06T01:30'")).toBe(true);
    expect(faultOf(() => evaluate("timestamp('2031-05-06') > 'soon'")).message).toContain('soon');
  });
});

describe('in', () => {
  test.each([
    ['n in (1, 3)', [1, 3]],
    ['n in [2]', [2]],
    ['n in 1, 2 && n > 1', [2]],
    ['n not in (1, 3)', [2]],
    ['n not in (1, null)', []],
    ['n in ()', []],
    ['n in (1 + 1, -n + 6)', [2, 3]],
    ['n in (1.5, 2.0)', [2]],
    ["word icase in ('ASH', 'Cedar')", [1, 3]],
    ["word icase not in 'ASH', 'Cedar'", [2]],
    ["word in split('birch/elm', '/')", [2]],
  ])('%s', (where, rows) => expect(kept(where)).toEqual(rows));

  test('takes a list param of any length', () => {
    expect(kept('n in wanted', { wanted: [] })).toEqual([]);
    expect(kept('n in (1, $wanted)', { wanted: [3] })).toEqual([1, 3]);
    expect(kept('n in wanted', { wanted: Array.from({ length: 130_000 }, (_, n) => 2 * n) })).toEqual([2]);
    const words = Array.from({ length: 1000 }, (_, n) => `W${n}`);
    expect(kept('word icase in wanted', { wanted: [...words, 'BIRCH'] })).toEqual([2]);
  });
});

describe('names', () => {
  test('a column comes before a param, and a param before a built-in name', () => {
    expect(column('n + $n + i', { params: { n: 10, i: 100 } })).toEqual([111, 112, 113, null]);
    expect(column('PI', {}, { values: { PI: [3] } })).toEqual([3]);
  });

  test('a param that a column hides is refused, unless some formula writes it with $', () => {
    expect(faultOf(() => kept('n > 1', { n: 5 }))).toMatchObject({
      code: 'invalid_formula',
      pointer: '/steps/0/where',
    });
  });

  test.each(['n == n', 'n >= [n]', 'n in (n)', '(n) = n && n == $n'])('%s compares a name with itself', (where) => {
    expect(faultOf(() => kept(where, { n: 1 })).message).toContain('itself');
  });

  test('any name works in brackets, and any script without', () => {
    const from = { values: { 'a]b c': [1], 価格: [2], in: [3], constructor: [4] } };
    expect(column('[a]]b c] + 価格 + [in] + constructor', {}, from)).toEqual([10]);
  });

  test('a number is a number, even where a column has its name', () => {
    expect(column('2024', {}, { values: { 2024: [7] } })).toEqual([2024]);
  });

  test('(long) is a column where one has that name', () => {
    const from = { values: { long: [10], lat: [2.5] } };
    expect(column('2 * (long) - 1', {}, from)).toEqual([19]);
    expect(column('(long) * 2', {}, from)).toEqual([20]);
    expect(column('2 * (int) - lat', {}, from)).toEqual([-4]);
  });

  test('only the literal null makes == a test', () => {
    expect(kept('n == null')).toEqual([null]);
    expect(kept('null != n')).toEqual([1, 2, 3]);
    expect(kept('n == $none', { none: null })).toEqual([]);
  });

  test('lists are indexed and structs read by field', () => {
    const from = { values: { s: [{ tags: ['a', 'b'], 'odd name': 1 }, null] } };
    expect(column('s.tags[1] + s.[odd name] + s.tags.size()', {}, from)).toEqual(['b12', null]);
  });

  test('X_ is the whole column', () => {
    expect(column('n_[i - 1]')).toEqual([null, 1, 2, 3]);
    expect(column('n_[n_.size() - 2] + sum(n_) * avg(n_)')).toEqual([15, 15, 15, 15]);
    expect(column('word_[n_[i]]')).toEqual(['birch', 'CEDAR', null, null]);
    expect(column('n_', {}, { values: { n: [1], n_: [2] } })).toEqual([2]);
    expect(faultOf(() => column('n_ + 1')).message).toContain('whole column');
  });
});

describe('plan functions', () => {
  const functions = {
    twice: { args: ['n'], body: 'n + n' },
    scaled: { args: ['x'], body: 'twice(x) * factor + n' },
    previous: { args: ['xs'], body: 'xs[i - 1]' },
    one: { args: ['ignored'], body: '1' },
  };
  const extra = { functions, params: { factor: 10 } };

  test('read their arguments, then columns and params, and each other', () => {
    expect(column('SCALED(n + 1)', extra)).toEqual([41, 62, 83, null]);
    expect(column('n.twice()', extra)).toEqual([2, 4, 6, null]);
    expect(column('previous(n_)', extra)).toEqual([null, 1, 2, 3]);
  });

  test.each([
    ['twice(1, 2)', functions, 'takes 1'],
    ['one(nothing)', functions, 'nothing'],
    ['1', { a: { body: 'b()' }, b: { body: 'a()' } }, 'a calls b calls a'],
    ['1', { Sqrt: { args: ['x'], body: 'x' } }, 'built-in'],
    ['1', { f: { body: '1' }, F: { body: '2' } }, 'twice'],
    ['1', { f: { args: ['x', 'x'], body: '1' } }, 'of its own'],
  ])('%s with %j is refused', (formula, given, words) => {
    expect(faultOf(() => column(formula, { functions: given })).message).toContain(words);
  });
});

describe('errors', () => {
  test.each([
    ['x = n +', 'syntax_error', 7, 'a value'],
    ['x = (n', 'syntax_error', 6, '")"'],
    ["x = 'open", 'syntax_error', 4, 'never closed'],
    ['x = n & 1', 'syntax_error', 6, '&&'],
    ['x = n in 1, 2', 'syntax_error', 10, 'found ,'],
    ['x = 1.5L', 'syntax_error', 4, 'long'],
    ['n + 1', 'syntax_error', 0, 'Name = formula'],
    ['x = 1 + wrod', 'unknown_name', 8, '"word"'],
    ['x = n.sqrtt()', 'unknown_name', 6, '"sqrt"'],
    ['x = $limit', 'unknown_name', 4, 'param'],
    ['x = hour * 2', 'unknown_name', 4, '"HOUR"'],
    ['x = n * word', 'invalid_formula', 6, 'int64 and string'],
    ['x = sqrt(word)', 'invalid_formula', 4, 'sqrt(string)'],
    ['x = now() + 1', 'invalid_formula', 10, 'duration'],
    ['x = cast(n, word)', 'invalid_formula', 4, 'constant'],
    ['x = "word"', 'invalid_formula', 4, '[word]'],
    ['x = n / sum(n)', 'invalid_formula', 8, 'window'],
    ['x = lag(n)', 'invalid_formula', 4, 'window'],
  ])('%s', (text, code, position, words) => {
    const fault = faultOf(() =>
      query({
        from: TABLE,
        steps: [
          { op: 'head', n: 1 },
          { op: 'update', columns: ['n', text] },
        ],
      }),
    );
    expect(fault).toMatchObject({ code, position, pointer: '/steps/1/columns/1' });
    expect(fault.message).toContain(words);
  });

  test('a constant that fails does so only where a row reaches it', () => {
    expect(column("n > 5 ? (byte)300 + parseInt('x') + (9223372036854775807 + 1) : 0")).toEqual([0, 0, 0, 0]);
    expect(faultOf(() => column('n > 2 ? (byte)300 : 0'))).toMatchObject({ code: 'overflow', position: 8 });
  });
});
