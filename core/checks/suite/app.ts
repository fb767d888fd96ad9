import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, cpSync, mkdirSync, mkdtempSync, openSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AppCopy } from '../kit/copy.js';
import type { AppControl, ShellResult } from '../kit/fixtures.js';
import { newMailbox } from '../kit/mail.js';
import { waitUntilServing } from '../kit/ready.js';
import { INSTALL_TIMEOUT_MS, SH_TIMEOUT_MS, STOP_GRACE_MS } from '../limits.js';

/** The content of `proofs/app.json`. */
export interface AppCommands {
  install?: string;
  start?: string;
  port: number;
}

// The proofs were written where the app lives in /app and has a /tmp of its own.
const SANDBOX_PATH = /(?<![\w.:/~})-])\/(app|tmp)(?![\w.-])/g;

async function dial(port: number): Promise<Socket> {
  const socket = connect({ port, host: 'localhost', autoSelectFamily: true });
  await once(socket, 'connect');
  return socket;
}

/** False if the group has ended already. */
function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals | 0): boolean {
  try {
    return !!pid && process.kill(-pid, signal);
  } catch {
    return false;
  }
}

const killGroup = (child: ChildProcess): void => void signalGroup(child, 'SIGKILL');

/** The app, installed in a temporary folder so that the working copy, its data and its `.env` are never touched. */
export class LocalApp implements AppControl {
  readonly url: string;
  private readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'proofs-')));
  private readonly copy = new AppCopy(join(this.root, 'first-start'), join(this.root, 'app'));
  private readonly mailbox = newMailbox();
  private readonly smtp = createServer(this.mailbox.accept);
  private readonly children = new Set<ChildProcess>();
  private server?: ChildProcess;
  private commands = 0;

  constructor(private readonly run: AppCommands) {
    this.url = `http://localhost:${run.port}`;
    process.once('exit', () => this.children.forEach(killGroup));
  }

  /** Copies the files that git would keep, installs, and starts once: that is the state that every test begins in. */
  async prepare(project: string): Promise<void> {
    await once(this.smtp.listen(0, '127.0.0.1'), 'listening');
    const git = (...args: string[]): string =>
      execFileSync('git', [`--git-dir=${join(this.root, 'git')}`, ...args], {
        cwd: project,
        encoding: 'utf8',
        maxBuffer: Infinity,
        stdio: 'pipe',
      });
    git('init', '--bare');
    const files = git(
      '--work-tree=.',
      'ls-files',
      '-z',
      '--others',
      '--exclude-standard',
      '-x',
      'node_modules',
      '-x',
      '.env',
      '-x',
      '.env*.local',
      '-x',
      '/proofs',
    );
    for (const folder of ['app', 'tmp', 'home']) mkdirSync(join(this.root, folder));
    for (const file of files.split('\0').filter(Boolean)) {
      cpSync(join(project, file), join(this.copy.folder, file), { recursive: true, verbatimSymlinks: true });
    }
    if (this.run.install) {
      // The install alone has the real home folder, for its registry settings and download cache.
      const { code, stdout, stderr } = await this.exec(this.run.install, INSTALL_TIMEOUT_MS, process.env.HOME);
      if (code !== 0) throw new Error(`The install command failed:\n${stdout}${stderr}`);
    }
    await this.stopAll();
    await this.start();
    await this.stopAll();
    await this.copy.adopt();
  }

  async reset(): Promise<void> {
    await this.stopAll();
    await this.copy.reset({ deep: false });
    for (const folder of ['tmp', 'home'].map((name) => join(this.root, name))) {
      rmSync(folder, { recursive: true, force: true });
      mkdirSync(folder);
    }
    this.mailbox.received.length = 0;
    await this.start();
  }

  sh = (command: string): Promise<ShellResult> => this.exec(command, SH_TIMEOUT_MS);

  mail: AppControl['mail'] = async () => [...this.mailbox.received];

  restart = async (): Promise<void> => {
    const { server } = this;
    if (!server) return;
    signalGroup(server, 'SIGTERM');
    for (const end = Date.now() + STOP_GRACE_MS; Date.now() < end && signalGroup(server, 0);) await sleep(10);
    await this.stop(server);
    await this.start();
  };

  async close(): Promise<void> {
    await this.stopAll();
    this.smtp.close();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }

  /** Output goes to files, because a pipe stays open for as long as any background child lives. */
  private spawn(
    command: string,
    home = join(this.root, 'home'),
  ): { child: ChildProcess; ended: Promise<number>; output: () => Omit<ShellResult, 'code'> } {
    const files = ['out', 'err'].map((kind) => join(this.root, `${kind}-${this.commands++}`));
    const descriptors = files.map((file) => openSync(file, 'a'));
    const { FORCE_COLOR: _colour, ...inherited } = process.env;
    const SMTP_URL = `smtp://127.0.0.1:${(this.smtp.address() as AddressInfo).port}`;
    const child = spawn('bash', ['-c', command.replace(SANDBOX_PATH, (path) => this.root + path)], {
      cwd: this.copy.folder,
      env: {
        ...inherited,
        HOME: home,
        TMPDIR: join(this.root, 'tmp'),
        TZ: 'UTC',
        NO_COLOR: '1',
        CI: 'true',
        PORT: String(this.run.port),
        SMTP_URL,
      },
      stdio: ['ignore', ...descriptors],
      detached: true,
    });
    descriptors.forEach((descriptor) => closeSync(descriptor));
    this.children.add(child);
    const output = (): Omit<ShellResult, 'code'> => {
      const [stdout = '', stderr = ''] = files.map((file) => readFileSync(file, 'utf8').replaceAll(this.root, ''));
      return { stdout, stderr };
    };
    return { child, ended: once(child, 'exit').then(([code]) => (code as number | null) ?? 137), output };
  }

  private async exec(command: string, timeoutMs: number, home?: string): Promise<ShellResult> {
    const { child, ended, output } = this.spawn(command, home);
    const timer = setTimeout(killGroup, timeoutMs, child);
    const code = await ended.finally(() => clearTimeout(timer));
    return { ...output(), code };
  }

  private async start(): Promise<void> {
    const { start, port } = this.run;
    if (!start) return;
    await this.untilPortIsFree();
    const { child, ended, output } = this.spawn(start);
    this.server = child;
    const greeting = await waitUntilServing({ port, dial: () => dial(port), exited: ended });
    if (typeof greeting === 'string') throw new Error(`${greeting}\n${output().stdout}${output().stderr}`);
  }

  /** Otherwise the tests would run against someone else's server, and change its data. */
  private async untilPortIsFree(): Promise<void> {
    for (let tries = 0; tries < 40; tries++) {
      const socket = await dial(this.run.port).catch(() => undefined);
      if (!socket) return;
      socket.destroy();
      await sleep(50);
    }
    throw new Error(`Port ${this.run.port} is in use. Stop what is running there, then run the proofs again.`);
  }

  private async stop(child: ChildProcess): Promise<void> {
    const ended = child.exitCode === null && child.signalCode === null ? once(child, 'exit') : undefined;
    killGroup(child);
    this.children.delete(child);
    await ended;
  }

  private async stopAll(): Promise<void> {
    await Promise.all([...this.children].map((child) => this.stop(child)));
  }
}
