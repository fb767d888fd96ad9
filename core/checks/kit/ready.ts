import { get } from 'node:http';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { START_TIMEOUT_MS } from '../limits.js';

/** How a server answered `GET /`. */
export interface Greeting {
  status: number;
  type: string;
}

interface Starting {
  port: number;
  dial: () => Promise<Duplex>;
  /** The start command's exit code. */
  exited: Promise<number>;
  signal?: AbortSignal;
  timeoutMs?: number;
}

const POLL_MS = 30;
/** A start command that ends well may have left its server starting in the background. */
const BACKGROUND_GRACE_MS = 5000;

async function greet({ port, dial }: Starting, signal: AbortSignal): Promise<Greeting> {
  const connection = await dial();
  return new Promise<Greeting>((resolve, reject) => {
    const headers = { host: `localhost:${port}`, accept: 'text/html,*/*' };
    get({ createConnection: () => connection, headers, signal }, (response) => {
      resolve({ status: response.statusCode ?? 0, type: response.headers['content-type'] ?? '' });
    }).on('error', reject);
  }).finally(() => connection.destroy());
}

/** The server's first answer, or in words why there was none. */
export async function waitUntilServing(starting: Starting): Promise<Greeting | string> {
  const { port, exited, signal, timeoutMs = START_TIMEOUT_MS } = starting;
  let problem = `Nothing answered HTTP on port ${port} within ${timeoutMs / 1000} s.`;
  let deadline = Date.now() + timeoutMs;
  void exited.then((code) => {
    problem = `The start command ended with exit code ${code} before anything answered on port ${port}.`;
    deadline = Math.min(deadline, Date.now() + (code === 0 ? BACKGROUND_GRACE_MS : 0));
  });
  const patience = AbortSignal.timeout(timeoutMs);
  const stop = signal ? AbortSignal.any([signal, patience]) : patience;
  while (Date.now() < deadline && !patience.aborted) {
    const greeting = await greet(starting, stop).catch(() => undefined);
    if (greeting) return greeting;
    await sleep(POLL_MS, undefined, { signal });
  }
  return problem;
}
