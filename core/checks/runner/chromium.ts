import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Browser, chromium } from '@playwright/test';

// Even headless, Chromium renders its address bar's pop-ups for every context, at about the cost of the app's page.
// It heeds only the last --disable-features, so a script adds ours to Playwright's.
const LAUNCHER = `#!/bin/sh
for option; do case $option in --disable-features=*) features=$option ;; esac; done
exec "$CHROMIUM" "$@" "$features,WebUIOmniboxPopup,WebUIOmniboxAimPopup"
`;

/** If Chromium ends, so does this process, and the worker starts another. */
export async function launchChromium(path: string, proxy: { server: string }): Promise<Browser> {
  const folder = await mkdtemp(join(tmpdir(), 'chromium-'));
  const executablePath = join(folder, 'launch');
  await writeFile(executablePath, LAUNCHER, { mode: 0o700 });
  const browser = await chromium
    .launch({ executablePath, proxy, args: ['--disable-gpu'], env: { ...process.env, CHROMIUM: path } })
    .finally(() => rm(folder, { recursive: true }));
  return browser.on('disconnected', () => {
    console.error('Chromium ended unexpectedly.');
    process.exit(1);
  });
}
