import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import type { Caller } from '../../sandbox/inside/channel.js';
import { splice } from '../../sandbox/inside/connections.js';

/** The only way out of the browser's sandbox. The worker decides where each connection ends. */
export interface Exit {
  /** For the browser and `request`. SOCKS carries WebSockets and HTTP alike, untouched. */
  proxy: { server: string };
  /** Makes the app's port answer here too, for code that uses Node's own `fetch` or sockets. */
  mirror(port: number): Promise<void>;
}

const SOCKS = { version: 5, noLogin: 0, ipv4: 1, hostName: 3, granted: 0, refused: 5 };
const socksReply = (status: number): Buffer => Buffer.from([SOCKS.version, status, 0, SOCKS.ipv4, 0, 0, 0, 0, 0, 0]);

function hostOf(request: Buffer): string {
  const address = request.subarray(4, -2);
  if (request[3] === SOCKS.hostName) return address.subarray(1).toString();
  if (request[3] === SOCKS.ipv4) return address.join('.');
  return address.toString('hex') === '1'.padStart(32, '0') ? '::1' : 'ipv6';
}

async function speakSocks(client: Socket, worker: Caller): Promise<void> {
  await once(client, 'data');
  client.write(Buffer.from([SOCKS.version, SOCKS.noLogin]));
  const [request] = (await once(client, 'data')) as [Buffer];
  const connection = await worker.tunnel(`${request.readUInt16BE(request.length - 2)}@${hostOf(request)}`);
  client.write(socksReply(SOCKS.granted));
  splice(client, connection);
}

async function listen(port: number, accept: (client: Socket) => void): Promise<number> {
  const server = createServer({ noDelay: true }, (client) => accept(client.on('error', () => {})));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

export async function openExit(worker: Caller, isolated: boolean): Promise<Exit> {
  const socksPort = await listen(0, (client) => {
    speakSocks(client, worker).catch(() => client.end(socksReply(SOCKS.refused)));
  });
  const mirrored = new Set<number>();
  return {
    proxy: { server: `socks5://127.0.0.1:${socksPort}` },
    async mirror(port) {
      // Without isolation the app's own port is already here.
      if (!isolated || mirrored.has(port)) return;
      mirrored.add(port);
      await listen(port, (client) => {
        worker.tunnel(`${port}@localhost`).then(
          (connection) => splice(client, connection),
          () => client.destroy(),
        );
      });
    },
  };
}
