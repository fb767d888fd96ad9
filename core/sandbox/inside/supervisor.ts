// The first program in a sandbox. It runs commands and edits for the worker, and carries connections in and out.
import { once } from 'node:events';
import { connect as connectHttp2, performServerHandshake, type ServerHttp2Stream } from 'node:http2';
import { type AddressInfo, connect, createServer, type Server, Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import { messageOf } from '../../domain/errors.js';
import { Commands } from './commands.js';
import { edit } from './editor.js';
import {
  asConnection,
  type Calls,
  CALLS_FD,
  PROXY_SERVICE,
  SERVICES_FD,
  SESSION_OPTIONS,
  type Setup,
  splice,
} from './protocol.js';

// An agent that clears up with `pkill node` or `pkill -f node` should miss this process.
process.title = 'supervisor';
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGUSR1']) process.on(signal, () => {});

const RETRY_LISTEN_MS = 200;
const DIRECT_HOSTS = 'localhost,127.0.0.1,0.0.0.0,::1,sandbox,.localhost';

const worker = connectHttp2('http://worker', {
  ...SESSION_OPTIONS,
  createConnection: () => new Socket({ fd: SERVICES_FD }),
});
let app: string;
let commands: Commands;

/** Listens on a loopback port for a service that the worker provides. */
function relay(service: string, port: number): Server {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) =>
    splice(socket, asConnection(worker.request({ ':method': 'POST', ':path': `/${service}` }))),
  );
  // Without isolation, another sandbox may still hold the port.
  server.on('error', () => setTimeout(() => server.listen(port, '127.0.0.1'), RETRY_LISTEN_MS));
  return server.listen(port, '127.0.0.1');
}

async function setUp(setup: Setup): Promise<void> {
  for (const port of setup.servicePorts) relay(String(port), port);
  const proxy = relay(PROXY_SERVICE, 0);
  await once(proxy, 'listening');
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const upperCase = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: DIRECT_HOSTS };
  const lowerCase = { http_proxy: url, https_proxy: url, no_proxy: DIRECT_HOSTS };
  app = setup.app;
  commands = new Commands({
    ...setup,
    env: { ...process.env, ...upperCase, ...lowerCase, ...setup.env } as Setup['env'],
  });
}

type Handler<Name extends keyof Calls> = (input: Calls[Name]['input'], abandoned: Promise<void>) => unknown;

const handlers: { [Name in keyof Calls]: Handler<Name> } = {
  setUp,
  shell: (request, abandoned) => commands.shell(request, abandoned),
  exec: (request, abandoned) => commands.exec(request, abandoned),
  start: (request) => commands.start(request),
  wait: ({ id }) => commands.wait(id),
  stop: ({ id }) => commands.stop(id),
  log: ({ id }) => commands.log(id),
  edit: (call) => edit(call, app),
};

async function answer<Name extends keyof Calls>(name: Name, stream: ServerHttp2Stream): Promise<void> {
  const abandoned = new Promise<void>((resolve) => stream.on('close', resolve));
  const reply = await json(stream.iterator({ destroyOnReturn: false }))
    .then((input) => handlers[name](input as Calls[Name]['input'], abandoned))
    .then(
      (output) => ({ output: output ?? null }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
  if (stream.closed || stream.destroyed) return;
  stream.respond();
  stream.end(JSON.stringify(reply));
}

async function dial(port: number, stream: ServerHttp2Stream): Promise<void> {
  for (const host of ['127.0.0.1', '::1']) {
    const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
    const connected = await once(socket, 'connect').then(Boolean, () => false);
    if (stream.closed || stream.destroyed) return void socket.destroy();
    if (!connected) continue;
    stream.respond();
    return splice(socket, asConnection(stream));
  }
  stream.respond({ ':status': 502 }, { endStream: true });
}

async function leave(): Promise<void> {
  await commands?.stopAll();
  process.exit();
}

const calls = performServerHandshake(new Socket({ fd: CALLS_FD }), SESSION_OPTIONS);
calls.on('stream', (stream, headers) => {
  // A broken stream also closes, which is all that its handler needs to know.
  stream.on('error', () => {});
  const [, name, port] = String(headers[':path']).split('/');
  void (name === 'dial' ? dial(Number(port), stream) : answer(name as keyof Calls, stream));
});
for (const session of [calls, worker]) session.on('error', () => {}).on('close', () => void leave());
