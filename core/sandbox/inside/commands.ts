import type { CommandResult } from '../contract.js';
import { plainText } from './clip.js';
import { Job } from './job.js';
import { Log } from './log.js';
import { listeningPorts } from './processes.js';
import { type Calls, type JobRequest, logPath, type Setup, type ShellOutcome, SHOWN_BYTES } from './protocol.js';

const EXEC_BYTES = 256 * 1024;
const LOOK_EVERY_MS = 500;
const QUIET_MS = 4000;
/** A fifth of one core between two looks. */
const BUSY_TICKS = 10;
const KILLED = 137;

type Ending = ShellOutcome['ending'];

/** Calls back once a job listens on a port and has done nothing for a while: a server that will never exit. */
function watchForServer(job: Job, found: (ports: number[]) => void): NodeJS.Timeout {
  let activeAt = Date.now();
  let ticksBefore = 0;
  return setInterval(() => {
    const processes = job.processes();
    const ports = listeningPorts(processes.map(({ pid }) => pid));
    const ticks = processes.reduce((sum, { cpuTicks }) => sum + cpuTicks, 0);
    // `server & sleep 8; curl …` and a silent test run have more to say.
    const working = ticks - ticksBefore >= BUSY_TICKS || processes.some(({ name }) => name === 'sleep');
    ticksBefore = ticks;
    if (working || ports.length === 0) activeAt = Date.now();
    else if (Date.now() - Math.max(activeAt, job.lastOutputAt) >= QUIET_MS) found(ports);
  }, LOOK_EVERY_MS);
}

/** Runs the commands of one sandbox. */
export class Commands {
  private readonly jobs = new Map<number, Job>();

  constructor(private readonly setup: Setup) {}

  async shell(request: Calls['shell']['input'], abandoned: Promise<void>): Promise<ShellOutcome> {
    const job = this.begin(request, 'merged');
    let watch: NodeJS.Timeout | undefined;
    const isServer = new Promise<Ending>((resolve) => {
      watch = watchForServer(job, (ports) => resolve({ as: 'server', ports }));
    });
    const ending = await this.end(job, request.timeoutMs, abandoned, isServer);
    clearInterval(watch);
    job.stdout.kept ||= job.hasWriters;
    const output = job.stdout.excerpt(SHOWN_BYTES, plainText);
    this.finish(request.id, job);
    return { output, ending };
  }

  async exec(request: Calls['exec']['input'], abandoned: Promise<void>): Promise<CommandResult> {
    const job = this.begin(request, 'separate');
    const ending = await this.end(job, request.timeoutMs, abandoned);
    const [stdout, stderr] = [job.stdout.excerpt(EXEC_BYTES), job.stderr.excerpt(EXEC_BYTES)];
    this.finish(request.id, job);
    return { stdout, stderr, code: ending.as === 'exit' ? ending.code : KILLED, timedOut: ending.as === 'timeout' };
  }

  start(request: JobRequest): void {
    const job = this.begin(request, 'merged');
    job.stdout.kept = true;
    void job.exited.then(() => job.release());
  }

  wait = async (id: number): Promise<number> => (await this.jobs.get(id)?.exited) ?? KILLED;

  stop = async (id: number, graceMs: number): Promise<void> => this.jobs.get(id)?.stop(graceMs);

  async stopAll(): Promise<void> {
    await Promise.all([...this.jobs.values()].map((job) => job.stop()));
  }

  /** Read from the file, which outlives a restart of the sandbox. */
  log(id: number): string {
    const log = new Log(logPath(this.setup.logs, id));
    log.kept = true;
    const text = log.excerpt(SHOWN_BYTES, plainText);
    log.close();
    return text;
  }

  private begin(request: JobRequest, streams: 'merged' | 'separate'): Job {
    const job = new Job(request, this.setup, streams);
    this.jobs.set(request.id, job);
    return job;
  }

  /** Waits for the shell to exit. Unless it was `handedBack` first, a job that runs late or is abandoned is stopped. */
  private async end(
    job: Job,
    timeoutMs: number,
    abandoned: Promise<void>,
    handedBack?: Promise<Ending>,
  ): Promise<Ending> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<void>((resolve) => (timer = setTimeout(resolve, timeoutMs)));
    const exit = job.exited.then((code): Ending => ({ as: 'exit', code, leftRunning: job.hasWriters }));
    const ending = await Promise.race([handedBack ?? exit, exit, late, abandoned]);
    clearTimeout(timer);
    if (ending) return ending;
    await job.stop();
    return { as: 'timeout' };
  }

  private finish(id: number, job: Job): void {
    job.release();
    // Without isolation only this list can find what a command left behind; with it, all dies with the sandbox.
    if (!job.hasWriters && (this.setup.isolated || job.processes().length === 0)) this.jobs.delete(id);
  }
}
