import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo, Server } from 'node:net';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { authorityOf, isAllowedHost, isPublicAddress, skipsProxy } from '../../core/sandbox/destinations.js';
import { type Network, realNetwork } from '../../core/sandbox/egress.js';
import { tempFolder } from '../support/folders.js';
import { testSandbox, testSandboxes } from '../support/sandboxes.js';

const PUBLIC = '93.184.215.14';
const certificate = join(tempFolder(), 'certificate.pem');
const servers: Server[] = [];
const ports: Record<number, number> = {};
let dialled: string[] = [];

async function listen(server: Server) {
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** Whatever address is asked for, only this file's own servers are ever reached. */
const network: Network = {
  resolve: async (host) => (host.startsWith('inner.') ? [PUBLIC, '10.0.0.1'] : [PUBLIC]),
  async connect(destination) {
    dialled.push(authorityOf(destination));
    const port = ports[destination.port];
    if (!port || /^(down|pypi)\./.test(destination.host)) throw new Error('no route');
    return realNetwork.connect({ host: '127.0.0.1', port });
  },
};

beforeAll(async () => {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout -';
  const key = execFileSync(
    'openssl',
    [...request.split(' '), '-addext', 'subjectAltName=DNS:api.example.test', '-out', certificate],
    { stdio: 'pipe' },
  );
  const answer: http.RequestListener = (incoming, response) => response.end(`${incoming.headers.host}${incoming.url}`);
  ports[80] = ports[4873] = await listen(http.createServer(answer));
  ports[443] = await listen(https.createServer({ key, cert: readFileSync(certificate) }, answer));
});
beforeEach(() => {
  dialled = [];
  for (const name of ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY', 'no_proxy', 'NO_PROXY'])
    vi.stubEnv(name, '');
  vi.stubEnv('NODE_EXTRA_CA_CERTS', certificate);
  vi.stubEnv('npm_config_registry', 'https://down.example.test/');
});
afterEach(() => vi.unstubAllEnvs());
afterAll(() => servers.forEach((server) => server.close()));

const open = () => testSandbox({ hosts: ['*.example.test'] }, testSandboxes({ network }));
const fetched = (url: string) => `node -e "fetch('${url}').then((r) => r.text()).then(console.log)"`;

test('fetch and curl reach an allowed host at the address that was checked, and localhost directly', async () => {
  const { shell } = await open();
  expect(await shell(fetched('https://api.example.test/a'))).toBe('api.example.test/a\n');
  expect(await shell('curl -s http://api.example.test/b?c')).toBe('api.example.test/b?c');
  const local = `require('http').createServer((q, r) => r.end('local')).listen(3000, async () => { console.log(await (await fetch('http://localhost:3000')).text()); process.exit() })`;
  expect(await shell(`node -e "${local}"`)).toBe('local\n');
  expect(dialled).toEqual([`${PUBLIC}:443`, `${PUBLIC}:80`]);
});

test('other hosts, other ports and private addresses are blocked, and named to the agent', async () => {
  const { shell, sandbox } = await open();
  expect(await shell('curl -s https://fonts.test')).toContain('blocked a connection to fonts.test');
  expect(await shell('curl -s http://api.example.test:4873')).toContain(
    'blocked a connection to api.example.test:4873',
  );
  expect(await shell('curl -s https://inner.example.test')).toContain('leads to a private address');
  expect(dialled).toEqual([]);
  expect(sandbox.takeRegistryOutage()).toBe(false);
});

test("npm's registry failing is an outage; one that never answered is not", async () => {
  const { shell, sandbox } = await open();
  expect(await shell('curl -s https://pypi.org')).toContain('pypi.org is allowed but could not be reached');
  expect(sandbox.takeRegistryOutage()).toBe(false);
  await shell('curl -s $npm_config_registry');
  expect([sandbox.takeRegistryOutage(), sandbox.takeRegistryOutage()]).toEqual([true, false]);
});

test("the operator's registry and proxy are used, and the proxy's password stays outside", async () => {
  const seen: unknown[] = [];
  const proxy = http.createServer().on('connect', (request, socket) => {
    seen.push(request.url, request.headers['proxy-authorization']);
    socket.end('HTTP/1.1 403 No\r\n\r\n');
  });
  vi.stubEnv('HTTPS_PROXY', `http://user:dummy-password@127.0.0.1:${await listen(proxy)}`);
  vi.stubEnv('npm_config_registry', 'http://localhost:4873/');
  const { shell } = await open();
  expect(await shell('curl -s ${npm_config_registry}left-pad')).toBe('localhost:4873/left-pad');
  expect(await shell('curl -s https://api.example.test')).toContain('the upstream proxy answered 403');
  expect(seen).toEqual([`${PUBLIC}:443`, `Basic ${btoa('user:dummy-password')}`]);
  expect(await shell('env')).not.toContain('dummy-password');
});

test('which addresses and names count', () => {
  const closed = [
    '127.0.0.1',
    '10.1.2.3',
    '169.254.0.1',
    '100.64.0.1',
    '0.0.0.0',
    '::1',
    'fe80::1',
    'fd00::1',
    '::ffff:10.0.0.1',
    '64:ff9b::a00:1',
    '::a00:1',
  ];
  expect([...closed, PUBLIC, '2606:4700::1'].filter(isPublicAddress)).toEqual([PUBLIC, '2606:4700::1']);
  const names = ['a.example.com', 'example.com', 'badexample.com', 'exact.org', 'a.exact.org'];
  expect(names.filter((host) => isAllowedHost({ host, port: 443 }, ['*.example.com', 'Exact.org']))).toEqual([
    'a.example.com',
    'exact.org',
  ]);
  expect(names.filter((host) => skipsProxy({ host, port: 443 }, ['.example.com']))).toEqual([
    'a.example.com',
    'example.com',
  ]);
});
