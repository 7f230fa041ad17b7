import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createRegistry } from '../../engine/functions/builtins.ts';
import { describeFunctions } from '../../engine/functions/describe.ts';
import { WINDOW } from '../../engine/functions/window/window.ts';
import { functionReference } from '../../infra/node/function-reference.ts';
import { query } from '../support/query.ts';

const registry = createRegistry();

describe.each(registry.families)('$title', (family) => {
  test.each(family.functions)('the example of $name', ({ overloads, example: { formula, given, result } }) => {
    const isWindow = family === WINDOW;
    const isAggregate = overloads.some((overload) => overload.kind === 'aggregate' || 'aggregates' in overload);
    const op = isWindow ? 'window' : isAggregate ? 'agg' : 'view';
    const plan = { from: given ? { values: given } : { empty: 1 }, steps: [{ op, columns: { result: formula } }] };
    const exact = typeof result === 'bigint';
    const { rows, names } = query(plan, { exact });
    const cells = rows.map((row) => row[names.indexOf('result')]);
    expect(cells).toEqual(isWindow ? result : [exact ? String(result) : result]);
  });
});

test('the reference page is up to date: run `npm run docs:functions`', () => {
  expect(readFileSync('docs/functions.md', 'utf8')).toBe(functionReference());
});

test('a description has the aliases and signatures, and survives JSON', () => {
  const described = JSON.parse(JSON.stringify(describeFunctions(registry)));
  expect(described.find(({ name }) => name === 'toUpperCase')).toMatchObject({
    aliases: ['upper'],
    family: 'Text',
    signatures: ['toUpperCase(text: string) → string'],
  });
});
