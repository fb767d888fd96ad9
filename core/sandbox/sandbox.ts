import type { Duplex } from 'node:stream';
import prettyMs from 'pretty-ms';
import { messageOf, Outage, ToolError } from '../domain/errors.js';
import { oneLine } from '../domain/text.js';
import type {
  BackgroundProcess,
  CommandOptions,
  CommandResult,
  EditCommand,
  Sandbox,
  SandboxOptions,
  Shown,
} from './contract.js';
import type { Destination } from './destinations.js';
import type { Egress, EgressClient } from './egress.js';
import { describeSandbox, type Folders, type Surroundings } from './environment.js';
import { type Calls, logPath, PROXY_SERVICE, type ShellOutcome } from './inside/protocol.js';
import { SandboxLost, Supervised } from './supervised.js';
import type { Watched } from './watchdog.js';

export interface SandboxParts extends Surroundings {
  folders: Folders;
  egress: Egress;
  hosts: string[];
  onClose(): Promise<void>;
}

/** How much longer than a call may take the supervisor has to answer, before it counts as frozen. */
const PATIENCE_MS = 30_000;
const MOST_NOTICES = 10;
const KILLED = 137;
const LOST =
  'The sandbox was killed while this ran, and every process in it has ended. Files are kept, and the next command works.';

export class RestartingSandbox implements Sandbox, Watched {
  private readonly services: Map<string, (connection: Duplex) => void>;
  private readonly description: ReturnType<typeof describeSandbox>;
  private readonly egressClient: EgressClient;
  private readonly notices = new Set<string>();
  private life: { supervised: Supervised; ready: Promise<unknown>; started: boolean } | undefined;
  private registryOutage = false;
  private closed = false;
  private lastJobId = 0;

  constructor(
    private readonly options: SandboxOptions,
    private readonly parts: SandboxParts,
  ) {
    this.description = describeSandbox(parts.folders, parts);
    this.egressClient = {
      hosts: parts.hosts,
      notify: (notice) => this.notices.size < MOST_NOTICES && this.notices.add(notice),
      registryFailed: () => (this.registryOutage = true),
    };
    const egress = parts.egress.servicesFor(this.egressClient);
    // Without isolation, a registry on loopback is in reach already.
    const needed = egress.filter(([name]) => parts.isolated || name === PROXY_SERVICE);
    this.services = new Map([...needed, ...Object.entries(options.services ?? {})]);
  }

  /** Until bubblewrap has finished mounting, that path still shows the machine's own processes. */
  get proc(): string | undefined {
    return this.life?.started && !this.life.supervised.over ? this.life.supervised.proc : undefined;
  }

  async shell(command: string, { timeoutMs, signal, env }: CommandOptions): Promise<Shown> {
    const id = ++this.lastJobId;
    const outcome = await this.call('shell', { id, command, env, timeoutMs }, timeoutMs, signal);
    const output = outcome ? outcome.output : await this.log(id);
    const remark = outcome ? this.explain(id, command, outcome.ending, timeoutMs) : LOST;
    const remarks = [remark, ...this.takeNotices()].filter(Boolean).map((text) => `[${text}]`);
    if (remarks.length === 0) return { text: output.trim() === '' ? '(no output)' : output };
    return { text: [output.trimEnd(), ...remarks].filter(Boolean).join('\n') };
  }

  async edit(command: EditCommand): Promise<Shown> {
    const outcome = (await this.call('edit', command)) ?? { mistake: `${LOST} View the file to see its state.` };
    if ('mistake' in outcome) throw new ToolError(outcome.mistake);
    const { text, imageBase64 } = outcome;
    return imageBase64 ? { text, images: [Buffer.from(imageBase64, 'base64')] } : { text };
  }

  async exec(command: string, { timeoutMs, signal, env }: CommandOptions): Promise<CommandResult> {
    const id = ++this.lastJobId;
    const result = await this.call('exec', { id, command, env, timeoutMs }, timeoutMs, signal);
    return result ?? { stdout: await this.log(id), stderr: LOST, code: KILLED, timedOut: false };
  }

