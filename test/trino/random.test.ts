import { describe, expect, test } from 'vitest';
import { runOnTrino } from './run-seeds.ts';
import { TRINO_URL } from './support.ts';

describe.skipIf(!TRINO_URL)('a Trino table and its local copy', { timeout: 600_000 }, () => {
  test('give the same rows for seeded plans, many of which run wholly on Trino', async () => {
    const { disagreements, plans, whollyOnTrino } = await runOnTrino('plans', 0, 40);
    expect(disagreements).toEqual([]);
    expect(whollyOnTrino).toBeGreaterThan(plans / 4);
  });

  test('give the same values for seeded formulas', async () => {
    expect((await runOnTrino('formulas', 0, 8)).disagreements).toEqual([]);
  });
});
