import { randomUUID } from 'node:crypto';
import { closeSync, constants, fsync, open, openSync, readFile, writeFile } from 'node:fs';
import { link, mkdir, readdir, rename, rm, unlink } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, Outage } from '../domain/errors.js';
import { checkKey, type Store } from './store.js';

// A turn waits for three writes, and each trip through Node's few I/O threads costs more than most system calls do. So
// files are plain descriptors, a write flushes itself, and what never waits for the disk is called directly.
const [openFile, writeAll, flush] = [promisify(open), promisify(writeFile), promisify(fsync)];
const readAll: (path: string) => Promise<Buffer> = promisify(readFile);
const WRITE_THROUGH = constants.O_WRONLY | constants.O_CREAT | constants.O_DSYNC;

/** A new name survives a power cut only once the folder that holds it is flushed too. */
async function flushNames(path: string, firstNewName = path): Promise<void> {
  for (let name = path; name.length >= firstNewName.length; name = dirname(name)) {
    const folder = openSync(dirname(name), 'r');
    await flush(folder).finally(() => closeSync(folder));
  }
}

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

  /** Gives the first folder that had to be made, if any. */
  async function writeDraft(draft: string, data: Buffer | string): Promise<string | undefined> {
    let firstNewFolder: string | undefined;
    const create = (): Promise<number> => openFile(draft, WRITE_THROUGH, fileMode);
    const file = await create().catch(async () => {
      firstNewFolder = await mkdir(dirname(draft), { recursive: true, mode: 0o700 });
      return create();
    });
    await writeAll(file, data).finally(() => closeSync(file));
    return firstNewFolder;
  }

  async function write(path: string, data: Buffer | string, publish: typeof link): Promise<void> {
    const draft = join(dirname(path), `.${randomUUID()}`);
    let firstNewFolder: string | undefined;
    try {
      firstNewFolder = await writeDraft(draft, data);
      await publish(draft, path);
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
    await Promise.all([publish === link && unlink(draft), flushNames(path, firstNewFolder)]);
  }

  const visibleNames = async (path: string): Promise<string[]> =>
    (await readdir(path)).filter((name) => !name.startsWith('.')).sort();

  return {
    get: (key) => at<Buffer | undefined>(key, readAll, { ENOENT: undefined, EISDIR: undefined }),
    put: (key, data) => at(key, (path) => write(path, data, rename)),
    create: (key, data) => at(key, (path) => write(path, data, link).then(() => true), { EEXIST: false }),
    list: (folder) => at(folder, visibleNames, { ENOENT: [] }),
    remove: (key) => at(key, (path) => rm(path, { recursive: true, force: true })),
  };
}
