import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type { Duplex } from 'node:stream';
import { messageOf, Outage } from '../domain/errors.js';
import { stretched } from '../machine/load.js';
import { programPath } from '../machine/programs.js';
import { packagePath } from '../package-root.js';
import type { Site } from '../sandbox/contract.js';
import { Caller, type Handlers, serve } from '../sandbox/inside/channel.js';
import { splice } from '../sandbox/inside/connections.js';
import type { AppControl } from './kit/fixtures.js';
import { AppCall, failedReport, type Job, MOST_MESSAGE_MB, Report } from './protocol.js';

/** Where the browser's connections and the code's calls lead. */
export interface Target extends AppControl {
  dial: (host: string, port: number) => Promise<Duplex>;
}

/** The runner or its Chromium ended during a job; `began` says whether the job's code was running by then. */
export class BrowserLost extends Outage {
  constructor(
    detail: string,
    readonly began: boolean,
  ) {
    super(`The browser for checks stopped working: ${detail}`);
  }
}

const LAUNCH_TIMEOUT_MS = 120_000;
/** Code that never yields cannot report its own timeout, and is killed when it has been silent this long after it. */
const SILENCE_MS = 5000;
/** For snapshots, screenshots and traces, once the code has ended. */
const AFTERMATH_MS = 90_000;
const IDLE_MS = 180_000;

function spawnRunner(site: Site): ChildProcess {
  const chromium = programPath('chromium');
  const library = createRequire(import.meta.url).resolve('@playwright/test');
  const readOnly = [
    ...['package.json', 'dist', 'node_modules'].map((part) => packagePath(part)),
    // Installed as a package, we may share a folder of dependencies further up.
    library.replace(/(\/node_modules)\/.*/, '$1'),

    dirname(realpathSync(chromium)),
    '/etc/chromium.d',
  ];
  const { command, args, env, cwd } = site.confine({
    command: [
      process.execPath,
      '--max-old-space-size=1024',
      '--stack-trace-limit=40',
      packagePath('dist/core/checks/runner/main.js'),
      realpathSync(chromium),
      site.isolated ? 'isolated' : 'open',
    ],
    readOnly: readOnly.filter(existsSync),
    env: { NO_COLOR: '1', TZ: 'UTC' },
    cwd: '/tmp',
  });
  return spawn(command, args, { env, cwd, stdio: ['pipe', 'ignore', 'pipe', 'pipe', 'pipe'] });
}

/** One process in the browser's sandbox. */
class Runner {
  readonly jobs: Caller;
  readonly ended: Promise<void>;
  alive = true;
  stderr = '';
  private readonly child: ChildProcess;

  constructor(site: Site, handlers: Handlers) {
    const child = (this.child = spawnRunner(site));
    const [stdin, , stderr, jobs, app] = child.stdio as unknown as [Duplex, null, Duplex, Duplex, Duplex];
    stdin.on('error', () => {});
    stderr.setEncoding('utf8').on('data', (text: string) => (this.stderr = (this.stderr + text).slice(-2000)));
    this.jobs = new Caller(jobs, MOST_MESSAGE_MB);
    serve(app, handlers, MOST_MESSAGE_MB);
    this.ended = new Promise<void>((resolve) => {
      child.on('exit', () => resolve()).on('error', (error) => resolve(void (this.stderr += error.message)));
    }).then(() => void (this.alive = false));
  }

  async stop(): Promise<void> {
    this.alive = false;
    // Asked first, so that it removes Chromium's profile where there is no sandbox to take that with it.
    this.child.stdin?.end();
    const force = setTimeout(() => this.child.kill('SIGKILL'), 300);
    await this.ended;
    clearTimeout(force);
  }
}

/** Runs one job at a time in the browser's sandbox, which starts when needed and ends when idle, stuck or spent. */
export class CheckBrowser {
  private runner?: Runner;
  private target?: Target;
  private onProgress?: (step: 'began' | 'ended') => void;
  private idle?: NodeJS.Timeout;

  constructor(private readonly site: Site) {}

  get isOpen(): boolean {
    return this.runner?.alive ?? false;
  }

  /** Starts loading Playwright while the caller is busy with something else. */
  warmUp(): Runner {
    this.stopWhenIdle();
    if (!this.runner?.alive) {
      this.runner = new Runner(this.site, {
        call: (input) => this.answer(input),
        tunnel: async (to, accept) => {
          const [port, host = ''] = to.split('@');
          splice(await (this.target as Target).dial(host, Number(port)), accept());
        },
      });
    }
    return this.runner;
  }

  private stopWhenIdle(): void {
    clearTimeout(this.idle);
    this.idle = setTimeout(() => void this.runner?.stop(), IDLE_MS).unref();
  }

  private async answer(input: unknown): Promise<unknown> {
    const { data: call, error } = AppCall.safeParse(input);
    if (!call) throw new Error(error.issues[0]?.message);
    if (call.name === 'began' || call.name === 'ended') return this.onProgress?.(call.name);
    return call.name === 'sh' ? this.target?.sh(call.command) : this.target?.[call.name]();
  }

  /** Throws `BrowserLost` for a fault that a new runner may cure. */
  async run(job: Job, target: Target, signal: AbortSignal): Promise<Report> {
    signal.throwIfAborted();
    const runner = this.warmUp();
    clearTimeout(this.idle);
    const stop = (): void => void runner.stop();
    const seen = { step: 'launching', overdue: false };
    const allow = (ms: number): NodeJS.Timeout =>
      setTimeout(() => {
        seen.overdue = true;
        stop();
      }, ms);
    let watchdog = allow(stretched(LAUNCH_TIMEOUT_MS));
    this.target = target;
    this.onProgress = (step) => {
      if (seen.step === step || seen.step === 'ended') return;
      seen.step = step;
      clearTimeout(watchdog);
      watchdog = allow(step === 'began' ? job.timeoutMs + stretched(SILENCE_MS) : stretched(AFTERMATH_MS));
    };
    signal.addEventListener('abort', stop);
    try {
      const report = Report.parse(await runner.jobs.call(job));
      if (report.spent) await runner.stop();
      return report;
    } catch (error) {
      await runner.stop();
      signal.throwIfAborted();
      if (!seen.overdue || seen.step !== 'began') {
        throw new BrowserLost(`${messageOf(error)} ${runner.stderr}`.trim(), seen.step !== 'launching');
      }
      return failedReport(`The code did not end within ${job.timeoutMs / 1000} s: a loop in it never yields.`);
    } finally {
      signal.removeEventListener('abort', stop);
      clearTimeout(watchdog);
      this.stopWhenIdle();
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.idle);
    await this.runner?.stop();
  }
}

const TRIES = 3;

/**
 * Tries again when the browser is lost. One that starts well every time and then dies under the same code was killed
 * by that code, and an `Outage` would have it retried for ever.
 */
export async function despiteFaults(run: () => Promise<Report>, tries: number = TRIES): Promise<Report> {
  let alwaysBegan = true;
  for (let left = tries - 1; ; left--) {
    try {
      return await run();
    } catch (error) {
      if (!(error instanceof BrowserLost)) throw error;
      alwaysBegan &&= error.began;
      if (left > 0) continue;
      if (!alwaysBegan) throw error;
      return failedReport(
        'The browser ended while this code ran. The code must not exit, close the browser or use up its memory.',
      );
    }
  }
}
