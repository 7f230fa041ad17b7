import { expect, test } from 'vitest';
import { fuzz } from './fuzz.ts';
import { runSeeds } from './run-seeds.ts';

test('random statements agree with DuckDB', async () => {
  const { compared, faults } = await runSeeds(0, 120);
  expect(faults).toEqual([]);
  expect(compared).toBeGreaterThan(110);
});

test('damaged statements give answers and clean errors', async () => {
  const { answered, faults } = await fuzz(0, 400);
  expect(faults).toEqual([]);
  expect(answered).toBeGreaterThan(20);
});
