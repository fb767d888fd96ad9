import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type PlaywrightTestConfig } from '@playwright/test';
import { require } from '../kit/code.js';
import { contextOptions } from '../kit/fixtures.js';
import { ACTION_TIMEOUT_MS, CHECK_TIMEOUT_MS } from '../limits.js';

/** A Chromium on PATH; otherwise undefined, for Playwright's own, which is downloaded if it is missing. */
function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const found = ['chromium', 'chromium-browser', 'google-chrome-stable', 'google-chrome']
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
  if (!found && !existsSync(chromium.executablePath())) {
    execFileSync(process.execPath, [require.resolve('@playwright/test/cli'), 'install', 'chromium'], {
      stdio: 'inherit',
    });
  }
  return found;
}

export const configFor = ({ port, browser }: { port: number; browser: boolean }): PlaywrightTestConfig => ({
  testDir: 'tests',
  // Not `.spec.js`, which the app's own test runner would pick up.
  testMatch: '*.proof.js',
  // One at a time: every test starts the app anew on its one port.
  workers: 1,
  retries: 1,
  timeout: CHECK_TIMEOUT_MS,
  expect: { timeout: ACTION_TIMEOUT_MS },
  reporter: 'list',
  use: {
    ...contextOptions(`http://localhost:${port}`),
    launchOptions: { executablePath: browser ? findChromium() : undefined },
    trace: 'on-first-retry',
    screenshot: 'only-on-failure',
  },
});
