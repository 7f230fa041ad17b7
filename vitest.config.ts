import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // No answer may depend on the server's zone, and in UTC that would not show.
    env: { TZ: 'Pacific/Chatham' },
  },
});
