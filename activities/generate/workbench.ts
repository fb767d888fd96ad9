// The generator's workspace and sandbox, brought to the state that the journal records.
import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import type { AppSetting, Playground } from '../../core/checks/contract.js';
import { INSTALL_TIMEOUT_MS } from '../../core/checks/limits.js';
import { openPlayground } from '../../core/checks/playground.js';
import { Outage } from '../../core/domain/errors.js';
import type { Site } from '../../core/sandbox/contract.js';
import type { Patiently } from '../../core/store/patient.js';
import { OnDemand } from '../shared/on-demand.js';

/** Installs what the project's own files ask for and changes none of them, so that a resume leaves the source as it was. */
const REINSTALL = `set -e
find . -maxdepth 3 -name node_modules -prune -o -name package-lock.json -printf '%h\\n' |
  while IFS= read -r folder; do (cd "$folder" && { npm ci || npm install --no-save; }); done
if [ -f package.json ] && [ ! -f package-lock.json ]; then npm install --no-package-lock; fi
if [ -f requirements.txt ]; then python3 -m venv .venv && .venv/bin/pip install -r requirements.txt; fi`;

/** In the agent's own repository, which nothing else reads, so that next round its `git diff` shows what is new. */
const MARK_SUBMISSION = 'git add -A && git commit --allow-empty -qm "$MESSAGE"';

/** The checkpoint that each site's installed dependencies belong to. Another worker may have moved the build on since. */
const installedFor = new WeakMap<Site, string>();

/** A hundred builds that start or resume together would otherwise leave the worker no time for heartbeats or the API. */
const fewAtOnce = pLimit(availableParallelism());

export class Workbench {
  readonly playground = new OnDemand(() => this.open());
  /** The latest stored state of the files. */
  checkpoint?: string;
  private notices: string[] = [];

  constructor(
    private readonly setting: () => AppSetting,
    private readonly patiently: Patiently,
    private readonly startingCommit?: string,
  ) {}

  private async open(): Promise<Playground> {
    const { checkpoint, startingCommit: commit } = this;
    const setting = this.setting();
    const { site, signal } = setting;
    const from = checkpoint ? { checkpoint } : commit ? { commit } : null;
    const upToDate = installedFor.get(site) === checkpoint;
    installedFor.delete(site);
    const { hasDependencies, playground } = await fewAtOnce(async () => {
      signal.throwIfAborted();
      const restored = await site.workspace.restore(from);
      return { ...restored, playground: await openPlayground(setting, site.workspace.folder) };
    });
    try {
      if (from && !(hasDependencies && upToDate)) {
        const { code, stderr } = await playground.sandbox.exec(REINSTALL, { timeoutMs: INSTALL_TIMEOUT_MS, signal });
        if (code && playground.sandbox.takeRegistryOutage()) throw new Outage('The package registry does not answer.');
        if (code)
          this.notices.push(
            `Dependencies had to be installed again, and that failed. Install them yourself.\n${stderr.slice(-2000)}`,
          );
      }
      return playground;
    } catch (error) {
      await playground.close();
      throw error;
    }
  }

  /** Stores the files, if the step has touched them. */
  async save(): Promise<string | undefined> {
    if (!this.playground.current) return this.checkpoint;
    const { site } = this.setting();
    // The next reply is journaled behind this, and would be lost with it.
    const { checkpoint, leftOut } = await this.patiently(() => site.workspace.checkpoint());
    if (leftOut) this.notices.push(leftOut);
    this.checkpoint = checkpoint;
    return checkpoint;
  }

  /** Ends the agent's processes first, so that what is stored is at rest and the next round can start from it as it is. */
  async saveAtRest(message: string): Promise<string | undefined> {
    const sandbox = this.playground.current?.sandbox;
    await sandbox?.exec(MARK_SUBMISSION, { timeoutMs: 10_000, env: { MESSAGE: message } });
    await sandbox?.stopProcesses();
    const checkpoint = await this.save();
    if (checkpoint) installedFor.set(this.setting().site, checkpoint);
    return checkpoint;
  }

  takeNotices(): string[] {
    return [...this.notices.splice(0), ...(this.playground.current?.sandbox.takeNotices() ?? [])];
  }

  async close(): Promise<void> {
    const wasOpen = !!this.playground.current;
    await this.playground.close();
    if (wasOpen) await this.setting().site.workspace.close();
  }
}
