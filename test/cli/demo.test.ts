import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scriptedModel } from '../../simulator/script.js';
import { startSimulator } from '../../simulator/server.js';
import { tempFolder } from '../support/folders.js';
import { aloneWith, autobuild, git } from './support.js';

test("the demo finds a bug, fixes it and ships, and uses none of the user's settings", async () => {
  const usersApi = await startSimulator({ model: scriptedModel() });
  onTestFinished(() => usersApi.close());
  const TMPDIR = tempFolder();
  const env = { ...(await aloneWith(usersApi)), AUTOBUILD_URL: usersApi.url, TMPDIR };

  const { code, stdout, stderr } = await autobuild(env, ['demo', '--json']);

  expect(stderr).toMatch(/replay of a model-written build.*no money is spent/);
  expect(code, stderr).toBe(0);
  const { rounds, folder, report } = JSON.parse(stdout);
  expect(rounds.map(({ verdict }) => verdict)).toEqual(['FAIL', 'WARN']);
  expect(stderr).toMatch(/check of \S+ fails/);
  expect(stderr).toMatch(/Known flaws.*\n +Minor bug: [^]*To start it:/);
  expect([git(folder, 'status', '--porcelain'), git(folder, 'remote')]).toEqual(['', '']);
  expect(report).toBe(join(folder, 'autobuild-report.html'));
  expect(readFileSync(report, 'utf8')).toContain('WARN');
  expect([usersApi.calls, usersApi.refusals]).toEqual([[], []]);
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith('autobuild'))).toEqual([]);
}, 300_000);
