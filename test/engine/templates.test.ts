import { expect, test } from 'vitest';
import { type Literal, literal } from '../../engine/plan/expression.ts';
import { Template } from '../../engine/templates/template.ts';
import { decided, derived, LITERAL_VALUE, StandIn } from '../../engine/templates/trace.ts';
import { FLOAT64 } from '../../engine/types/data-type.ts';

const number = (value: number) => literal(FLOAT64, value);
const param = StandIn.for(number(0), 'p', LITERAL_VALUE);

/** What a template that was made for 1 gives for other values; null where it does not hold. */
function resultsOf<Result>(work: () => Result, ...values: number[]) {
  const template = new Template([param], [number(1)], work);
  return values.map((value) => (template.fill([number(value)]) ? structuredClone(template.latest) : null));
}

test('a stand-in has no value outside its trace', () => {
  expect(() => param.value).toThrow('outside');
});

test('what is derived is computed again, while each decision stays the same', () => {
  const work = () => ({
    isPositive: decided([param], ([{ value }]) => Number(value) > 0),
    nested: [derived(param, 'twice', ['twice'], ({ value }) => ({ twice: 2 * Number(value) }))],
  });
  const twice = (doubled: number) => ({ isPositive: true, nested: [{ twice: doubled }] });
  expect(resultsOf(work, 4, -4, 1)).toEqual([twice(8), null, twice(2)]);
});

test('a value that was read, or that a closure may hide, is pinned', () => {
  expect(resultsOf(() => ({ copy: param.value }), 2, 1)).toEqual([null, { copy: 1 }]);
  const hidden = new Template([param], [number(1)], () => ({ get: () => param }));
  expect([hidden.fill([number(2)]), hidden.fill([number(1)])]).toEqual([false, true]);
});

test('work that read a param that it was not given never holds again', () => {
  const other: Literal = StandIn.for(number(7), 'other', LITERAL_VALUE, true);
  expect(resultsOf(() => ({ copy: other.value }), 1)).toEqual([null]);
});

test('parts are replaced in a copy, unless something may hide one', () => {
  const [old, fresh] = [{ name: 'old' }, { name: 'fresh' }];
  const template = new Template([], [], () => ({ scans: [old, old] }), [old]);
  const first = template.latest;
  expect([template.fill([], [fresh]), template.latest, first]).toEqual([
    true,
    { scans: [fresh, fresh] },
    { scans: [old, old] },
  ]);
  expect(new Template([], [], () => ({ scans: new Set([old]) }), [old]).fill([], [fresh])).toBe(false);
});
