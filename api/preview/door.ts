// The one port behind which all previews lie. A preview's secret is its host name, which gives it an origin and cookies
// of its own, and leaves a rebound DNS name nothing to ask for.
import { createServer, type IncomingMessage, request as forward, type Server, type ServerResponse } from 'node:http';
import { type Duplex, pipeline } from 'node:stream';

export interface Guest {
  /** Public hosts that its pages may reach. */
  hosts: string[];
  dial(): Promise<Duplex>;
  /** Someone is using it. */
  touch(): void;
}

type Lookup = (secret: string) => Guest | undefined;

const pairs = (raw: string[]): [string, string][] =>
  raw.flatMap((name, at) => (at % 2 ? [] : [[name, raw[at + 1] ?? '']]));

/** The app's pages run in a reviewer's browser, which can reach the API, Temporal's UI and a whole private network. */
function confinement({ hosts }: Guest): Record<string, string> {
  const sources = ["'self' data: blob:", ...hosts.map((host) => `https://${host} wss://${host}`)].join(' ');
  return {
    'content-security-policy': `default-src ${sources} 'unsafe-inline' 'unsafe-eval'; form-action 'self'; frame-ancestors 'self'`,
    'cross-origin-opener-policy': 'same-origin',
    'referrer-policy': 'same-origin',
  };
}

function refuse(response: ServerResponse, status: number, text: string): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
}

async function relay(guest: Guest, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const connection = await guest.dial();
  response.on('close', () => connection.destroy());
  const answer = await new Promise<IncomingMessage>((resolve, reject) => {
    const { method, url: path } = request;
    const headers = { ...request.headers, connection: 'close' };
    request.pipe(forward({ method, path, headers, createConnection: () => connection }, resolve).on('error', reject));
  });
  for (const [name, value] of pairs(answer.rawHeaders)) {
    if (!/^(connection|keep-alive|transfer-encoding)$/i.test(name)) response.appendHeader(name, value);
  }
  // A browser enforces every policy that it is sent, so the app's own stays and can only narrow ours.
  const { 'content-security-policy': policy = '', ...overrides } = confinement(guest);
  response.appendHeader('content-security-policy', policy).writeHead(answer.statusCode ?? 502, overrides);
  pipeline(answer, response, () => undefined);
}

async function tunnel(guest: Guest, request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
  const connection = await guest.dial();
  const lines = pairs(request.rawHeaders).map(([name, value]) => `${name}: ${value}\r\n`);
  connection.write(`GET ${request.url} HTTP/1.1\r\n${lines.join('')}\r\n`, 'latin1');
  connection.write(head);
  pipeline(socket, connection, socket, () => connection.destroy());
  socket.on('data', () => guest.touch());
}

export function createDoor(lookup: Lookup): Server {
  function admit({ headers }: IncomingMessage): Guest | undefined {
    const guest = lookup(headers.host?.toLowerCase().split('.')[0] ?? '');
    guest?.touch();
    return guest;
  }

  return createServer((request, response) => {
    const guest = admit(request);
    if (!guest) return refuse(response, 404, 'No preview runs at this address. It may have stopped; open it again.');
    // A service worker could make up pages that carry no policy.
    if (request.headers['service-worker']) return refuse(response, 403, 'Previews run without service workers.');
    relay(guest, request, response).catch(() =>
      refuse(response, 502, 'The app does not answer; stop the preview and open it again.'),
    );
  }).on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    const guest = admit(request);
    if (guest) tunnel(guest, request, socket, head).catch(() => socket.destroy());
    else socket.end('HTTP/1.1 404 Not Found\r\nconnection: close\r\n\r\n');
  });
}
