import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { takeLock } from '../core/machine/lock.js';
import { deleteFolder } from '../core/sandbox/site.js';

/** A folder whose lock can be taken belongs to a worker that died. */
async function removeIfOrphaned(folder: string): Promise<void> {
  const lock = await takeLock(`${folder}.lock`, 0);
  if (lock) await remove(folder).finally(() => lock.close());
}

async function remove(folder: string): Promise<void> {
  await deleteFolder(folder);
  await rm(`${folder}.lock`, { force: true });
}

/** A folder under `root` for this worker alone, so that a frozen worker which wakes up can touch no other's files. */
export async function claimWorkFolder(root: string): Promise<{ folder: string; release(): Promise<void> }> {
  const folder = join(root, randomUUID().slice(0, 8));
  const lock = await takeLock(`${folder}.lock`, 0);
  // Another worker that is starting took the new lock for an orphan's.
  if (!lock) return claimWorkFolder(root);

  async function sweep(): Promise<void> {
    const others = (await readdir(root))
      .filter((name) => name.endsWith('.lock'))
      .map((name) => join(root, name.slice(0, -'.lock'.length)));
    await Promise.allSettled(others.filter((other) => other !== folder).map(removeIfOrphaned));
  }
  const swept = sweep().catch(() => undefined);
  return {
    folder,
    async release() {
      await swept.then(sweep);
      await remove(folder).finally(() => lock.close());
    },
  };
}

/** Puts this process's temporary files where the next one sweeps them up if it is killed. Gives the way back. */
export async function claimTempFolder(root: string): Promise<() => Promise<void>> {
  const [work, before] = [await claimWorkFolder(root), tmpdir()];
  await mkdir(work.folder);
  process.env.TMPDIR = work.folder;
  return () => {
    process.env.TMPDIR = before;
    return work.release();
  };
}
