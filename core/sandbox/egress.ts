import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import { connect, type Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf } from '../domain/errors.js';
import { shorten } from '../domain/text.js';
import {
  authorityOf,
  type Destination,
  destinationOf,
  isAllowedHost,
  isLoopback,
  isPublicAddress,
  skipsProxy,
} from './destinations.js';
import { splice } from './inside/connections.js';
import { PROXY_SERVICE } from './inside/protocol.js';
import type { OperatorSettings } from './operator.js';

/** The worker's way to the outside; tests put their own in its place. */
export interface Network {
  resolve(host: string): Promise<string[]>;
  connect(destination: Destination): Promise<Socket>;
}

/** One sandbox, as the proxy sees it. */
export interface EgressClient {
  hosts: string[];
  notify(notice: string): void;
  registryFailed(): void;
}

type Service = (connection: Duplex) => void;

const CONNECT_TIMEOUT_MS = 10_000;
const LONGEST_HOST = 253;

export const realNetwork: Network = {
  resolve: async (host) => (await lookup(host, { all: true })).map(({ address }) => address),
  async connect(destination) {
    const socket = connect({ ...destination, allowHalfOpen: true, noDelay: true });
    try {
      await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  },
};

class Blocked extends Error {}

async function connectThrough(proxy: URL, destination: Destination): Promise<Socket> {
  const login = `${decodeURIComponent(proxy.username)}:${decodeURIComponent(proxy.password)}`;
  const path = authorityOf(destination);
  const request = (proxy.protocol === 'https:' ? https : http).request(proxy.origin, {
    method: 'CONNECT',
    path,
    agent: false,
    timeout: CONNECT_TIMEOUT_MS,
    headers: {
      host: path,
      ...(proxy.username && { 'proxy-authorization': `Basic ${Buffer.from(login).toString('base64')}` }),
    },
  });
  request.on('timeout', () => request.destroy(new Error('the upstream proxy did not answer')));
  const [response, socket] = (await once(request.end(), 'connect')) as [IncomingMessage, Socket];
  if (response.statusCode === 200) return socket.setTimeout(0);
  socket.destroy();
  throw new Error(`the upstream proxy answered ${response.statusCode}`);
}

/** The only way out of a sandbox. It listens on no port: each sandbox hands it its own connections. */
export class Egress {
  private readonly registries: Destination[];
  /** A registry that has never answered is closed to this machine, and waiting for it would never end. npm's is needed. */
  private readonly reliedOn: Set<string>;

  constructor(
    private readonly operator: OperatorSettings,
    private readonly network: Network,
  ) {
    this.registries = operator.registries.map(destinationOf);
    this.reliedOn = new Set(this.registries.slice(0, 1).map(authorityOf));
  }

  /** The proxy, and each registry on the worker's loopback, since programs never use a proxy for localhost. */
  servicesFor(client: EgressClient): [string, Service][] {
    const proxy = http.createServer((request, response) => void this.forward(request, response, client));
    proxy.on('connect', (request: IncomingMessage, connection: Duplex, head: Buffer) => {
      connection.unshift(head);
      void this.tunnel(request, connection, client);
    });
    const relay = (registry: Destination): [string, Service] => [
      String(registry.port),
      (connection) =>
        void this.open(registry, client).then(
          (socket) => splice(connection, socket),
          () => connection.destroy(),
        ),
    ];
    return [
      [PROXY_SERVICE, (connection) => proxy.emit('connection', connection)],
      ...this.registries.filter(({ host }) => isLoopback(host)).map(relay),
    ];
  }

  private async tunnel(request: IncomingMessage, connection: Duplex, client: EgressClient): Promise<void> {
    try {
      const socket = await this.open(requested(`https://${request.url}`), client);
      connection.write('HTTP/1.1 200 Connected\r\n\r\n');
      splice(connection, socket);
    } catch (error) {
      const { status, reason } = refusalFor(error);
      connection.end(`HTTP/1.1 ${status} ${reason}\r\nContent-Length: 0\r\n\r\n`).resume();
    }
  }

  private async forward(request: IncomingMessage, response: ServerResponse, client: EgressClient): Promise<void> {
    try {
      const socket = await this.open(requested(request.url), client);
      response.on('close', () => socket.destroy());
      const { host, pathname, search } = new URL(request.url ?? '');
      const headers = Object.entries(request.headers).filter(([name]) => !name.startsWith('proxy-'));
      const outgoing = http.request({
        createConnection: () => socket,
        method: request.method,
        path: pathname + search,
        headers: { ...Object.fromEntries(headers), host, connection: 'close' },
      });
      request.pipe(outgoing).on('error', () => response.headersSent && response.destroy());
      const [answer] = (await once(outgoing, 'response')) as [IncomingMessage];
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => {});
    } catch (error) {
      const { status, reason } = refusalFor(error);
      response.writeHead(status, reason, { connection: 'close' }).end(`${reason}\n`);
    }
  }

  /** Connects if the rules allow it, and tells the agent why if it fails. */
  async open(destination: Destination, client: EgressClient): Promise<Socket> {
    const authority = authorityOf(destination);
    const isRegistry = this.registries.some((registry) => authorityOf(registry) === authority);
    const noteOutage = (): void => {
      if (this.reliedOn.has(authority)) client.registryFailed();
    };
    try {
      if (!isRegistry) return await this.openHost(destination, client);
      const socket = await this.reach(destination, destination.host);
      this.reliedOn.add(authority);
      return socket.on('error', noteOutage);
    } catch (error) {
      noteOutage();
      const name = shorten(authority.replace(/:(80|443)$/, ''), LONGEST_HOST);
      client.notify(
        error instanceof Blocked
          ? `The sandbox blocked a connection to ${name}: ${error.message}`
          : `${name} is allowed but could not be reached (${messageOf(error)}).`,
      );
      throw error;
    }
  }

  private async openHost(destination: Destination, { hosts }: EgressClient): Promise<Socket> {
    if (!isAllowedHost(destination, hosts)) {
      const open = ['the package registries', ...hosts].join(', ');
      throw new Blocked(`it reaches only ${open}. Trying again will not help; use a package, or do without.`);
    }
    const addresses = await this.network.resolve(destination.host);
    if (!addresses.every(isPublicAddress)) throw new Blocked('that name leads to a private address.');
    // Connecting by address leaves the name no second chance to resolve differently.
    let failure: unknown = new Error('it has no address');
    for (const address of addresses) {
      try {
        return await this.reach(destination, address);
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  private reach(destination: Destination, address: string): Promise<Socket> {
    const { upstreamProxy, noProxy } = this.operator;
    const target = { host: address, port: destination.port };
    const direct = !upstreamProxy || skipsProxy(destination, noProxy);
    return direct ? this.network.connect(target) : connectThrough(upstreamProxy, target);
  }
}

function requested(address = ''): Destination {
  const url = URL.parse(address);
  if (!url) throw new Blocked();
  return destinationOf(url);
}

const refusalFor = (error: unknown): { status: number; reason: string } =>
  error instanceof Blocked
    ? { status: 403, reason: 'Blocked by the sandbox' }
    : { status: 502, reason: 'The host could not be reached' };
