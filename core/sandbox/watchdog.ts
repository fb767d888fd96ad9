import { statfsSync } from 'node:fs';
import { execa } from 'execa';
import pLimit from 'p-limit';
import type { SandboxLimits } from './contract.js';
import { describeProcesses, orElse, processIds, readProc } from './inside/processes.js';

/** A sandbox, as the watchdog sees it. */
export interface Watched {
  /** Its /proc, while it runs. */
  readonly proc: string | undefined;
  halt(reason: string): Promise<void>;
}

const LOOK_EVERY_MS = 250;
const MB = 2 ** 20;
/** The largest page size in use. Overestimating only causes an exact measurement. */
const PAGE_BYTES = process.arch === 'x64' ? 4096 : 65_536;
/** Init and the supervisor. */
const OWN_PROCESSES = 2;

/** Memory that only ending the process would free, with shared pages counted once. */
function ownMemoryMb(proc: string, pid: number): number {
  const rows = readProc(`${proc}/${pid}/smaps_rollup`).matchAll(/^(?:Pss_Anon|Pss_Shmem|SwapPss): +(\d+)/gm);
  return [...rows].reduce((sum, [, kb]) => sum + Number(kb) / 1024, 0);
}

function breachIn(proc: string, limits: SandboxLimits): string | undefined {
  const pids = processIds(proc);
  if (pids.length <= OWN_PROCESSES) return undefined;
  const tooMany = `it ran more than ${limits.processes} processes and threads at once. Look for something that starts itself, or run fewer jobs in parallel.`;
  if (pids.length > limits.processes) return tooMany;
  const processes = describeProcesses(proc, pids);
  if (processes.reduce((sum, { threads }) => sum + threads, 0) > limits.processes) return tooMany;

  // Resident sizes are cheap to read but count shared pages many times, so they only say when to measure.
  const residentMb = processes.reduce((sum, { residentPages }) => sum + (residentPages * PAGE_BYTES) / MB, 0);
  if (residentMb <= limits.memoryMb) return undefined;
  const sizes = processes.map(({ pid, name }) => ({ name, mb: ownMemoryMb(proc, pid) })).sort((a, b) => b.mb - a.mb);
  if (sizes.reduce((sum, { mb }) => sum + mb, 0) <= limits.memoryMb) return undefined;
  return `it used more than ${limits.memoryMb} MB of memory, most of it in "${sizes[0]?.name}". Look for a leak or a loop, or run fewer things at once.`;
}

const oneMeasurementAtATime = pLimit(1);

/**
 * One build's use of the disk. Adding up its files is slow, so that is done only when the whole disk has filled by as
 * much as the build had left.
 */
class DiskUse {
  readonly sandboxes = new Set<Watched>();
  private usedMb = 0;
  private filledMb = 0;
  private freeMb: number | undefined;
  private measuring = false;

  constructor(
    private readonly folder: string,
    private readonly limitMb: number,
  ) {}

  look(): void {
    const disk = orElse(() => statfsSync(this.folder), undefined);
    if (!disk) return;
    const freeMb = (disk.bavail * disk.bsize) / MB;
    this.filledMb += Math.max(0, (this.freeMb ?? freeMb) - freeMb);
    this.freeMb = freeMb;
    if (this.measuring || this.filledMb < Math.max(this.limitMb - this.usedMb, this.limitMb / 16)) return;
    this.measuring = true;
    void oneMeasurementAtATime(() => this.measure()).finally(() => (this.measuring = false));
  }

  private async measure(): Promise<void> {
    const before = this.usedMb;
    await this.addUp();
    // A build that is over the limit but not growing may go on, or it could never delete anything.
    if (this.usedMb <= this.limitMb || this.usedMb <= before) return;
    const reason = `the build's files take ${this.usedMb} MB, and the limit is ${this.limitMb} MB. Find the large ones with \`du -ah /app /tmp ~ | sort -h | tail\` and delete them.`;
    await Promise.all([...this.sandboxes].map((sandbox) => sandbox.halt(reason)));
    // What was written just before the stop must not count as growth after it. The slack is for new logs.
    await this.addUp();
    this.usedMb += 1;
  }

  private async addUp(): Promise<void> {
    this.filledMb = 0;
    // du follows no links, and still gives a total when files vanish under it.
    const { stdout } = await execa('du', ['-sm', this.folder], { reject: false, stderr: 'ignore' });
    this.usedMb = parseInt(stdout) || this.usedMb;
  }
}

/** Stops sandboxes that go past their limits. It needs neither cgroups nor root, and works the same under root. */
export class Watchdog {
  private readonly builds = new Map<string, DiskUse>();
  private readonly timer = setInterval(() => this.look(), LOOK_EVERY_MS).unref();

  constructor(private readonly limits: SandboxLimits) {}

  /** Gives the function that ends the watch. */
  watch(sandbox: Watched, siteFolder: string): () => void {
    const build = this.builds.get(siteFolder) ?? new DiskUse(siteFolder, this.limits.diskMb);
    this.builds.set(siteFolder, build);
    build.sandboxes.add(sandbox);
    build.look();
    return () => build.sandboxes.delete(sandbox);
  }

  forget(siteFolder: string): void {
    this.builds.delete(siteFolder);
  }

  close(): void {
    clearInterval(this.timer);
  }

  private look(): void {
    for (const build of this.builds.values()) {
      if (build.sandboxes.size > 0) build.look();
      for (const sandbox of build.sandboxes) {
        const breach = sandbox.proc && breachIn(sandbox.proc, this.limits);
        if (breach) void sandbox.halt(breach);
      }
    }
  }
}
