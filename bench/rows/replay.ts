// Replays 200 checks on a Vite app with logins.
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openGrader } from '../../core/checks/grader.js';
import type { Site } from '../../core/sandbox/contract.js';
import { createSandboxes } from '../../core/sandbox/sandboxes.js';
import { deleteFolder } from '../../core/sandbox/site.js';
import { diskStore } from '../../core/store/disk.js';
import type { Store } from '../../core/store/store.js';
import { atMost, count, type Figure } from '../figures.js';
import { timeOf } from '../meters.js';
import { addsNote, VITE_APP, VITE_RUN } from '../vite-app.js';

const CHECKS = 200;

async function replayMs(site: Site, store: Store): Promise<number> {
  await site.workspace.restore(null);
  for (const [path, text] of Object.entries(VITE_APP)) writeFileSync(join(site.workspace.folder, path), text);
  const commit = await site.workspace.commit({ parent: null, message: 'The app' });
  const setting = { site, store, env: {}, services: {}, signal: new AbortController().signal };
  const grader = await openGrader(setting, { commit, run: VITE_RUN });
  async function replay(_: unknown, at: number): Promise<void> {
    const { outcome, reason } = await grader.replay({ code: addsNote(`Note ${at}`), helpers: '' });
    if (outcome !== 'proof') throw new Error(`A check failed: ${reason}`);
  }
  return timeOf(() => Promise.all(Array.from({ length: CHECKS }, replay))).finally(() => grader.close());
}

export async function replayTime(): Promise<Figure[]> {
  const folder = mkdtempSync(join(tmpdir(), 'autobuild-bench-'));
  const [sandboxes, store] = [await createSandboxes({ isolation: 'bwrap' }), diskStore(join(folder, 'store'))];
  try {
    const tookMs = await replayMs(sandboxes.site({ folder: join(folder, 'site'), store, hosts: [] }), store);
    return [
      atMost(`Replaying ${CHECKS} checks on a Vite app with logins`, (ms) => `${count(ms / 1000)} s`, tookMs, 300_000),
    ];
  } finally {
    await sandboxes.close();
    await deleteFolder(folder);
  }
}
