import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { FileHandle } from 'node:fs/promises';
import { createServer, isIPv6 } from 'node:net';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { msToTs } from '@temporalio/common';
import { messageOf, UserError } from '../../core/domain/errors.js';
import { oneLine } from '../../core/domain/text.js';
import { stretched } from '../../core/machine/load.js';
import { takeLock } from '../../core/machine/lock.js';
import { programPath } from '../../core/machine/programs.js';
import { SEARCH_ATTRIBUTES } from '../../workflows/search-attributes.js';
import { connectClient } from './connect.js';
import { searchAttributeFlags } from './search-attributes.js';

export interface EmbeddedTemporalOptions {
  /** Holds the database. One server at a time may use it. */
  folder: string;
  port: number;
  uiPort: number;
  /** The IP address that both ports listen on; loopback by default. Whoever reaches them can decide any build. */
  host?: string;
}

export interface EmbeddedTemporal {
  address: string;
  uiUrl: string;
  /** Resolves with the reason if the server ends without `stop()`. */
  crashed: Promise<string>;
  stop(): Promise<void>;
}

const LOOPBACK = '127.0.0.1';
const DEFAULT_RETENTION_SECONDS = 24 * 3600;
const RETENTION_SECONDS = 90 * 24 * 3600;
const START_TIMEOUT_MS = 90_000;
const START_ATTEMPTS = 3;
/** How long a server whose parent was just killed may take to let go of its folder and ports. */
const HANDOVER_MS = 2000;
const PORT_RELEASE_MS = 500;
const KEPT_LOG_CHARACTERS = 4000;

/**
 * Becomes the server, beside a watcher that kills both when our end of their stdin closes: the kernel does that however
 * we die. `kill 0` reaches only their own process group, since they are spawned detached.
 */
const DIE_WITH_PARENT = 'exec 4<&0; (read _ <&4; kill -9 0) >/dev/null 2>&1 & exec "$@"';

const serverArguments = ({ port, uiPort, host }: Required<EmbeddedTemporalOptions>): string[] =>
  [
    ['server', 'start-dev', '--log-level', 'error'],
    ['--ip', host, '--port', String(port), '--ui-port', String(uiPort)],
    // Relative to the server's own folder: SQLite reads the name as a URL, and would cut a path at `?` or `#`.
    ['--db-filename', 'temporal.db'],
    ['--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=NORMAL'],
    // Priority and fairness hold only within one partition.
    ['--dynamic-config-value', 'matching.enableFairness=true'],
    ['--dynamic-config-value', 'matching.numTaskqueueReadPartitions=1'],
    ['--dynamic-config-value', 'matching.numTaskqueueWritePartitions=1'],
    searchAttributeFlags(SEARCH_ATTRIBUTES),
  ].flat();

async function requireFreePort(host: string, port: number, variable: string): Promise<void> {
  const deadline = Date.now() + stretched(PORT_RELEASE_MS);
  for (;;) {
    const probe = createServer((socket) => socket.destroy());
    try {
      await once(probe.listen(port, host), 'listening');
      await once(probe.close(), 'close');
      return;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') {
        throw new UserError(`Cannot listen on port ${port} of ${host} (${messageOf(error)}); check ${variable}.`);
      }
      if (Date.now() > deadline) {
        throw new UserError(`Port ${port} is taken; stop the program that uses it, or set ${variable} to a free port.`);
      }
      await sleep(50);
    }
  }
}

type Server = Pick<EmbeddedTemporal, 'crashed' | 'stop'>;

