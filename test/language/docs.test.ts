import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LIMITS } from '../../engine/limits.ts';
import { evaluate, explain, query } from '../support/query.ts';

const [plans, formulas, limits] = ['plans', 'formulas', 'limits'].map((page) =>
  readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), 'utf8'),
);
const examples = Array.from((plans + formulas).matchAll(/```json\n(.*?)```/gs), ([, plan]) => plan);

test('every plan in the docs gives rows', () => {
  expect(examples.map((plan) => query(plan).rows.length)).toEqual([2, 1, 3, 4, 1]);
});

test('the explained plan is the real one', () => expect(plans).toContain(explain(examples[0])));

test('every formula gives what the docs show', () => {
  const shown = [...formulas.matchAll(/^\| `([^`]+)` +\| `([^`]+)` +\|$/gm)];
  expect(shown).not.toHaveLength(0);
  for (const [, formula, result] of shown) expect(evaluate(formula), formula).toEqual(JSON.parse(result));
});

test('the docs state every limit', () => {
  const plansAndSql = limits.slice(limits.indexOf('## Plans'), limits.indexOf('## Values'));
  const stated = Array.from(plansAndSql.matchAll(/^\| ([\d,]+) +\|/gm), ([, most]) => Number(most.replaceAll(',', '')));
  expect(stated.sort()).toEqual(
    Object.values(LIMITS)
      .map(({ most }) => most)
      .sort(),
  );
});
