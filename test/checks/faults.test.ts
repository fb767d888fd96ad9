import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { loadavg } from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Outage } from '../../core/domain/errors.js';
import { freePort } from '../support/ports.js';
import { testSandboxes, testSite } from '../support/sandboxes.js';
import { BOARD } from './apps.js';
import { check, graderFor, SERVE, signal } from './support.js';

vi.mock('node:os', async (original) => {
  const os = await original();
  return { ...os, loadavg: vi.fn(os.loadavg) };
});

const ADDS = `await request.post('/api/notes', { data: 'Tea' });
expect(await (await request.get('/api/notes')).json()).toEqual(['Welcome', 'Tea']);`;

async function portOf(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

test('a registry that goes down during the install is an outage, and no failure of the app', async () => {
  const registry = createServer((_request, response) => registry.close() && response.end());
  const url = `http://127.0.0.1:${await portOf(registry)}`;
  const site = await testSite({}, testSandboxes({ registries: [url] }));
  const install = `curl -sf ${url}/one && curl -sf ${url}/two`;
  await expect(graderFor(BOARD, { ...SERVE, install }, { site })).rejects.toThrow(Outage);
});

test('so is a registry that answers npm with 503', async () => {
  const registry = createServer((_request, response) => response.writeHead(503).end());
  const url = `http://127.0.0.1:${await portOf(registry)}`;
  const site = await testSite({}, testSandboxes({ registries: [url] }));
  const install = `npm install left-pad --registry ${url} --fetch-retries 0`;
  await expect(graderFor(BOARD, { ...SERVE, install }, { site })).rejects.toThrow(Outage);
  registry.close();
});

test("a page loads from the build's own hosts and from no other", async () => {
  const weather = createServer((_request, response) => response.end('Sunny'));
  const port = await portOf(weather);
  // Every name seems public, and every connection ends at the server above.
  const network = {
    resolve: async () => ['11.0.0.1'],
    async connect() {
      const socket = connect(port, '127.0.0.1');
      return once(socket, 'connect').then(() => socket);
    },
  };
  const hosts = ['weather.example'];
  const site = await testSite({ hosts }, testSandboxes({ network }));
  const grader = await graderFor(BOARD, SERVE, { site, hosts });
  const run = await grader.replay(
    check(`await page.goto('http://weather.example/');
      return [await page.innerText('body'), await request.get('http://other.example/').then(() => 'reached', () => 'blocked')];`),
  );
  await grader.close();
  weather.close();
  expect(run.evidence.output).toBe("Returned: [ 'Sunny', 'blocked' ]");
});

test('a check that fails once is tried again, and the result says so', async () => {
  let calls = 0;
  const counter = createServer((_request, response) => response.end(String(++calls)));
  const grader = await graderFor(BOARD, SERVE, {
    services: { 7000: (socket) => void counter.emit('connection', socket) },
  });
  const run = await grader.replay(check("expect((await sh('curl -s 127.0.0.1:7000')).stdout).toBe('2');"));
  await grader.close();
  expect(run).toMatchObject({ outcome: 'proof', shown: { text: expect.stringContaining('A first try failed') } });
});

test('on a busy worker the second try has more time', async () => {
  vi.mocked(loadavg).mockReturnValue([10_000, 0, 0]);
  onTestFinished(() => void vi.mocked(loadavg).mockReset());
  const grader = await graderFor(BOARD, SERVE);
  const run = await grader.replay(
    check('const since = Date.now(); await expect.poll(() => Date.now() - since).toBeGreaterThan(6000);'),
  );
  await grader.close();
  expect(run).toMatchObject({
    outcome: 'proof',
    shown: { text: expect.stringMatching(/A first try failed.*4 times as long.*5000ms/s) },
  });
});

test('an assertion that fails in a listener fails the check', async () => {
  const grader = await graderFor(BOARD, SERVE);
  const run = await grader.replay(
    check(`page.on('response', (response) => expect(response.status()).toBe(418));
      await page.goto('/');
      await expect(page).toHaveTitle('Board');`),
  );
  await grader.close();
  expect(run).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('418') });
});

test('a restart lets the app save on SIGTERM, and ends one that will not stop', async () => {
  const server = `const { readFileSync, writeFileSync } = require('node:fs');
    process.on('SIGTERM', () => writeFileSync('state', 'saved'));
    require('node:http').createServer((_, reply) => reply.end(readFileSync('state'))).listen(5173);`;
  const grader = await graderFor({ 'server.cjs': server, state: 'new' }, SERVE);
  const run = await grader.replay(
    check("await app.restart(); expect(await (await request.get('/')).text()).toBe('saved');"),
  );
  await grader.close();
  expect(run.outcome).toBe('proof');
});

test('cancelling ends running and queued checks', async () => {
  const cancel = new AbortController();
  const services = { 7000: () => cancel.abort(new Error('abandoned')) };
  const grader = await graderFor(BOARD, SERVE, { signal: cancel.signal, services });
  const endless = check("await sh('curl -s 127.0.0.1:7000'); await new Promise(() => {});");
  const runs = await Promise.allSettled(Array.from({ length: 6 }, () => grader.replay(endless)));
  await grader.close();
  expect(runs.map((run) => run.status === 'rejected' && String(run.reason))).toEqual(Array(6).fill('Error: abandoned'));
});

test("without isolation, the playground's server does not answer for a check", async () => {
  const site = await testSite({}, testSandboxes({ isolation: 'none' }));
  const grader = await graderFor(BOARD, { ...SERVE, port: await freePort() }, { site });
  const playground = await grader.playground();
  await playground.sandbox.exec(`echo '["Spam"]' > data/notes.json`, { timeoutMs: 30_000 });
  const run = await grader.prove(check(ADDS));
  const shown = await playground.explore(
    { code: "await page.goto('/'); await page.getByText('Spam').waitFor();" },
    signal,
  );
  await grader.close();
  expect(run).toMatchObject({ outcome: 'proof', reason: '' });
  expect(shown.text).toContain('listitem: Spam');
});
