import { defineConfig } from 'vitest/config';

/** These need Chromium, and Python with pyarrow, so `npm test` leaves them out. */
export default defineConfig({
  test: {
    include: ['test/console/*.browser.ts'],
    fileParallelism: false,
    testTimeout: 180_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 20_000 } },
  },
});
