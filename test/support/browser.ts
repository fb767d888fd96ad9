import { chromium, expect } from '@playwright/test';
import { programPath } from '../../core/machine/programs.js';

/** A page may be waiting for a whole build, on a busy machine. */
const PATIENCE_MS = 240_000;

export const sees = expect.configure({ timeout: PATIENCE_MS });

export async function launchBrowser() {
  const browser = await chromium.launch({ executablePath: programPath('chromium') });
  return browser.on('context', (context) => context.setDefaultTimeout(PATIENCE_MS));
}
