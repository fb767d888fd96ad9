// Replays 200 checks on a Vite app with logins.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openGrader } from '../../core/checks/grader.js';
import type { Site } from '../../core/sandbox/contract.js';
import type { Store } from '../../core/store/store.js';
import { atMost, count, type Figure, type Unit } from '../figures.js';
import { timeOf } from '../meters.js';
import { withSite } from '../site.js';
import { addsNote, VITE_APP, VITE_RUN } from '../vite-app.js';

const CHECKS = 200;

async function replayMs(site: Site, store: Store): Promise<number> {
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

const seconds: Unit = (ms) => `${count(ms / 1000)} s`;

export const replayTime = async (): Promise<Figure[]> => [
  atMost(`Replaying ${CHECKS} checks on a Vite app with logins`, seconds, await withSite(replayMs), 300_000),
];
