import axe from 'axe-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchBrowser, sees } from '../support/browser.js';
import { startService, TOKEN } from '../support/service.js';

export const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true };

/** A real service and a browser for the tests of one file. */
export function useDashboard(options = {}) {
  let service, browser;
  beforeAll(async () => {
    [service, browser] = await Promise.all([startService(options), launchBrowser()]);
  });
  afterAll(() => Promise.all([browser?.close(), service?.stop()]));

  return {
    service: () => service,
    /** A page of its own, which fails the test if it throws or breaks its content policy. */
    open: async (path, { token = TOKEN, ...device } = {}) => {
      const context = await browser.newContext({ baseURL: service.api.url, ...device });
      const page = await context.newPage();
      const faults: string[] = [];
      page.on('pageerror', (error) => faults.push(error.message));
      page.on('console', (message) => /Content.Security/i.test(message.text()) && faults.push(message.text()));
      onTestFinished(async () => {
        await context.close();
        expect(faults).toEqual([]);
      });
      await page.goto(token ? `${path}#token=${token}` : path);
      return page;
    },
  };
}

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const link = (page, name) => page.getByRole('link', { name, exact: true });

/** Once loaded: no serious finding by axe, nothing wider than the screen, and nobody's text has become markup. */
export async function expectSound(page) {
  await sees(page.getByText(/^Loading .*…$/)).toHaveCount(0);
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  const found = await page.evaluate(async () => ({
    axe: (await window.axe.run({ resultTypes: ['violations'] })).violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    overflow: document.documentElement.scrollWidth - innerWidth,
    injected: 'ran' in window || !!document.querySelector('img[src=x], body script'),
  }));
  expect(found).toEqual({ axe: [], overflow: 0, injected: false });
}

export async function saved(page, name) {
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, name).click()]);
  return download;
}
