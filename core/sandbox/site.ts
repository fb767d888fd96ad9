import { mkdirSync } from 'node:fs';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { messageOf, Outage } from '../domain/errors.js';
import type { Confine, Site, SiteOptions } from './contract.js';
import type { Egress } from './egress.js';
import type { Surroundings } from './environment.js';
import { checkOut } from './git/repository.js';
import { createWorkspace } from './git/workspace.js';
import { RestartingSandbox } from './sandbox.js';
import type { Watchdog } from './watchdog.js';

/** What the sites of one worker share. */
export interface SiteParts extends Omit<Surroundings, 'confine'> {
  confineIn(settingsFolder: string): Confine;
  egress: Egress;
  watchdog: Watchdog;
  /** For each site on this worker, what ends its processes. */
  closers: Set<() => Promise<void>>;
}

/** Deletes whatever a build left, folders without permissions and very deep ones too. Neither program follows links. */
export async function deleteFolder(folder: string): Promise<void> {
  if (!(await execa('rm', ['-rf', folder], { reject: false })).failed) return;
  await execa('chmod', ['-R', 'u+rwX', folder], { reject: false });
  await execa('rm', ['-rf', folder]);
}

export function createSite({ folder: given, store, hosts }: SiteOptions, parts: SiteParts): Site {
  const folder = resolve(given);
  const scratch = join(folder, 'scratch');
  const workspaceFolder = join(folder, 'workspace');
  mkdirSync(workspaceFolder, { recursive: true });
  const confine = parts.confineIn(join(folder, 'etc'));
  const workspace = createWorkspace({ folder: workspaceFolder, stateFolder: join(folder, 'git'), store, confine });
  const open = new Set<RestartingSandbox>();
  const closeSite = async (): Promise<void> => {
    parts.closers.delete(closeSite);
    await Promise.all([workspace, ...open].map((part) => part.close()));
  };
  parts.closers.add(closeSite);

  async function newFolder(): Promise<string> {
    try {
      await mkdir(scratch, { recursive: true });
      return await mkdtemp(`${scratch}/`);
    } catch (error) {
      throw new Outage(`The disk under ${folder} cannot be used: ${messageOf(error)}`, { cause: error });
    }
  }

  return {
    confine,
    isolated: parts.isolated,
    workspace,
    checkOut: (commit, target) => checkOut(store, commit, target),
    newFolder,

    async removeFolder(path) {
      if (dirname(path) !== scratch) throw new Error(`${path} did not come from newFolder.`);
      await deleteFolder(path);
    },

    async open(options) {
      const own = await newFolder();
      const sandbox = new RestartingSandbox(options, {
        ...parts,
        confine,
        hosts,
        folders: { app: options.folder, own, cache: join(folder, 'cache') },
        async onClose() {
          unwatch();
          open.delete(sandbox);
          await deleteFolder(own);
        },
      });
      const unwatch = parts.watchdog.watch(sandbox, folder);
      open.add(sandbox);
      try {
        await sandbox.running();
        return sandbox;
      } catch (error) {
        await sandbox.close();
        throw error;
      }
    },

    async remove() {
      await closeSite();
      parts.watchdog.forget(folder);
      await deleteFolder(folder);
    },
  };
}
