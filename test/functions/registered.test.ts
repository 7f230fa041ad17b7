import { expect, test } from 'vitest';
import { createRegistry } from '../../engine/functions/builtins.ts';
import { evaluate, faultOf, query, testRuntime } from '../support/query.ts';

const runtime = testRuntime({
  functions: {
    net: (gross: number) => gross / 1.25,
    weekdayInUtc: (date: Date) => date.getUTCDay(),
    shout: (text: string) => `${text}!`,
    later: async () => Promise.reject(new Error('too late')),
    picky: (n: number) => {
      if (n < 0) throw new RangeError('no negatives');
      return n;
    },
    words: { args: ['string'], returns: 'list<string>', run: (text: string) => text.split(' ') },
    half: { args: ['int64'], returns: 'int64', run: (n: number) => n / 2 },
    cents: { returns: 'decimal(9,2)', run: (a: number, b: number) => a + b },
  },
});

const run = (formula: string) => evaluate(formula, undefined, { runtime });

test.each([
  ['NET(100)', 80],
  ['net(null)', null],
  ["weekdayInUtc(date('2024-03-01'))", 5],
  ["words('a b')[1]", 'b'],
  ['half(8)', 4],
  ['cents(0.1, 0.2)', 0.3],
])('%s', (formula, result) => {
  expect(run(formula)).toEqual(result);
});

test.each([
  ["shout('a')", 'invalid_value', "{ returns: 'string', run }"],
  ['picky(-1)', 'invalid_value', 'picky failed: no negatives'],
  ['later()', 'invalid_value', 'cannot be async'],
  ['half(7)', 'invalid_value', '3.5'],
  ['words(1)', 'invalid_formula', 'string'],
])('%s is refused', (formula, code, said) => {
  expect(faultOf(() => run(formula))).toMatchObject({ code, message: expect.stringContaining(said) });
});

test('a function is not called for rows that a filter removed', () => {
  const steps = [
    { op: 'filter', where: 'n > 0' },
    { op: 'view', columns: ['m = picky(n)'] },
  ];
  expect(query({ from: { values: { n: [-1, 2] } }, steps }, { runtime }).rows).toEqual([[2]]);
});

test.each([
  [{ Upper: () => 1 }, 'toUpperCase'],
  [{ 'a-b': () => 1 }, 'letters'],
  [{ f: { returns: 'text', run: () => 1 } }, "'text' is not a type"],
  [{ f: { run: () => 1 } }, 'returns'],
  [{ f: 3 }, 'give a function'],
])('%j cannot be registered', (functions, said) => {
  expect(faultOf(() => createRegistry(functions as never)).message).toContain(said);
});
