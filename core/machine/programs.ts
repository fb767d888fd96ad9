import { accessSync, constants, existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import { UserError } from '../domain/errors.js';

export type Program = 'temporal' | 'chromium' | 'bwrap';

export const PROGRAM_TITLES: Record<Program, string> = {
  temporal: 'The Temporal CLI',
  chromium: 'Chromium',
  bwrap: 'Bubblewrap',
};

const CHROMIUM_COMMANDS = ['chromium', 'chromium-browser', 'google-chrome-stable', 'google-chrome'];
const LARGEST_LAUNCH_SCRIPT_BYTES = 16_384;

/** Installed programs live in the user's cache, apart from the data folder, so that every data folder shares them. */
export const cachePath = (...parts: string[]): string =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'autobuild', ...parts);

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Relative entries of PATH are skipped: the current folder may hold a built app. */
export const onPath = (command: string): string | undefined =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, command))
    .find(isExecutable);

/** Ubuntu's Chromium is a snap, or a script that starts one, and a snap cannot start inside bubblewrap. */
const isSnap = (path: string): boolean =>
  basename(realpathSync(path)) === 'snap' ||
  (statSync(path).size < LARGEST_LAUNCH_SCRIPT_BYTES && readFileSync(path, 'utf8').includes('/snap/bin/'));

function playwrightChromium(): string | undefined {
  // Loading Playwright is slow, so it happens only on a machine with no Chromium on PATH.
  const { chromium } = createRequire(import.meta.url)('playwright-core') as typeof import('playwright-core');
  const path = chromium.executablePath();
  return existsSync(join(path, '../../INSTALLATION_COMPLETE')) && isExecutable(path) ? path : undefined;
}

const FINDERS: Record<Program, () => string | undefined> = {
  temporal: () => onPath('temporal') ?? [cachePath('temporal/bin/temporal')].find(isExecutable),
  chromium: () => CHROMIUM_COMMANDS.map(onPath).find((path) => path && !isSnap(path)) ?? playwrightChromium(),
  bwrap: () => onPath('bwrap'),
};

export const findProgram = (name: Program): string | undefined => FINDERS[name]();

/** The program's absolute path: from PATH, or else from the user's cache. */
export function programPath(name: Program): string {
  const path = findProgram(name);
  if (!path) throw new UserError(`${PROGRAM_TITLES[name]} is not installed; run \`autobuild setup\` to install it.`);
  return path;
}
