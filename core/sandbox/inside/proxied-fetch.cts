// Preloaded into every Node process of a build. Node's fetch ignores the proxy variables, and the proxy is the only
// way out. Nothing is loaded until the first fetch, so other programs start as fast as ever.
import type { Socket } from 'node:net';

interface Target {
  protocol: string;
  hostname: string;
  port: string;
}
type Connect = (target: Target, done: (error: Error | null, socket?: Socket) => void) => void;
type Agent = new (options: { connect: Connect }) => object;

const DISPATCHER = Symbol.for('undici.globalDispatcher.1');
const LOCAL = /^(localhost|.+\.localhost|sandbox|127\.[\d.]+|0\.0\.0\.0|::1?)$/;
const proxy = process.env.HTTPS_PROXY;

async function open(host: string, port: number): Promise<Socket> {
  const events = process.getBuiltinModule('node:events');
  if (LOCAL.test(host) || !proxy) {
    const socket = process.getBuiltinModule('node:net').connect({ host, port, noDelay: true });
    return events.once(socket, 'connect').then(() => socket);
  }
  const path = `${host.includes(':') ? `[${host}]` : host}:${port}`;
  const request = process.getBuiltinModule('node:http').request(proxy, { method: 'CONNECT', path, agent: false });
  const [response, socket] = await events.once(request.end(), 'connect');
  if (response.statusCode === 200) return socket;
  socket.destroy();
  throw new Error(response.statusMessage);
}

const connect: Connect = ({ protocol, hostname, port }, done) => {
  const secure = protocol === 'https:';
  const host = hostname.replace(/^\[|\]$/g, '');
  open(host, Number(port) || (secure ? 443 : 80))
    .then(async (socket) => {
      if (!secure) return socket;
      const servername = process.getBuiltinModule('node:net').isIP(host) ? undefined : host;
      const encrypted = process.getBuiltinModule('node:tls').connect({ socket, host, servername });
      await process.getBuiltinModule('node:events').once(encrypted, 'secureConnect');
      return encrypted;
    })
    .then((socket) => done(null, socket), done);
};

const plainFetch = globalThis.fetch;
const globals = globalThis as unknown as Record<symbol, object | undefined>;
let prepared = false;

if (plainFetch) {
  globalThis.fetch = function fetch(input, init) {
    if (!prepared) {
      prepared = true;
      // Touching Headers loads Node's copy of undici, whose Agent class is reachable in no other way.
      new Headers().has('x');
      const standard = globals[DISPATCHER]?.constructor;
      // An app that set a dispatcher of another kind, such as a mock, keeps it.
      if (/^_?Agent$/.test(standard?.name ?? '')) globals[DISPATCHER] = new (standard as Agent)({ connect });
    }
    return plainFetch(input, init);
  };
}
