import pLimit from 'p-limit';
import type { RunCommands } from '../domain/work.js';
import type { Shown } from '../sandbox/contract.js';
import { App, portOf } from './app.js';
import { BrowserLost, CheckBrowser, despiteFaults } from './browser.js';
import type { AppSetting, Boot, Playground } from './contract.js';
import { CHECK_TIMEOUT_MS } from './limits.js';
import type { Report } from './protocol.js';
import { failureText, fit, imagesOf, observations } from './result.js';

const REGISTRY_DOWN = 'The package registry did not answer, which is no fault of the app. Try again in a moment.';
const BROWSER_IS_NEW = 'The browser was started anew for this call: `page` began blank, with no cookies.';

export async function openPlayground(setting: AppSetting, folder: string): Promise<Playground> {
  const app = await App.open(setting, { folder }, {});
  const browser = new CheckBrowser(setting.site);
  const inTurn = pLimit(1);
  let hasExplored = false;

  const restart = async (): Promise<void> => {
    if (!app.run.start) throw new Error('nothing has been started with run_app, so there is nothing to restart.');
    await app.restart();
  };

  async function runApp(run: RunCommands, signal: AbortSignal): Promise<Boot> {
    await app.sandbox.stopProcesses();
    app.run = run;
    const installed = await app.install(signal);
    if (!installed.ok) return { ok: false, log: fit([installed.log, installed.registryDown ? REGISTRY_DOWN : '']) };
    // A server that the install command left behind must not answer for the start command.
    if (run.install) await app.sandbox.stopProcesses();
    const { ok, log } = await app.start(signal);
    // An agent that starts its app looks at it next.
    if (ok && run.start && !hasExplored) browser.warmUp();
    return { ok, log: fit([installed.log, log, ok ? await app.output(1000) : '']) };
  }

  async function explore(
    ...[{ code, helpers = '', screenshot }, signal]: Parameters<Playground['explore']>
  ): Promise<Shown> {
    const isNew = hasExplored && !browser.isOpen;
    hasExplored = true;
    const timeoutMs = setting.checkTimeoutMs ?? CHECK_TIMEOUT_MS;
    const job = { mode: 'explore', code, helpers, screenshot, port: portOf(app.run), timeoutMs, patience: 1 } as const;
    const target = { dial: app.dial, sh: app.sh, mail: app.mail, restart };
    const run = (): Promise<Report> => browser.run(job, target, signal);
    // Code that has begun may have changed the app's data, so only a failed launch is tried again.
    const report = await despiteFaults(run, 1).catch((error: unknown) => {
      if (error instanceof BrowserLost) return despiteFaults(run, 2);
      throw error;
    });
    const serverBroke = report.errors.some((error) => / → (5\d\d|connection refused)/.test(error));
    const text = fit([
      isNew ? BROWSER_IS_NEW : '',
      report.failure ? `Failed. ${failureText(report)}` : '',
      ...observations(report),
      serverBroke ? await app.output(1500) : '',
    ]);
    return { text: text || 'Done.', images: imagesOf(report) };
  }

  return {
    sandbox: app.sandbox,
    runApp,
    explore: (input, signal) => inTurn(explore, input, signal),
    close: () => Promise.all([browser.close(), app.sandbox.close()]).then(() => {}),
  };
}
