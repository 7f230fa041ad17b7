import { defineConfig } from 'vitest/config';

/** The examples need curl, and Python with pandas, so `npm test` leaves them out. */
export default defineConfig({ test: { include: ['test/manual/examples.ts'], testTimeout: 300_000 } });
