import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { messageOf, UserError } from '../domain/errors.js';

const RETRY_MS = 100;

async function openLockFile(path: string): Promise<FileHandle> {
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    return await open(path, 'a');
  } catch (error) {
    throw new UserError(`Cannot write to ${dirname(path)} (${messageOf(error)}); make it a writable folder.`);
  }
}

/** Node has no flock(2). The command locks the file that we hold open, and that lock outlasts the command. */
async function flock(file: FileHandle): Promise<boolean> {
  const result = await execa('flock', ['-n', '0'], { stdin: file.fd as 3, reject: false });
  if (result.exitCode === 0 || (result.exitCode === 1 && !result.stderr)) return !result.failed;
  throw new UserError(
    `The flock command failed (${result.stderr || result.code}); install util-linux, or on macOS and Windows use the container.`,
  );
}

/**
 * Takes a lock, or gives undefined if another holder keeps it for `waitMs`. Closing the handle releases it, and so does
 * the death of the process, so a lock is never stale.
 */
export async function takeLock(path: string, waitMs: number): Promise<FileHandle | undefined> {
  const file = await openLockFile(path);
  const deadline = Date.now() + waitMs;
  let taken = false;
  try {
    while (!(taken = await flock(file)) && Date.now() < deadline) await sleep(RETRY_MS);
  } finally {
    if (!taken) await file.close();
  }
  return taken ? file : undefined;
}
