import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test as base, type BrowserContext, expect, type Page, type TestType } from '@playwright/test';
import { loadHelpers, require, runCode, type Scope } from '../kit/code.js';
import {
  type AppControl,
  type AppFixture,
  appFixture,
  contextOptions,
  prepareContext,
  setTimeouts,
  type UserOptions,
} from '../kit/fixtures.js';
import { INSTALL_TIMEOUT_MS, START_TIMEOUT_MS } from '../limits.js';
import { type AppCommands, LocalApp } from './app.js';

interface Fixtures {
  running: LocalApp;
  pages: Page[];
  newUser: (options?: UserOptions) => Promise<Page>;
  sh: AppControl['sh'];
  app: AppFixture;
  helpers: Scope;
}

export { expect, require, runCode };

export const test: TestType<Fixtures, { installed: LocalApp }> = base.extend<Fixtures, { installed: LocalApp }>({
  installed: [
    // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use, { config }) => {
      const proofs = dirname(config.configFile as string);
      const app = new LocalApp(JSON.parse(readFileSync(join(proofs, 'app.json'), 'utf8')) as AppCommands);
      try {
        await app.prepare(dirname(proofs));
        await use(app);
      } finally {
        await app.close();
      }
    },
    { scope: 'worker', timeout: INSTALL_TIMEOUT_MS + START_TIMEOUT_MS },
  ],
  running: [
    async ({ installed }, use) => {
      await installed.reset();
      await use(installed);
    },
    { auto: true, timeout: 2 * START_TIMEOUT_MS },
  ],
  // oxlint-disable-next-line no-empty-pattern
  pages: ({}, use) => use([]),
  async page({ context, pages }, use) {
    setTimeouts(context);
    await prepareContext(context);
    pages.push(await context.newPage());
    await use(pages[0] as Page);
  },
  async newUser({ browser, running }, use) {
    const contexts: BrowserContext[] = [];
    await use(async (options) => {
      const context = await browser.newContext(contextOptions(running.url, options));
      contexts.push(context);
      setTimeouts(context);
      await prepareContext(context);
      return context.newPage();
    });
    await Promise.all(contexts.map((context) => context.close()));
  },
  sh: ({ running }, use) => use(running.sh),
  app: ({ running, pages }, use) => use(appFixture(running.url, running, () => pages[0])),
  async helpers({ page, request, newUser, sh, app }, use, { config }) {
    const source = readFileSync(join(dirname(config.configFile as string), 'helpers.js'), 'utf8');
    await use(await loadHelpers(source, { page, request, expect, newUser, sh, app, require }));
  },
});
