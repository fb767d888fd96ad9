import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { createRepository, failure, gitEnv, outageIfDisk, type Git } from './git.js';

/** A temporary bare repository, outside any sandbox. It only ever holds packs that we wrote. */
export interface Scratch {
  folder: string;
  git: Git;
  /** For output that may be huge: git is stopped once it has written `maxBytes`. */
  head(this: void, args: string[], maxBytes: number): Promise<{ output: Buffer; cut: boolean }>;
}

export async function withScratch<T>(action: (scratch: Scratch) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'autobuild-git-'));

  async function run(args: string[], maxBuffer: number, input: Buffer | string = '') {
    const result = await execa('git', args, {
      cwd: folder,
      env: { PATH: process.env.PATH, ...gitEnv(folder) },
      extendEnv: false,
      input,
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer,
      reject: false,
    });
    if (result.failed && !result.isMaxBuffer) {
      throw failure(`git ${args[0]}`, Buffer.from(result.stderr ?? '').toString() || `${result.shortMessage}`);
    }
    const { buffer, byteOffset, byteLength } = result.stdout;
    return { output: Buffer.from(buffer, byteOffset, byteLength), cut: result.isMaxBuffer };
  }

  try {
    await createRepository(folder);
    return await action({ folder, head: run, git: async (args, input) => (await run(args, Infinity, input)).output });
  } catch (error) {
    throw outageIfDisk(error);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
