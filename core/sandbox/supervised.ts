import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import { messageOf } from '../domain/errors.js';
import type { ConfinedCommand } from './contract.js';
import { Caller, CallFailed, serve } from './inside/channel.js';
import { orElse } from './inside/processes.js';
import { type Calls, CALLS_FD, SERVICES_FD } from './inside/protocol.js';

/** Where bubblewrap reports the process id of the sandbox's init. */
export const INFO_FD = 5;
const KEPT_STDERR_CHARACTERS = 2000;
const GRACE_MS = 3000;

// A build can take over its supervisor, so replies are checked like any other input.
const OUTPUTS: { [Name in keyof Calls]: z.ZodType<Calls[Name]['output']> } = {
  setUp: z.undefined(),
  shell: z.object({
    output: z.string(),
    ending: z.discriminatedUnion('as', [
      z.object({ as: z.literal('exit'), code: z.int(), leftRunning: z.boolean() }),
      z.object({ as: z.literal('timeout') }),
      z.object({ as: z.literal('server'), ports: z.array(z.int()) }),
    ]),
  }),
  exec: z.object({ stdout: z.string(), stderr: z.string(), code: z.int(), timedOut: z.boolean() }),
  start: z.undefined(),
  wait: z.int(),
  stop: z.undefined(),
  log: z.string(),
  edit: z.union([
    z.object({ text: z.string(), imageBase64: z.string().optional() }),
    z.object({ mistake: z.string() }),
  ]),
};

/** The sandbox ended, or stopped making sense, before it answered. */
export class SandboxLost extends Error {
  override name = 'SandboxLost';
}

/** One life of a sandbox: the worker's end of a running supervisor. */
export class Supervised {
  /** Resolves when every process in it is gone. */
  readonly ended: Promise<void>;
  /** Its own /proc, as the worker sees it. Unknown until it has started, and without isolation. */
  proc: string | undefined;
  /** Set as soon as it can take no more calls. */
  over = false;
  private readonly child: ChildProcess;
  private readonly channels: Socket[];
  private readonly calls: Caller;
  private initPid: number | undefined;
  private stderr = '';

  constructor({ command, args, env, cwd }: ConfinedCommand, services: Map<string, (connection: Duplex) => void>) {
    // Detached, so that Ctrl-C in the terminal reaches the worker alone. The sandbox still dies with the worker.
    this.child = spawn(command, args, {
      env,
      cwd,
      detached: true,
      stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
    });
    const pipes = this.child.stdio as readonly unknown[];
    const [calls, served, info] = [CALLS_FD, SERVICES_FD, INFO_FD].map((fd) => pipes[fd]) as [Socket, Socket, Socket];
    this.channels = [calls, served];
    this.child.stderr?.on('data', (chunk) => (this.stderr = `${this.stderr}${chunk}`.slice(-KEPT_STDERR_CHARACTERS)));
    this.ended = once(this.child, 'close').then(
      () => {},
      (error: unknown) => void (this.stderr = messageOf(error)),
    );
    void this.learnInit(info);

    this.calls = new Caller(calls);
    const incoming = serve(served, { tunnel: (name, accept) => services.get(name)?.(accept()) });
    for (const session of [this.calls.session, incoming]) session.on('close', () => void this.kill());
  }

  async call<Name extends keyof Calls>(
    name: Name,
    input: Calls[Name]['input'],
    signal?: AbortSignal,
  ): Promise<Calls[Name]['output']> {
    try {
      return OUTPUTS[name].parse(await this.calls.call({ name, input }, signal));
    } catch (error) {
      if (error instanceof CallFailed) throw new Error(`The sandbox could not do that: ${error.message}`);
      signal?.throwIfAborted();
      await this.kill();
      throw new SandboxLost(this.stderr.trim() || messageOf(error), { cause: error });
    }
  }

  dial(port: number, signal: AbortSignal): Promise<Duplex> {
    return this.calls.tunnel(String(port), signal).catch((cause: unknown) => {
      throw new Error(`Nothing listens on port ${port}.`, { cause });
    });
  }

  async kill(): Promise<void> {
    if (!this.over) {
      this.over = true;
      // The kernel ends a namespace with its init. Without one, the supervisor clears up when its channels close.
      const running = this.child.exitCode === null && this.child.signalCode === null;
      const { initPid } = this;
      if (initPid && running) orElse(() => process.kill(initPid, 'SIGKILL'), false);
      for (const channel of this.channels) channel.destroy();
      const backstop = setTimeout(() => this.child.kill('SIGKILL'), GRACE_MS);
      void this.ended.then(() => clearTimeout(backstop));
    }
    await this.ended;
  }

  private async learnInit(info: Socket): Promise<void> {
    const report = await json(info).catch(() => undefined);
    this.initPid = z.object({ 'child-pid': z.int().min(2) }).safeParse(report).data?.['child-pid'];
    if (this.initPid) this.proc = `/proc/${this.initPid}/root/proc`;
  }
}
