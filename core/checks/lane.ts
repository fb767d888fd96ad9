import { messageOf, Outage } from '../domain/errors.js';
import type { RunCommands } from '../domain/work.js';
import { App, portOf } from './app.js';
import { type Blank, blankServer, silence, withoutLaunchers } from './blank-app.js';
import { CheckBrowser, despiteFaults, type Target } from './browser.js';
import type { AppSetting } from './contract.js';
import { AppCopy, isInstalled } from './kit/copy.js';
import { CHECK_TIMEOUT_MS } from './limits.js';
import { failedReport, type Job, type Report } from './protocol.js';
import { alteredSources, guardedSources, isSourceName } from './source.js';

/** The graded commit, installed and started once. Nothing runs in its folder again. */
export interface Original {
  folder: string;
  run: RunCommands;
  sources: () => Promise<string[]>;
}

export interface Trial {
  report: Report;
  /** Source files that the code's commands changed. */
  altered: string[];
  /** What the server and the sandbox had to say, when the code failed. */
  serverOutput: string;
}

type Task = Pick<Job, 'code' | 'helpers'> &
  Partial<Pick<Job, 'patience'>> &
  ({ mode: 'check' | 'looks' } | { mode: 'blank'; blank: Blank });

/** A copy of the app and a browser, which run one check after another, each from the first-start state. */
export class Lane {
  private readonly browser: CheckBrowser;
  private copy?: AppCopy;

  constructor(
    private readonly setting: AppSetting,
    private readonly original: Original,
  ) {
    this.browser = new CheckBrowser(setting.site);
  }

  async run(task: Task): Promise<Trial> {
    let trial: Trial | undefined;
    const report = await despiteFaults(async () => (trial = await this.runOnce(task)).report);
    return trial ?? { report, altered: [], serverOutput: '' };
  }

  private async runOnce(task: Task): Promise<Trial> {
    const { setting, original } = this;
    setting.signal.throwIfAborted();
    this.browser.warmUp();
    const copy = (this.copy ??= await copyOf(setting, original));
    const blank = task.mode === 'blank' ? task.blank : undefined;
    const altered: string[] = [];
    let usedShell = false;
    let app: App | undefined;
    try {
      app = await this.openApp(copy, blank);
      const boot = blank ? undefined : await app.start(setting.signal);
      if (boot?.ok === false)
        return { report: failedReport(`The app did not start. ${boot.log}`), altered, serverOutput: '' };
      const target = blank ? this.asBlank(app, blank) : this.watchingSource(app, copy, altered);
      const sh: Target['sh'] = (command) => {
        usedShell = true;
        return target.sh(command);
      };
      const { mode, code, helpers, patience = 1 } = task;
      const timeoutMs = (setting.checkTimeoutMs ?? CHECK_TIMEOUT_MS) * patience;
      const job = { mode, code, helpers, port: portOf(original.run), timeoutMs, patience };
      const report = await this.browser.run(job, { ...target, sh }, setting.signal);
      const said = report.failure && !blank ? [await app.output(1500), ...app.sandbox.takeNotices()] : [];
      return { report, altered, serverOutput: said.join('\n').trim() };
    } finally {
      await app?.sandbox.close();
      const changed = await this.reset(copy, usedShell);
      altered.push(...changed.filter((path) => isInstalled(path) && isSourceName(path) && !path.includes('/.vite')));
    }
  }

  private async openApp(copy: AppCopy, blank: Blank | undefined): Promise<App> {
    const { run, sources } = this.original;
    if (blank && !run.start) await silence(copy.folder, await sources(), blank);
    const services = blank && run.start ? { [portOf(run)]: blankServer(blank) } : {};
    return App.open(this.setting, { folder: copy.folder, services }, run);
  }

  private asBlank({ dial, mail, sh, run }: App, blank: Blank): Target {
    return {
      dial,
      mail,
      restart: async () => {},
      sh: run.start ? sh : (command) => sh(withoutLaunchers(command, blank)),
    };
  }

  /** Compares after each command, so that an edit that is undone later shows, and the app's own writing does not. */
  private watchingSource({ dial, mail, sh, restart }: App, copy: AppCopy, altered: string[]): Target {
    const { folder: original, run } = this.original;
    const watched: Target['sh'] = async (command) => {
      const sources = guardedSources(await this.original.sources(), Boolean(run.start));
      const sinceMs = Date.now();
      return sh(command).finally(async () => {
        altered.push(...(await alteredSources({ original, copy: copy.folder, sources, sinceMs })));
      });
    };
    return { dial, mail, restart, sh: watched };
  }

  /** A copy that cannot be reset, say for a folder made unreadable, is thrown away. */
  private async reset(copy: AppCopy, deep: boolean): Promise<string[]> {
    try {
      return await copy.reset({ deep });
    } catch {
      this.copy = undefined;
      await this.setting.site.removeFolder(copy.folder);
      return [];
    }
  }

  async close(): Promise<void> {
    await this.browser.close();
    if (this.copy) await this.setting.site.removeFolder(this.copy.folder);
  }
}

export async function copyOf({ site }: AppSetting, original: Original): Promise<AppCopy> {
  const copy = new AppCopy(original.folder, await site.newFolder());
  try {
    await copy.fill();
    return copy;
  } catch (error) {
    await site.removeFolder(copy.folder);
    throw new Outage(`The app could not be copied for a check: ${messageOf(error)}`, { cause: error });
  }
}
