import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import { Outage } from '../domain/errors.js';
import type { RunCommands } from '../domain/work.js';
import { slowdown } from '../machine/load.js';
import { App } from './app.js';
import { blanksFor } from './blank-app.js';
import type { AppSetting, Boot, CheckRun, Grader, Looks, Playground } from './contract.js';
import { keep, record } from './evidence.js';
import { alteration, NO_REFS, usesRefs, weakness } from './judge.js';
import type { Greeting } from './kit/ready.js';
import { copyOf, Lane, type Original } from './lane.js';
import { openPlayground } from './playground.js';
import { failedReport, type Report } from './protocol.js';
import { failureText, fit, imagesOf, observations } from './result.js';
import { sourceFiles } from './source.js';

type Check = Parameters<Grader['prove']>[0];

const MAX_LANES = 4;
const CLEAN_CHECKOUT =
  'This was a clean checkout: it has no ignored files and no .env, and only what is under /app is kept from install to start.';

function secondTry(patience: number): string {
  const flaky = 'A first try failed, so the check or the app is flaky';
  if (patience === 1) return `${flaky}.`;
  return `${flaky} or slow: the machine is busy, so the second try could wait ${patience} times as long. Where speed matters, give the wait a \`timeout\`.`;
}

async function inApp<T>(setting: AppSetting, original: Original, use: (app: App) => Promise<T>): Promise<T> {
  const app = await App.open(setting, { folder: original.folder }, original.run);
  return use(app).finally(() => app.sandbox.close());
}

/** Installs and starts in two sandboxes, as checks will: nothing that the install left running can answer for the app. */
async function firstStart(setting: AppSetting, original: Original): Promise<{ boot: Boot; greeting?: Greeting }> {
  const failed = ({ log }: Boot): { boot: Boot } => ({ boot: { ok: false, log: fit([log, CLEAN_CHECKOUT]) } });
  if (original.run.install) {
    const installed = await inApp(setting, original, (app) => app.install(setting.signal));
    if (installed.registryDown)
      throw new Outage('The package registry did not answer while the app was being installed.');
    if (!installed.ok) return failed(installed);
  }
  return inApp(setting, original, async (app) => {
    const boot = await app.start(setting.signal);
    return boot.ok ? { boot, greeting: app.greeting } : failed(boot);
  });
}

function surfaceOf(run: RunCommands, greeting: Greeting | undefined): Grader['surface'] {
  if (!run.start) return 'cli';
  const { status = 0, type = '' } = greeting ?? {};
  return (status >= 300 && status < 400) || (status !== 404 && type.includes('html')) ? 'web' : 'backend';
}

class CommitGrader implements Grader {
  private readonly limit;
  private readonly idleLanes: Lane[] = [];
  private readonly working = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();
  private readonly setting: AppSetting;
  private readonly playgrounds = new Set<Playground>();

  constructor(
    setting: AppSetting,
    private readonly original: Original,
    readonly boot: Boot,
    readonly surface: Grader['surface'],
  ) {
    this.setting = { ...setting, signal: AbortSignal.any([setting.signal, this.closing.signal]) };
    // Without isolation every copy of the app wants the same port.
    this.limit = pLimit(setting.site.isolated ? Math.min(availableParallelism(), MAX_LANES) : 1);
  }

  private inLane<T>(use: (lane: Lane) => Promise<T>): Promise<T> {
    const work = this.limit(async () => {
      const lane = this.idleLanes.pop() ?? new Lane(this.setting, this.original);
      return this.withPortFree(() => use(lane)).finally(() => this.idleLanes.push(lane));
    }).finally(() => this.working.delete(work));
    this.working.add(work);
    return work;
  }

  /** Without isolation a playground's server would answer in place of the check's own, so it makes way. */
  private async withPortFree<T>(work: () => Promise<T>): Promise<T> {
    const inTheWay = this.setting.site.isolated ? [] : [...this.playgrounds];
    for (const playground of inTheWay) await playground.sandbox.stopProcesses();
    const result = await work();
    for (const playground of inTheWay) if (this.playgrounds.has(playground)) await this.startIn(playground);
    return result;
  }

  private startIn(playground: Playground): Promise<Boot> {
    return playground.runApp({ ...this.original.run, install: undefined }, this.setting.signal);
  }

  private async control(lane: Lane, check: Check, real: Report): Promise<string | undefined> {
    for (const blank of blanksFor(`${check.code}\n${check.helpers}`)) {
      const { report } = await lane.run({ ...check, mode: 'blank', blank });
      const weak = weakness(real, report, blank, this.surface);
      if (weak) return weak;
    }
    return undefined;
  }

  private async grade(check: Check, withControl: boolean): Promise<CheckRun> {
    const { store } = this.setting;
    if (usesRefs(check.code))
      return record(store, { report: failedReport(NO_REFS), altered: [], serverOutput: '' }, {});
    const { trial, ...remarks } = await this.inLane(async (lane) => {
      const first = await lane.run({ ...check, mode: 'check' });
      // A busy worker is no fault of the app's, so the second try gets more time.
      const patience = slowdown();
      const trial = first.report.failure ? await lane.run({ ...check, mode: 'check', patience }) : first;
      if (trial.report.failure) return { trial };
      const remark = trial === first ? '' : `${secondTry(patience)} ${failureText(first.report)}`;
      if (trial.altered.length > 0) return { trial, remark, weak: alteration(trial.altered) };
      return { trial, remark, weak: withControl ? await this.control(lane, check, trial.report) : undefined };
    });
    return record(store, trial, remarks);
  }

  prove = (check: Check): Promise<CheckRun> => this.grade(check, true);

  replay = (check: Check): Promise<CheckRun> => this.grade(check, false);

  looks = async (): Promise<Looks> => {
    if (this.surface === 'cli')
      return { screenshots: [], shown: { text: 'A command-line app has no page to look at.' } };
    const { report } = await this.inLane((lane) =>
      lane.run({ mode: 'looks', code: '', helpers: '', patience: slowdown() }),
    );
    const images = imagesOf(report);
    return {
      screenshots: await keep(this.setting.store, images, 'png'),
      shown: { text: fit([failureText(report), ...observations(report)]), images },
    };
  };

  playground = async (): Promise<Playground> => {
    const { site } = this.setting;
    const { folder } = await copyOf(this.setting, this.original);
    const opened = await openPlayground(this.setting, folder);
    const playground: Playground = {
      ...opened,
      close: async () => {
        if (this.playgrounds.delete(playground)) await opened.close().then(() => site.removeFolder(folder));
      },
    };
    this.playgrounds.add(playground);
    await this.startIn(playground);
    return playground;
  };

  close = async (): Promise<void> => {
    this.closing.abort(new Error('The grader was closed.'));
    await Promise.allSettled(this.working);
    await Promise.all([...this.idleLanes.splice(0), ...this.playgrounds].map((part) => part.close()));
    await this.setting.site.removeFolder(this.original.folder);
  };
}

/** Checks the commit out, installs it and starts it once. Copies and browsers come only with the first check. */
export async function openGrader(
  setting: AppSetting,
  { commit, run }: { commit: string; run: RunCommands },
): Promise<Grader> {
  const folder = await setting.site.newFolder();
  let sources: Promise<string[]> | undefined;
  const original = { folder, run, sources: () => (sources ??= sourceFiles(folder)) };
  try {
    await setting.site.checkOut(commit, folder);
    const { boot, greeting } = await firstStart(setting, original);
    return new CommitGrader(setting, original, boot, surfaceOf(run, greeting));
  } catch (error) {
    await setting.site.removeFolder(folder);
    throw error;
  }
}
