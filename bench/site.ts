// A build's place on a worker, without the service around it.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Site } from '../core/sandbox/contract.js';
import { createSandboxes } from '../core/sandbox/sandboxes.js';
import { deleteFolder } from '../core/sandbox/site.js';
import { diskStore } from '../core/store/disk.js';
import type { Store } from '../core/store/store.js';

export async function withSite<T>(use: (site: Site, store: Store) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'autobuild-bench-'));
  const [sandboxes, store] = [await createSandboxes({ isolation: 'bwrap' }), diskStore(join(folder, 'store'))];
  try {
    const site = sandboxes.site({ folder: join(folder, 'site'), store, hosts: [] });
    await site.workspace.restore(null);
    return await use(site, store);
  } finally {
    await sandboxes.close();
    await deleteFolder(folder);
  }
}
