import { expect, test } from 'vitest';
import { createRegistry } from '../../engine/functions/builtins.ts';
import { isReserved } from '../../engine/functions/reserved-names.ts';
import { evaluate, faultOf, query, testRuntime } from '../support/query.ts';

const { names } = createRegistry();
const free = names.filter((name) => !isReserved(name));

const withOwn = (name: string) => ({
  from: { empty: 1 },
  steps: [{ op: 'view', columns: [`x = ${name}(2)`] }],
  functions: { [name]: { args: ['n'], body: 'n + 1' } },
});

test('no further name is ever reserved', () => {
  expect(names.filter(isReserved)).toHaveLength(154);
});

test.each(free)("a plan's function takes the place of %s", (name) => {
  expect(query(withOwn(name)).rows).toEqual([[3]]);
});

test.each(free)("the host's function takes the place of %s", (name) => {
  const runtime = testRuntime({ functions: { [name.toUpperCase()]: (n: number) => n * 10 } });
  expect(evaluate(`${name}(2)`, {}, { runtime })).toBe(20);
  expect(faultOf(() => query(withOwn(name), { runtime })).code).toBe('invalid_formula');
});

test('a reserved name or alias is refused to both', () => {
  for (const name of ['Sqrt', 'upper']) {
    expect(faultOf(() => query(withOwn(name))).message).toMatch(/built-in/);
    expect(() => createRegistry({ [name]: () => 1 })).toThrow(/is taken/);
  }
});
