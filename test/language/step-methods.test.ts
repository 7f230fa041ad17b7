import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PlanBuilder } from '../../client/plan-builder.ts';
import { Table } from '../../engine/library/table.ts';

const { Step } = JSON.parse(readFileSync('openapi/openapi.json', 'utf8')).components.schemas;
const page = (name: string) => readFileSync(`docs/${name}.md`, 'utf8');

/** The client writes these with `step`. */
const RARE_IN_REQUESTS = ['view', 'updateView', 'lazyUpdate', 'mergeSorted'];

test.each(Object.keys(Step.discriminator.mapping))('%s is in the library, the client and the manual', (op) => {
  const mention = new RegExp(`\`${op}[\`(]`);
  expect(Object.getOwnPropertyNames(Table.prototype)).toContain(op);
  expect(page('plans')).toMatch(mention);
  expect(page('library')).toMatch(mention);
  if (RARE_IN_REQUESTS.includes(op)) return;
  expect(Object.getOwnPropertyNames(PlanBuilder.prototype)).toContain(op);
  expect(page('client')).toMatch(mention);
});
