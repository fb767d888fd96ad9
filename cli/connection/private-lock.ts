// Whoever holds this lock runs the home's private service, or is starting or stopping it.
import { existsSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { takeLock } from '../../core/machine/lock.js';
import type { Settings } from '../../core/settings.js';

const pathOf = (settings: Settings): string => join(settings.AUTOBUILD_HOME, 'private-service.lock');

export const takePrivateLock = (settings: Settings): Promise<FileHandle | undefined> => takeLock(pathOf(settings), 0);

export async function isTaken(settings: Settings): Promise<boolean> {
  if (!existsSync(pathOf(settings))) return false;
  const lock = await takePrivateLock(settings);
  await lock?.close();
  return !lock;
}
