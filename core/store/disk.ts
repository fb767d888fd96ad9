import { randomUUID } from 'node:crypto';
import { link, mkdir, open, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { messageOf, Outage } from '../domain/errors.js';
import { checkKey, type Store } from './store.js';

export function diskStore(root: string, fileMode?: number): Store {
  /** Runs `action` on the key's path. `expected` maps error codes that are answers rather than faults. */
  async function at<T>(
    key: string,
    action: (path: string) => Promise<T>,
    expected: Record<string, T> = {},
  ): Promise<T> {
    const path = resolve(root, checkKey(key));
    try {
      return await action(path);
    } catch (error) {
      const { code = '', syscall } = error as NodeJS.ErrnoException;
      // EEXIST from mkdir means that a file is in a folder's place, not that the key is taken.
      if (code in expected && syscall !== 'mkdir') return expected[code] as T;
      throw new Outage(`The store in ${root} cannot be used: ${messageOf(error)}`, { cause: error });
    }
  }

  async function write(path: string, data: Buffer | string, publish: typeof link): Promise<void> {
    const draft = join(dirname(path), `.${randomUUID()}`);
    const firstNewFolder = await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    try {
      await writeFile(draft, data, { flush: true, mode: fileMode });
      await publish(draft, path);
    } finally {
      await rm(draft, { force: true });
    }
    // A new name survives a power cut only once the folder that holds it is flushed too.
    for (let name = path; name.length >= (firstNewFolder ?? path).length; name = dirname(name)) {
      const folder = await open(dirname(name));
      await folder.sync().finally(() => folder.close());
    }
  }

  const visibleNames = async (path: string): Promise<string[]> =>
    (await readdir(path)).filter((name) => !name.startsWith('.')).sort();

  return {
    get: (key) => at<Buffer | undefined>(key, readFile, { ENOENT: undefined, EISDIR: undefined }),
    put: (key, data) => at(key, (path) => write(path, data, rename)),
    create: (key, data) => at(key, (path) => write(path, data, link).then(() => true), { EEXIST: false }),
    list: (folder) => at(folder, visibleNames, { ENOENT: [] }),
    remove: (key) => at(key, (path) => rm(path, { recursive: true, force: true })),
  };
}
