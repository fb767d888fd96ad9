import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { AppSetting } from '../../core/checks/contract.js';
import { openGrader } from '../../core/checks/grader.js';
import type { RunCommands } from '../../core/domain/work.js';
import { diskStore } from '../../core/store/disk.js';
import { tempFolder } from '../support/folders.js';
import { testSite } from '../support/sandboxes.js';

export type Files = Record<string, string>;

export const signal = new AbortController().signal;
export const SERVE = { start: 'node server.cjs' };

export function writeFiles(folder: string, files: Files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

export async function testSetting(changes: Partial<AppSetting> = {}): Promise<AppSetting> {
  const site = changes.site ?? (await testSite());
  return { site, store: diskStore(tempFolder()), env: {}, services: {}, signal, ...changes };
}

/** Commits the files and opens a grader on them. */
export async function graderFor(files: Files, run: RunCommands, changes: Partial<AppSetting> = {}) {
  const setting = await testSetting(changes);
  const { workspace } = setting.site;
  await workspace.restore(null);
  writeFiles(workspace.folder, files);
  const commit = await workspace.commit({ parent: null, message: 'The app' });
  return Object.assign(await openGrader(setting, { commit, run }), { store: setting.store });
}

export const check = (code: string, helpers = '') => ({ code, helpers });
