// The first program in a sandbox. It runs commands and edits for the worker, and carries connections in and out.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { Caller, serve } from './channel.js';
import { Commands } from './commands.js';
import { splice } from './connections.js';
import { edit } from './editor.js';
import { type Calls, CALLS_FD, PROXY_SERVICE, SERVICES_FD, type Setup } from './protocol.js';

// An agent that clears up with `pkill node` or `pkill -f node` should miss this process.
process.title = 'supervisor';
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGUSR1']) process.on(signal, () => {});

const RETRY_LISTEN_MS = 200;
const DIRECT_HOSTS = 'localhost,127.0.0.1,0.0.0.0,::1,sandbox,.localhost';

const worker = new Caller(new Socket({ fd: SERVICES_FD }));
let app: string;
let commands: Commands;

/** Listens on a loopback port for a service that the worker provides. */
function relay(service: string, port: number): Server {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    socket.on('error', () => {});
    worker.tunnel(service).then(
      (connection) => splice(socket, connection),
      () => socket.destroy(),
    );
  });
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
  stop: ({ id, graceMs }) => commands.stop(id, graceMs),
  log: ({ id }) => commands.log(id),
  edit: (call) => edit(call, app),
};

function call<Name extends keyof Calls>(request: unknown, abandoned: Promise<void>): unknown {
  const { name, input } = request as { name: Name; input: Calls[Name]['input'] };
  return handlers[name](input, abandoned);
}

async function tunnel(port: string, accept: () => Duplex): Promise<void> {
  for (const host of ['127.0.0.1', '::1']) {
    const socket = connect({ host, port: Number(port), allowHalfOpen: true, noDelay: true });
    if (await once(socket, 'connect').then(Boolean, () => false)) return splice(socket, accept());
  }
}

async function leave(): Promise<void> {
  await commands?.stopAll();
  process.exit();
}

for (const session of [serve(new Socket({ fd: CALLS_FD }), { call, tunnel }), worker.session])
  session.on('close', () => void leave());