  async start(command: string, env?: Record<string, string>): Promise<BackgroundProcess> {
    const id = ++this.lastJobId;
    await this.call('start', { id, command, env });
    const supervised = this.life?.supervised;
    return {
      log: () => this.log(id),
      exited: this.exitOf(id).then((code) => code ?? KILLED),
      stop: async (graceMs) => {
        if (!supervised?.over) await this.call('stop', { id, graceMs });
      },
    };
  }

  async dial(port: number): Promise<Duplex> {
    if (!Number.isInteger(port) || port < 1 || port > 65_535) throw new Error(`${port} is not a port number.`);
    return (await this.running()).dial(port, AbortSignal.timeout(PATIENCE_MS));
  }

  dialOut(destination: Destination): Promise<Duplex> {
    return this.parts.egress.open(destination, this.egressClient);
  }

  async stopProcesses(): Promise<void> {
    await this.life?.supervised.kill();
  }

  async halt(reason: string): Promise<void> {
    this.notices.add(`Every process in the sandbox was stopped, because ${reason}`);
    // One that is only starting runs nothing of the build yet.
    if (this.life?.started) await this.stopProcesses();
  }

  takeNotices(): string[] {
    const notices = [...this.notices];
    this.notices.clear();
    return notices;
  }

  takeRegistryOutage(): boolean {
    const outage = this.registryOutage;
    this.registryOutage = false;
    return outage;
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.stopProcesses();
    await this.parts.onClose();
  }

  /** The supervisor, started anew if the last one has ended. */
  async running(): Promise<Supervised> {
    if (this.life?.supervised.over) await this.life.supervised.ended;
    if (this.closed) throw new Error('The sandbox is closed.');
    if (!this.life || this.life.supervised.over) {
      const { launch, setup } = this.description;
      const supervised = new Supervised(launch, this.services);
      const servicePorts = [...this.services.keys()].map(Number).filter(Boolean);
      const input = { ...setup, env: { ...setup.env, ...this.options.env }, servicePorts };
      const ready = supervised.call('setUp', input, AbortSignal.timeout(2 * PATIENCE_MS));
      this.life = { supervised, ready, started: false };
    }
    const { life } = this;
    try {
      await life.ready;
    } catch (error) {
      await life.supervised.kill();
      throw new Outage(`A sandbox could not start: ${messageOf(error)}`, { cause: error });
    }
    life.started = true;
    return life.supervised;
  }

  /** Gives undefined if the sandbox died or froze before it answered. */
  private async call<Name extends keyof Calls>(
    name: Name,
    input: Calls[Name]['input'],
    takesMs = 0,
    signal?: AbortSignal,
  ): Promise<Calls[Name]['output'] | undefined> {
    signal?.throwIfAborted();
    const supervised = await this.running();
    const frozen = setTimeout(() => void supervised.kill(), takesMs + PATIENCE_MS);
    try {
      return await supervised.call(name, input, signal);
    } catch (error) {
      if (error instanceof SandboxLost) return undefined;
      throw error;
    } finally {
      clearTimeout(frozen);
    }
  }

  private async log(id: number): Promise<string> {
    return this.closed ? '' : ((await this.call('log', { id })) ?? '');
  }

  private async exitOf(id: number): Promise<number | undefined> {
    return this.life?.supervised.call('wait', { id }).catch(() => undefined);
  }

  private explain(id: number, command: string, ending: ShellOutcome['ending'], timeoutMs: number): string {
    const log = logPath(this.description.setup.logs, id);
    switch (ending.as) {
      case 'timeout':
        return `Stopped at the time limit of ${prettyMs(timeoutMs)}, with all that it started. Run anything long in the background: \`COMMAND > /tmp/out.log 2>&1 &\`.`;
      case 'server':
        void this.exitOf(id).then((code) => {
          if (code === undefined) return;
          this.notices.add(
            `The earlier command \`${oneLine(command, 60)}\` has ended with exit code ${code}; its output is in ${log}.`,
          );
        });
        return `Still running, and listening on port ${ending.ports.join(', ')}. It went quiet, so it now runs in the background; its output continues in ${log}.`;
      case 'exit':
        return [
          ending.code === 0 ? '' : `Exit code ${ending.code}.`,
          ending.leftRunning ? `What it started is still running; output continues in ${log}.` : '',
        ]
          .join(' ')
          .trim();
    }
  }
}
