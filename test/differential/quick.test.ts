import { expect, test } from 'vitest';
import { runSeeds } from './run-seeds.ts';

const PLANS = 100;

test('random plans agree with DuckDB, fused or not, on one thread or several, and optimized or not', async () => {
  const reports: string[] = [];
  const tally = await runSeeds(Array(PLANS).keys(), 1, (report) => reports.push(report));
  expect(reports).toEqual([]);
  expect(tally.withRows).toBeGreaterThan(PLANS / 2);
}, 180_000);
