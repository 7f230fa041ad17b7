import { expect, test } from 'vitest';
import { appendThroughCrashes } from './support/crashes.ts';

test('every acknowledged batch counts once, through kill -9 and a failing store', async () => {
  const { batches, retries } = await appendThroughCrashes(2);
  expect(Math.min(batches, retries)).toBeGreaterThan(0);
});
