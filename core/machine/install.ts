import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { messageOf, UserError } from '../domain/errors.js';
import { oneLine } from '../domain/text.js';
import { cachePath, findProgram, type Program, PROGRAM_TITLES, programPath } from './programs.js';

/** Bubblewrap may need a command from the user, who should hear of it before the long downloads. */
const INSTALL_ORDER: Program[] = ['bwrap', 'temporal', 'chromium'];
const TEST_TIMEOUT_MS = 60_000;

/** A package manager puts a program on PATH before it works. This file exists until the install has ended. */
const unfinishedMark = (name: Program): string => cachePath(`${name}.installing`);
const isInstalled = (name: Program): boolean => findProgram(name) !== undefined && !existsSync(unfinishedMark(name));

/** Installs those of `names` that are missing, telling `report` of each. Any number of processes may call it at once. */
export async function ensurePrograms(names: readonly Program[], report: (line: string) => void): Promise<void> {
  const missing = INSTALL_ORDER.filter((name) => names.includes(name) && !isInstalled(name));
  if (!missing[0]) return;
  if (process.platform !== 'linux') {
    throw new UserError(
      `${PROGRAM_TITLES[missing[0]]} is missing, and builds need Linux; run autobuild in its container with \`docker compose up\`.`,
    );
  }

  const [{ INSTALLERS }, { takeLock }] = await Promise.all([import('./installers.js'), import('./lock.js')]);
  const lockPath = cachePath('install.lock');
  let lock = await takeLock(lockPath, 0);
  if (!lock) {
    report('Waiting for another autobuild to finish installing…');
    lock = await takeLock(lockPath, Infinity);
  }
  try {
    for (const name of missing) {
      if (isInstalled(name)) continue;
      await writeFile(unfinishedMark(name), '');
      await INSTALLERS[name](report).finally(() => rm(unfinishedMark(name)));
      report(`${PROGRAM_TITLES[name]} is installed at ${programPath(name)}.`);
    }
  } finally {
    await lock?.close();
  }
}

async function testTemporal(path: string): Promise<string> {
  const { execa } = await import('execa');
  const ask = (...args: string[]) => execa(path, args, { timeout: TEST_TIMEOUT_MS, stdin: 'ignore' });
  try {
    const [version, help] = await Promise.all([ask('--version'), ask('server', 'start-dev', '--help')]);
    if (!help.stdout.includes('--search-attribute')) throw new Error('it is too old to register search attributes');
    // Some builds do not know their own version, but every one knows its server's.
    return /Server [\d.]+/.exec(version.stdout)?.[0] ?? oneLine(version.stdout, 80);
  } catch (error) {
    throw new UserError(
      `The Temporal CLI at ${path} does not work (${oneLine(messageOf(error), 300)}); upgrade it, or remove it and run \`autobuild setup\`.`,
    );
  }
}

async function brokenChromium(path: string, error: unknown): Promise<never> {
  const { playwrightCommand, shellLine } = await import('./installers.js');
  const library = /shared libraries: ([^:\s]+)/.exec(messageOf(error))?.[1];
  throw new UserError(
    library
      ? `Chromium at ${path} lacks the library ${library}; run \`${shellLine(['sudo', ...playwrightCommand('install-deps', 'chromium')])}\`.`
      : `Chromium at ${path} does not work (${oneLine(messageOf(error), 300)}); reinstall it, or remove it and run \`autobuild setup\`.`,
  );
}

/** Quick enough for every start of a worker. Only root can install Chromium's libraries, so they may be missing. */
export async function assertChromiumLoads(): Promise<void> {
  const [{ execa }, path] = [await import('execa'), programPath('chromium')];
  await execa(path, ['--version'], { timeout: TEST_TIMEOUT_MS }).catch((error: unknown) => brokenChromium(path, error));
}

async function testChromium(path: string): Promise<string> {
  const { chromium } = await import('playwright-core');
  try {
    await using browser = await chromium.launch({ executablePath: path, timeout: TEST_TIMEOUT_MS });
    const page = await browser.newPage();
    await page.setContent('<h1>autobuild</h1>');
    await page.getByRole('heading').screenshot({ timeout: TEST_TIMEOUT_MS });
    return browser.version();
  } catch (error) {
    return brokenChromium(path, error);
  }
}

/** Runs the program and gives its version, or throws a `UserError` with the cure. The sandbox tests bubblewrap. */
export async function testProgram(name: 'temporal' | 'chromium'): Promise<string> {
  return (name === 'temporal' ? testTemporal : testChromium)(programPath(name));
}
