import { execFile } from 'node:child_process';
import type { Stats } from 'node:fs';
import { chmod, lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

const INSTALLED = /(^|\/)(node_modules\/([^./][^/]*|\.bin|\.pnpm|\.vite[^/]*)|site-packages)(\/|$)/;

/** Packages and their build caches: most of an app's files, and none of its data. */
export const isInstalled = (path: string): boolean => INSTALLED.test(path);

export const statIfPresent = (path: string): Promise<Stats | undefined> => lstat(path).catch(() => undefined);

const copy = (from: string, to: string): Promise<unknown> => promisify(execFile)('cp', ['-pPR', from, to]);

/**
 * A working copy of an installed app that is cheaply made equal to the original again. Links are never followed.
 * Nothing may be running in either folder during `fill` and `reset`.
 */
export class AppCopy {
  private equalAtMs = 0;

  constructor(
    private readonly original: string,
    readonly folder: string,
  ) {}

  async fill(): Promise<void> {
    await copy(`${this.original}/.`, this.folder);
    this.equalAtMs = Date.now() + 1;
  }

  /** The other way round: the copy as it is now becomes the original. */
  async adopt(): Promise<void> {
    await copy(this.folder, this.original);
    this.equalAtMs = Date.now() + 1;
  }

  /** Undoes every change, in installed packages only if `deep`. Gives the original's files that had been changed. */
  async reset({ deep }: { deep: boolean }): Promise<string[]> {
    const changed = await this.resetFolder('', deep);
    this.equalAtMs = Date.now() + 1;
    return changed;
  }

  private async resetFolder(folder: string, deep: boolean): Promise<string[]> {
    const [wanted, found] = await Promise.all([
      readdir(join(this.original, folder)),
      readdir(join(this.folder, folder)),
    ]);
    const paths = [...new Set([...wanted, ...found])].map((name) => join(folder, name));
    const changed = paths.filter((path) => deep || !isInstalled(path)).map((path) => this.resetEntry(path, deep));
    return (await Promise.all(changed)).flat();
  }

  private async resetEntry(path: string, deep: boolean): Promise<string[]> {
    const [from, to] = [join(this.original, path), join(this.folder, path)];
    const [wanted, found] = await Promise.all([statIfPresent(from), statIfPresent(to)]);
    if (wanted?.isDirectory() && found?.isDirectory()) {
      if (wanted.mode !== found.mode) await chmod(to, wanted.mode);
      return this.resetFolder(path, deep);
    }
    // The change time cannot be set by a program, unlike the modification time.
    if (wanted && found && found.ctimeMs <= this.equalAtMs && found.size === wanted.size) return [];
    await rm(to, { recursive: true, force: true });
    if (!wanted || wanted.isSocket()) return [];
    await copy(from, to);
    return [path];
  }
}
