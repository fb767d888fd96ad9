import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Grader } from '../../core/checks/contract.js';
import { BOARD, NOTES_CLI } from './apps.js';
import { check, graderFor, SERVE } from './support.js';

const { 'index.html': _page, ...API } = BOARD;
const INSTALL = 'mkdir -p node_modules/dep && echo "// dep" > node_modules/dep/index.js';
let api: Grader;
let cli: Grader;
beforeAll(async () => {
  [api, cli] = await Promise.all([
    graderFor(API, { ...SERVE, install: INSTALL, port: 3000 }),
    graderFor(NOTES_CLI, {}),
  ]);
});
afterAll(() => Promise.all([api.close(), cli.close()]));

test('the surface is told from the app itself', () => {
  expect([api.surface, cli.surface]).toEqual(['backend', 'cli']);
});

describe.concurrent('an API', () => {
  test.for([
    ['proof', "expect((await sh('curl -s localhost:3000/api/notes')).stdout).toContain('Welcome');"],
    [
      'proof',
      "const made = await fetch(app.url + '/api/notes', { method: 'POST', body: 'a' }); if (made.status !== 201) throw new Error('no');",
    ],
    [
      'proof',
      `await sh('echo [1] > data/notes.json; echo 1 > scratch.js'); expect((await (await request.get('/api/notes')).json())[0]).toBe(1);`,
    ],
    ['weak', "const answer = await request.get('/api/notes'); await answer.json(); expect(answer.ok()).toBe(true);"],
    ['weak', "expect((await request.get('/api/nothing')).status()).toBe(404);"],
    [
      'weak',
      "await sh('echo 1 > node_modules/dep/index.js'); expect(await (await request.get('/api/notes')).json()).toHaveLength(1);",
    ],
  ] as const)('%s: %s', async ([outcome, code]) => {
    expect(await api.prove(check(code))).toMatchObject({ outcome });
  });
});

describe.concurrent('a command-line app', () => {
  test.for([
    [
      'proof',
      "await sh('./notes.mjs add milk'); expect(JSON.parse((await sh('node notes.mjs list')).stdout)).toEqual(['milk']);",
    ],
    ['proof', "expect((await sh('sh count')).stdout.match(/lines: (\\d+)/)[1]).toBe('0');"],
    ['weak', "expect((await sh('cat notes.mjs; grep lines count')).stdout).toMatch(/Usage.*lines/s);"],
    [
      'weak',
      `expect((await sh('node -p "fs.readFileSync(process.argv[1], \\'utf8\\')" notes.mjs')).stdout).toContain('Usage');`,
    ],
    ['weak', "expect((await sh('node notes.mjs')).code).toBe(1);"],
  ] as const)('%s: %s', async ([outcome, code]) => {
    expect(await cli.prove(check(code))).toMatchObject({ outcome });
  });
});

test('a check cannot change a later one through globals, timers or files', async () => {
  await cli.replay(check("JSON.stringify = () => 'patched'; throw new Error('after patching');"));
  await cli.replay(
    check(`Array.prototype.extra = 1; globalThis.leak = 1; process.env.LEAK = '1';
      await sh('echo old > notes.txt; touch ~/a /tmp/a; mkdir new; rm count; ln -s / count');`),
  );
  await cli.replay(check('setInterval(() => (globalThis.leak = 2), 1);'));
  const run = await cli.replay(
    check(
      "const { stdout } = await sh('cat notes.txt; ls -F . ~/a /tmp/a'); return [[].extra, globalThis.leak, process.env.LEAK, stdout].join('|');",
    ),
  );
  expect(run.evidence.output).toBe('Returned: |||.:\ncount*\nnotes.mjs*\nnotes.txt\n');
});

describe.concurrent('the clean boot', () => {
  test('fails with the log when the install fails', async () => {
    const { boot } = await graderFor(API, { ...SERVE, install: 'echo no such package >&2; exit 3' });
    expect(boot).toEqual({ ok: false, log: expect.stringMatching(/exit code 3.\nno such package/) });
  });

  test('gets no help from a server that the install left running', async () => {
    const { boot } = await graderFor(API, { install: 'node server.cjs & sleep 0.3', start: 'echo broken; exit 1' });
    expect(boot).toEqual({ ok: false, log: expect.stringMatching(/exit code 1 .*broken/s) });
  });
});
