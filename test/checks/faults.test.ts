import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from 'vitest';
import { Outage } from '../../core/domain/errors.js';
import { freePort } from '../support/ports.js';
import { testSandboxes, testSite } from '../support/sandboxes.js';
import { BOARD } from './apps.js';
import { check, graderFor, SERVE, signal } from './support.js';

const ADDS = `await request.post('/api/notes', { data: 'Tea' });
expect(await (await request.get('/api/notes')).json()).toEqual(['Welcome', 'Tea']);`;

test('a registry that is down during the install is an outage, and no failure of the app', async () => {
  const registry = createServer((request) => request.socket.destroy()).listen(0, '127.0.0.1');
  await once(registry, 'listening');
  const url = `http://127.0.0.1:${(registry.address() as AddressInfo).port}`;
  const site = await testSite({}, testSandboxes({ registries: [url] }));
  registry.close();
  await expect(graderFor(BOARD, { ...SERVE, install: `curl -f ${url}/left-pad` }, { site })).rejects.toThrow(Outage);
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
