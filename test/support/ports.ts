import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

const handedOut = new Set<number>();

const PORTS_PER_WORKER = 2000;
const FIRST_PORT = 15_000 + (Number(process.env.VITEST_POOL_ID) % 8) * PORTS_PER_WORKER;

/** A free loopback port that stays free: other test files have other ranges, and the kernel's own lies above all. */
export async function freePort(): Promise<number> {
  const port = FIRST_PORT + randomInt(PORTS_PER_WORKER);
  if (handedOut.has(port)) return freePort();
  handedOut.add(port);
  const probe = createServer();
  try {
    await once(probe.listen(port, '127.0.0.1'), 'listening');
  } catch {
    return freePort();
  }
  await once(probe.close(), 'close');
  return port;
}
