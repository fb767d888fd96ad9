import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, test, vi } from 'vitest';
import { programPath } from '../../core/machine/programs.js';
import { packagePath } from '../../core/package-root.js';
import { confineWith } from '../../core/sandbox/bwrap.js';
import { createSandboxes } from '../../core/sandbox/sandboxes.js';
import { explainFailure } from '../../core/sandbox/self-test.js';
import { tempFolder } from '../support/folders.js';
import { testSandbox, testSandboxes } from '../support/sandboxes.js';

const SOON = { timeout: 30_000 };
afterEach(() => vi.unstubAllEnvs());

test("a build sees neither the worker's files nor its environment", async () => {
  vi.stubEnv('WORKER_MARK', 'dummy-mark');
  const outside = join(tempFolder(), 'outside');
  writeFileSync(outside, 'dummy-mark');
  const { shell, sandbox } = await testSandbox();
  expect(await shell(`cat /proc/[0-9]*/environ ${outside} 2>&1 | grep -ac dummy-mark; ln -s ${outside} link`)).toBe(
    '0\n',
  );
  await expect(sandbox.edit({ command: 'view', path: 'link' })).rejects.toThrow('does not exist');
  expect(
    await shell('for p in /usr /etc/hosts /proc/sys/kernel/core_pattern /app; do test -w $p && echo $p; done'),
  ).toBe('/app\n');
});

test.skipIf(!existsSync('/usr/src'))('a checkout under /usr/src is usable, and its neighbours are hidden', () => {
  const bwrap = programPath('bwrap');
  const inner = confineWith(bwrap, tempFolder())({ command: ['ls', '/usr/src'], readOnly: ['/usr/src/autobuild'] });
  const machine = '--dev-bind / / --tmpfs /usr/src --dir /usr/src/autobuild --dir /usr/src/private'.split(' ');
  expect(execFileSync(bwrap, [...machine, inner.command, ...inner.args], { encoding: 'utf8' })).toBe('autobuild\n');
});

test('killing too broadly harms neither the next command nor a neighbour', async () => {
  const [{ shell }, neighbour] = await Promise.all([testSandbox(), testSandbox()]);
  await neighbour.shell('sleep 99 &');
  expect(await shell('hostname')).toBe('sandbox\n');
  expect(await shell('pkill -9 node; pkill -9 -f node; echo fine')).toBe('fine\n');
  expect(await shell('echo kept > /tmp/note; kill -9 -1; sleep 99')).toContain('The sandbox was killed');
  expect(await shell('cat /tmp/note')).toBe('kept\n');
  expect(await neighbour.shell('pgrep -c sleep')).toBe('1\n');
});

test('everything in a sandbox dies with a killed worker', async () => {
  const folder = tempFolder();
  const script = `
    const { createSandboxes } = await import(process.argv[1]);
    const site = (await createSandboxes({ isolation: 'bwrap' })).site({ folder: process.argv[2], hosts: [] });
    const sandbox = await site.open({ folder: site.workspace.folder });
    await sandbox.start('setsid nohup bash -c "while echo >> beats; do sleep 0.02; done" & wait');`;
  const args = ['--input-type=module', '-e', script, packagePath('dist/core/sandbox/sandboxes.js'), folder];
  const worker = spawn(process.execPath, args, { stdio: 'inherit' });
  const beats = () => statSync(join(folder, 'workspace/beats')).size;
  await vi.waitFor(beats, SOON).finally(() => worker.kill('SIGKILL'));
  await once(worker, 'exit');
  await vi.waitFor(async () => {
    const before = beats();
    await sleep(500);
    expect(beats()).toBe(before);
  }, SOON);
});

test('removing a site ends its sandboxes and deletes even locked folders', async () => {
  const { site, shell, folder } = await testSandbox();
  await shell('mkdir -p a/b; chmod 0 a/b a; sleep 99 &');
  await site.remove();
  expect(existsSync(folder)).toBe(false);
  await expect(shell('true')).rejects.toThrow('closed');
});

let limited: ReturnType<typeof testSandboxes> | undefined;
test.each([
  ['processes', 'for i in $(seq 120); do sleep 99 & done; wait', /more than 60 processes/],
  [
    'memory',
    `node -e "kept = Buffer.alloc(4e8, 1); setTimeout(() => {}, 99000)"`,
    /more than 200 MB of memory.*"(node|MainThread)/,
  ],
  ['disk', 'for i in $(seq 100); do head -c 4M /dev/urandom > part$i; sleep 0.05; done; sleep 99', /limit is 20 MB/],
])(
  'a build past its limit on %s is stopped and told why, and its neighbour goes on',
  async (_name, command, reason) => {
    limited ??= testSandboxes({ limits: { processes: 60, memoryMb: 200, diskMb: 20 } });
    const [{ shell }, neighbour] = await Promise.all([testSandbox({}, limited), testSandbox({}, limited)]);
    await neighbour.shell('sleep 99 &');
    const shown = await shell(`echo began; ${command}`);
    expect(shown).toMatch(reason);
    expect(shown).toMatch(/^began\n/);
    expect(await shell('rm -f part*; echo again')).toMatch(/^again\n/);
    expect(await neighbour.shell('pgrep -c sleep')).toBe('1\n');
  },
);

test('a broken bubblewrap stops start-up with its own words', async () => {
  const folder = tempFolder();
  writeFileSync(join(folder, 'bwrap'), '#!/bin/sh\necho "bwrap: no namespaces" >&2; exit 1', { mode: 0o755 });
  vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
  await expect(createSandboxes({ isolation: 'bwrap' })).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringContaining('(bwrap: no namespaces)'),
  });
});

test.each([
  ['Permission denied', { appArmorRestricts: true }, 'sudo apparmor_parser -r'],
  ["Can't mount proc", { inContainer: true }, 'systempaths=unconfined'],
  ['setting up uid map', { inContainer: true, appArmorRestricts: true }, 'userns=0` on the host'],
  ['Unknown option --disable-userns', {}, 'bubblewrap 0.8'],
  ['No permissions', {}, 'user.max_user_namespaces'],
])('"%s" comes with its cure', (failure, machine, cure) => {
  const plain = { bwrap: '/usr/bin/bwrap', inContainer: false, appArmorRestricts: false };
  expect(explainFailure(failure, { ...plain, ...machine })).toContain(cure);
});
