// The worker and the supervisor inside a sandbox speak HTTP/2 over two inherited sockets, one for each direction of
// calling. There is no socket file or port that a build could replace or that a neighbour could reach.
import type { Http2Stream } from 'node:http2';
import { Duplex } from 'node:stream';
import type { CommandResult, EditCommand } from '../contract.js';

export const CALLS_FD = 3;
export const SERVICES_FD = 4;
export const SESSION_OPTIONS = { maxSessionMemory: 64, settings: { maxConcurrentStreams: 1024 } };
export const PROXY_SERVICE = 'proxy';

/** The most of one result that a model is shown. */
export const SHOWN_BYTES = 16_384;

export interface Setup {
  app: string;
  logs: string;
  env: Record<string, string>;
  servicePorts: number[];
  isolated: boolean;
}

export interface JobRequest {
  id: number;
  command: string;
  env?: Record<string, string>;
}

export interface ShellOutcome {
  output: string;
  ending: { as: 'exit'; code: number; leftRunning: boolean } | { as: 'timeout' } | { as: 'server'; ports: number[] };
}

export type EditOutcome = { text: string; imageBase64?: string } | { mistake: string };

export interface Calls {
  setUp: { input: Setup; output: null };
  shell: { input: JobRequest & { timeoutMs: number }; output: ShellOutcome };
  exec: { input: JobRequest & { timeoutMs: number }; output: CommandResult };
  start: { input: JobRequest; output: null };
  wait: { input: { id: number }; output: number };
  stop: { input: { id: number }; output: null };
  log: { input: { id: number }; output: string };
  edit: { input: EditCommand; output: EditOutcome };
}

export const logPath = (logs: string, id: number): string => `${logs}/${id}.log`;

const LINGER_MS = 2000;

/**
 * A stream as a connection that may be destroyed freely. HTTP/2 servers hang up on a client that resets a thousand
 * streams in a burst, so destroying it ends the stream politely, and resets it only if the other side goes on.
 */
export function asConnection(stream: Http2Stream): Duplex {
  const connection = new Duplex({
    read: () => void stream.resume(),
    write: (chunk: Buffer, _encoding, done) => void stream.write(chunk, () => done()),
    final: (done) => void stream.end(() => done()),
    destroy(error, done) {
      if (!stream.destroyed) {
        const linger = setTimeout(() => stream.destroy(), LINGER_MS).unref();
        stream.once('close', () => clearTimeout(linger));
        stream.end().resume();
      }
      done(error);
    },
  });
  stream.on('data', (chunk) => connection.destroyed || connection.push(chunk) || stream.pause());
  stream.on('end', () => connection.push(null));
  stream.on('error', () => connection.destroy());
  stream.on('close', () => {
    if (connection.readableEnded || !stream.readableEnded) connection.destroy();
    else connection.once('end', () => connection.destroy());
  });
  return connection;
}

/** Joins two connections until both have ended, or either breaks. */
export function splice(a: Duplex, b: Duplex): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.pipe(to);
    from.on('error', () => to.destroy());
    from.on('close', () => (from.readableEnded ? to.end(() => to.destroy()) : to.destroy()));
  }
}
