// Programs that only tests need, installed from conda-forge into the user's cache.
import { existsSync } from 'node:fs';
import { installFromCondaForge } from '../../core/machine/installers.js';
import { takeLock } from '../../core/machine/lock.js';
import { cachePath, onPath } from '../../core/machine/programs.js';

const pathOf = (name, program) => cachePath(`${name}/bin/${program}`);

/** For `describe.skipIf`. In CI nothing is skipped: `condaProgram` fails instead. */
export function skipWithoutConda(name, program = name) {
  const skip = !existsSync(pathOf(name, program)) && !onPath('micromamba') && process.env.CI !== 'true';
  if (skip) process.stderr.write(`Skipped: these tests need micromamba on PATH, to install ${name}.\n`);
  return skip;
}

export async function condaProgram(name, program = name) {
  const path = pathOf(name, program);
  const lock = await takeLock(cachePath(`${name}/install.lock`), Infinity);
  try {
    if (!existsSync(path)) await installFromCondaForge(name, path);
  } finally {
    await lock.close();
  }
  return path;
}
