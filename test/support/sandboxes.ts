import { join } from 'node:path';
import { afterAll } from 'vitest';
import type { Sandboxes, SandboxOptions, SiteOptions } from '../../core/sandbox/contract.js';
import { createSandboxes, type SandboxesOptions } from '../../core/sandbox/sandboxes.js';
import { diskStore } from '../../core/store/disk.js';
import { tempFolder } from './folders.js';

const made: Promise<Sandboxes>[] = [];
let standard: Promise<Sandboxes> | undefined;
afterAll(() => Promise.allSettled(made.map(async (sandboxes) => (await sandboxes).close())));

/** Real sandboxes, closed when the test file ends. Without options, one set serves the whole file. */
export function testSandboxes(options?: Partial<SandboxesOptions>) {
  if (!options && standard) return standard;
  const sandboxes = createSandboxes({ isolation: 'bwrap', ...options });
  made.push(sandboxes);
  if (!options) standard = sandboxes;
  return sandboxes;
}

/** A site in a new folder, on a new disk store unless one is given. */
export async function testSite(options: Partial<SiteOptions> = {}, sandboxes = testSandboxes()) {
  const root = tempFolder();
  return (await sandboxes).site({
    folder: join(root, 'site'),
    store: diskStore(join(root, 'store')),
    hosts: [],
    ...options,
  });
}

/** An open sandbox on an empty folder of a new site. */
export async function testSandbox(
  { hosts = [], ...options }: Partial<SandboxOptions & Pick<SiteOptions, 'hosts'>> = {},
  sandboxes = testSandboxes(),
) {
  const site = await testSite({ hosts }, sandboxes);
  const folder = await site.newFolder();
  const sandbox = await site.open({ folder, ...options });
  const shell = async (command: string, timeoutMs = 60_000) => (await sandbox.shell(command, { timeoutMs })).text;
  return { site, folder, sandbox, shell };
}
