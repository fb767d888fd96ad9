import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === 'record' ? 'test/**/*.record.ts' : 'test/**/*.test.ts'],
    globalSetup: ['test/support/build.ts'],
    setupFiles: ['test/support/no-credentials.ts'],
    // One more than two cores, since many tests wait for a timeout of Temporal's.
    maxWorkers: 3,
    testTimeout: 360_000,
    hookTimeout: 180_000,
  },
}));
