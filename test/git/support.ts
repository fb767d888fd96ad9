import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { confineWith } from '../../core/sandbox/bwrap.js';
import { createWorkspace } from '../../core/sandbox/git/workspace.js';
import { diskStore } from '../../core/store/disk.js';
import { tempFolder } from '../support/folders.js';

export const newStore = () => diskStore(tempFolder());

export const shIn = (cwd: string, script: string, input?: Uint8Array) =>
  execFileSync('bash', ['--norc', '-ec', script], {
    cwd,
    input,
    env: { PATH: process.env.PATH, LC_ALL: 'C', GIT_CONFIG_GLOBAL: '/dev/null' },
    encoding: 'utf8',
  });

const DESCRIBE = `find . -mindepth 1 -name .git -prune -o -type f -printf '%P %m ' -exec cksum {} \\; -o -printf '%P %y %l\\n' | sort`;

/** Every name, type, mode, link target and checksum in a folder. */
export const describeFolder = (folder: string) => shIn(folder, DESCRIBE);

/** A workspace as a worker that has never seen the build would make it. */
export function newWorkspace(
  store = newStore(),
  confine = confineWith(shIn('/', 'command -v bwrap').trim(), tempFolder()),
  root = tempFolder(),
) {
  const folder = join(root, 'app');
  const stateFolder = join(root, 'state');
  mkdirSync(folder, { recursive: true });
  const workspace = createWorkspace({ folder, stateFolder, store, confine });
  onTestFinished(() => workspace.close());
  return {
    ...workspace,
    store,
    root,
    stateFolder,
    sh: (script: string) => shIn(folder, script),
    files: () => describeFolder(folder),
    save: async () => (await workspace.checkpoint()).checkpoint,
    write(files: Record<string, string>) {
      for (const [path, content] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), content);
      }
    },
  };
}

export async function restoredElsewhere(store: ReturnType<typeof newStore>, checkpoint: string) {
  const other = newWorkspace(store);
  await other.restore({ checkpoint });
  return other;
}
