import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

const handedOut = new Set<number>();

/** A free loopback port below the range that the kernel gives to outgoing connections, so that it stays free. */
export async function freePort(): Promise<number> {
  const port = randomInt(15_000, 32_000);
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
