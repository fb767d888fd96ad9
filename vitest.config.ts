import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === 'record' ? 'test/**/*.record.ts' : 'test/**/*.test.ts'],
    globalSetup: ['test/support/build.ts'],
    setupFiles: ['test/support/no-credentials.ts'],
    // One more than two cores, since many tests wait for a timeout of Temporal's.
    maxWorkers: 3,
    // These limits are for a test that hangs. None is to fail because the machine is busy.
    testTimeout: 720_000,
    hookTimeout: 480_000,
    expect: { poll: { timeout: 120_000, interval: 100 } },
  },
}));
