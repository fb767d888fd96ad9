import type { Duplex } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { DEFAULT_APP_PORT, type RunCommands } from '../domain/work.js';
import type { BackgroundProcess, Sandbox, SandboxOptions } from '../sandbox/contract.js';
import { isAllowedHost, isLoopback } from '../sandbox/destinations.js';
import type { Target } from './browser.js';
import type { AppSetting, Boot } from './contract.js';
import type { ShellResult } from './kit/fixtures.js';
import { type Mailbox, newMailbox } from './kit/mail.js';
import { type Greeting, waitUntilServing } from './kit/ready.js';
import { INSTALL_TIMEOUT_MS, SH_TIMEOUT_MS, STOP_GRACE_MS } from './limits.js';
import { tail } from './result.js';

const SMTP_PORT = 2525;
/** As npm and pip put it. The proxy sees a lost connection, but not a status inside TLS. */
const REGISTRY_REFUSES = /^npm (error|ERR!) code (E5\d\d|E429|EIDLETIMEOUT)$|too many (5\d\d|429) error responses/m;

export const portOf = (run: RunCommands): number => run.port ?? DEFAULT_APP_PORT;

const paragraphs = (...parts: string[]): string => parts.filter(Boolean).join('\n');

/** One copy of an app in a sandbox of its own, with its mail sink. */
export class App implements Target {
  /** How the server answered when it last started. */
  greeting?: Greeting;
  private server?: BackgroundProcess;

  private constructor(
    private readonly setting: AppSetting,
    readonly sandbox: Sandbox,
    private readonly mailbox: Mailbox,
    public run: RunCommands,
  ) {}

  static async open(
    setting: AppSetting,
    { folder, services }: Omit<SandboxOptions, 'env'>,
    run: RunCommands,
  ): Promise<App> {
    const mailbox = newMailbox();
    const sandbox = await setting.site.open({
      folder,
      env: { ...setting.env, PORT: String(portOf(run)), SMTP_URL: `smtp://127.0.0.1:${SMTP_PORT}` },
      services: { ...setting.services, [SMTP_PORT]: mailbox.accept, ...services },
    });
    return new App(setting, sandbox, mailbox, run);
  }

  private get env(): Record<string, string> {
    return { PORT: String(portOf(this.run)) };
  }

  async install(signal: AbortSignal): Promise<Boot & { registryDown?: boolean }> {
    const { install } = this.run;
    if (!install) return { ok: true, log: '' };
    this.sandbox.takeRegistryOutage();
    const done = await this.sandbox.exec(`exec 2>&1\n${install}`, {
      timeoutMs: INSTALL_TIMEOUT_MS,
      signal,
      env: this.env,
    });
    if (done.code === 0 && !done.timedOut) return { ok: true, log: 'The install command succeeded.' };
    const problem = done.timedOut
      ? `did not end within ${INSTALL_TIMEOUT_MS / 60_000} minutes; it must not start a server or wait for input`
      : `failed with exit code ${done.code}`;
    return {
      ok: false,
      registryDown: this.sandbox.takeRegistryOutage() || REGISTRY_REFUSES.test(done.stdout),
      log: paragraphs(
        `The install command ${problem}.`,
        tail(stripVTControlCharacters(done.stdout + done.stderr), 6000),
        ...this.sandbox.takeNotices(),
      ),
    };
  }

  async start(signal: AbortSignal): Promise<Boot> {
    const { start } = this.run;
    if (!start) return { ok: true, log: 'There is no start command, so this is taken for a command-line app.' };
    const port = portOf(this.run);
    const server = (this.server = await this.sandbox.start(start, this.env));
    const greeting = await waitUntilServing({
      port,
      dial: () => this.sandbox.dial(port),
      exited: server.exited,
      signal,
    });
    if (typeof greeting === 'string') {
      const cure = `The start command must stay in the foreground and serve on the port that \`port\` names (it is also in $PORT).`;
      return { ok: false, log: paragraphs(greeting, cure, await this.output(4000), ...this.sandbox.takeNotices()) };
    }
    this.greeting = greeting;
    return { ok: true, log: `The app is running at http://localhost:${port}; GET / answers ${greeting.status}.` };
  }

  /** The end of what the server has printed, under a heading, or nothing. */
  async output(length: number): Promise<string> {
    const log = (await this.server?.log())?.trim();
    return log ? `Server output:\n${tail(log, length)}` : '';
  }

  sh = async (command: string): Promise<ShellResult> => {
    const options = { timeoutMs: SH_TIMEOUT_MS, signal: this.setting.signal, env: this.env };
    const { stdout, stderr, code, timedOut } = await this.sandbox.exec(command, options);
    if (timedOut) throw new Error(`the command did not end within ${SH_TIMEOUT_MS / 1000} s.`);
    return { stdout, stderr, code };
  };

  restart = async (): Promise<void> => {
    await this.server?.stop(STOP_GRACE_MS);
    const { ok, log } = await this.start(this.setting.signal);
    if (!ok) throw new Error(`the app did not come back. ${log}`);
  };

  mail: Target['mail'] = async () => this.mailbox.received;

  /** A page reaches the build's own hosts as its server does, but no package registry. */
  dial = async (host: string, port: number): Promise<Duplex> => {
    if (isLoopback(host) || host.endsWith('.localhost') || host === '0.0.0.0') return this.sandbox.dial(port);
    if (!isAllowedHost({ host, port }, this.setting.hosts ?? [])) throw new Error(`${host} is blocked.`);
    return this.sandbox.dialOut({ host, port });
  };
}
