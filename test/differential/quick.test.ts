import { expect, test } from 'vitest';
import { runSeeds } from './run-seeds.ts';

const PLANS = 100;
/** A sort over several waves, of which a later one has no row that passes the filter. */
const EMPTY_LATER_WAVE = 9384;

test('random plans agree with DuckDB, fused or not, on one thread or several, and optimized or not', async () => {
  const reports: string[] = [];
  const tally = await runSeeds([...Array(PLANS).keys(), EMPTY_LATER_WAVE], 1, (report) => reports.push(report));
  expect(reports).toEqual([]);
  expect(tally.withRows).toBeGreaterThan(PLANS / 2);
}, 180_000);