function spawnServer(options: Required<EmbeddedTemporalOptions>, lock: FileHandle): Server & { ready: Promise<void> } {
  const child = spawn('/bin/sh', ['-c', DIE_WITH_PARENT, 'sh', programPath('temporal'), ...serverArguments(options)], {
    cwd: options.folder,
    // Detached, a Ctrl-C reaches only us, and the worker can stop in order while its server is still up.
    detached: true,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, TEMPORAL_VERSION_CHECK_DISABLED: 'true' },
    // The server shares the folder's lock, so the next one cannot start until this one is gone.
    stdio: ['pipe', 'pipe', 'pipe', lock.fd],
  });
  let log = '';
  child.stderr?.on('data', (chunk: Buffer) => (log = (log + String(chunk)).slice(-KEPT_LOG_CHARACTERS)));
  const ended = once(child, 'close').then(
    ([code, signal]) => (signal ? `it was killed by ${signal}` : lastError(log) || `exit status ${code}`),
    messageOf,
  );
  let stopping = false;
  return {
    // It prints its banner, and nothing before that, once it serves and has registered the search attributes.
    ready: new Promise((done) => child.stdout?.on('data', () => done())),
    crashed: new Promise((done) => void ended.then((reason) => stopping || done(reason))),
    async stop() {
      // Every acknowledged write is in the database's log, so an orderly shutdown would only take longer.
      stopping = true;
      child.stdin?.destroy();
      await ended;
    },
  };
}

function lastError(log: string): string {
  const lines = log.trim().split('\n');
  return oneLine(lines.findLast((line) => /^(error|panic)|level=ERROR/i.test(line)) ?? lines.at(-1) ?? '', 400);
}

async function startServer(options: Required<EmbeddedTemporalOptions>, lock: FileHandle): Promise<Server> {
  for (let attempt = 1; ; attempt++) {
    await requireFreePort(options.host, options.port, 'AUTOBUILD_TEMPORAL_PORT');
    await requireFreePort(options.host, options.uiPort, 'AUTOBUILD_TEMPORAL_UI_PORT');
    const { ready, ...server } = spawnServer(options, lock);
    const tooSlow = sleep(START_TIMEOUT_MS, `no answer in ${START_TIMEOUT_MS / 1000} s`, { ref: false });
    const failure = await Promise.race([ready, server.crashed, tooSlow]);
    if (!failure) return server;
    await server.stop();
    // The server picks free ports for its inner services, and another program may take one before it listens there.
    if (attempt < START_ATTEMPTS && /address already in use/.test(failure)) continue;
    throw new UserError(
      `The embedded Temporal did not start (${failure}); check the disk and the database in ${options.folder}, and run \`autobuild setup\`.`,
    );
  }
}

/** Finished workflows are deleted after a day by default, and no flag changes that. A period that a person set stays. */
async function raiseRetention(address: string): Promise<void> {
  const { connection, workflowService, options } = await connectClient(address);
  try {
    const { namespace } = options;
    const { config } = await workflowService.describeNamespace({ namespace });
    const retention = config?.workflowExecutionRetentionTtl;
    if (Number(retention?.seconds ?? 0) > DEFAULT_RETENTION_SECONDS) return;
    await workflowService.updateNamespace({
      namespace,
      config: { workflowExecutionRetentionTtl: msToTs(RETENTION_SECONDS * 1000) },
    });
  } finally {
    await connection.close();
  }
}

/** Starts Temporal and its web UI as a child process that cannot outlive this one. */
export async function startEmbeddedTemporal(given: EmbeddedTemporalOptions): Promise<EmbeddedTemporal> {
  const options = { ...given, folder: resolve(given.folder), host: given.host ?? LOOPBACK };
  const { folder, port, uiPort, host } = options;
  if (port === uiPort) {
    throw new UserError(`Temporal and its UI cannot share port ${port}; set AUTOBUILD_TEMPORAL_UI_PORT to another.`);
  }
  const lock = await takeLock(join(folder, 'lock'), stretched(HANDOVER_MS));
  if (!lock) {
    throw new UserError(
      `Another autobuild is running on the data in ${folder}; use that one, stop it, or set AUTOBUILD_HOME to another folder.`,
    );
  }
  const server = await startServer(options, lock).finally(() => lock.close());

  const reachable = { '0.0.0.0': LOOPBACK, '::': '::1' }[host] ?? host;
  const hostname = isIPv6(reachable) ? `[${reachable}]` : reachable;
  const address = `${hostname}:${port}`;
  try {
    await raiseRetention(address);
  } catch (error) {
    await server.stop();
    throw error;
  }
  return { address, uiUrl: `http://${hostname}:${uiPort}`, ...server };
}
