import { hash } from 'node:crypto';
import { mkdir, mkdtemp, readdir, readFile, rename, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { messageOf, UserError } from '../domain/errors.js';
import { oneLine } from '../domain/text.js';
import { cachePath, onPath, type Program } from './programs.js';

const TEMPORAL_VERSION = '1.7.0';
const TEMPORAL_RELEASE = `https://github.com/temporalio/cli/releases/download/v${TEMPORAL_VERSION}`;
const INSTALL_TIMEOUT_MS = 20 * 60_000;
const STAGING_PREFIX = '.staging-';

type Command = [program: string, ...args: string[]];
type Report = (line: string) => void;

interface PackageManager {
  /** Finishes an interrupted install and refreshes the index. These may fail: the install then says what is wrong. */
  prepare: Command[];
  install: Command;
  chromium: string[];
}

const PACKAGE_MANAGERS: PackageManager[] = [
  {
    prepare: [
      ['dpkg', '--configure', '-a'],
      ['apt-get', 'update'],
    ],
    install: ['apt-get', 'install', '-y', '--no-install-recommends'],
    chromium: ['chromium', 'fonts-liberation', 'fonts-noto-color-emoji'],
  },
  { prepare: [], install: ['dnf', 'install', '-y'], chromium: ['chromium'] },
  { prepare: [], install: ['zypper', '--non-interactive', 'install'], chromium: ['chromium'] },
  { prepare: [], install: ['pacman', '-S', '--noconfirm', '--needed'], chromium: ['chromium', 'ttf-liberation'] },
  { prepare: [], install: ['apk', 'add'], chromium: ['chromium', 'font-liberation'] },
];

const isRoot = (): boolean => process.getuid?.() === 0;
const packageManager = (): PackageManager | undefined => PACKAGE_MANAGERS.find(({ install }) => onPath(install[0]));

/** As a person would type it. */
export const shellLine = (command: string[]): string =>
  command.map((word) => (/^[\w./:=@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');

export const playwrightCommand = (...args: string[]): Command => [
  process.execPath,
  join(dirname(createRequire(import.meta.url).resolve('playwright-core/package.json')), 'cli.js'),
  ...args,
];

async function run(command: Command, input?: Buffer): Promise<void> {
  const [program, ...args] = command;
  const result = await execa(program, args, {
    input: input ?? '',
    env: { DEBIAN_FRONTEND: 'noninteractive' },
    timeout: INSTALL_TIMEOUT_MS,
    reject: false,
  });
  if (!result.failed) return;
  const reason = oneLine((result.stderr || result.stdout || (result.shortMessage ?? '')).slice(-400), 400);
  throw new UserError(`\`${shellLine(command)}\` failed (${reason}); mend that and run \`autobuild setup\` again.`);
}

/** `fill` works in a scratch folder and names the program there, which then appears at `target` whole or not at all. */
async function placeProgram(target: string, fill: (staging: string) => Promise<string>): Promise<void> {
  const folder = dirname(target);
  await mkdir(folder, { recursive: true });
  for (const name of await readdir(folder)) {
    if (name.startsWith(STAGING_PREFIX)) await rm(join(folder, name), { recursive: true, force: true, maxRetries: 5 });
  }
  const staging = await mkdtemp(join(folder, STAGING_PREFIX));
  try {
    await rename(await fill(staging), target);
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

/** For a package whose program is one self-contained file, named like `target`. The caller holds a lock. */
export const installFromCondaForge = (name: string, target: string): Promise<void> =>
  placeProgram(target, async (staging) => {
    const prefix = join(staging, 'env');
    await run(['micromamba', 'create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', name]);
    return join(prefix, 'bin', basename(target));
  });

async function downloadTemporal(release: string, staging: string): Promise<string> {
  const failed = (reason: string): UserError =>
    new UserError(
      `The Temporal CLI could not be downloaded from ${release} (${reason}); try again, set AUTOBUILD_TEMPORAL_MIRROR to a copy of that release, or put \`temporal\` on PATH yourself.`,
    );
  async function download(name: string): Promise<Buffer> {
    try {
      const response = await fetch(`${release}/${name}`, { signal: AbortSignal.timeout(INSTALL_TIMEOUT_MS) });
      if (!response.ok) throw new Error(`HTTP ${response.status} for ${name}`);
      return Buffer.from(await response.arrayBuffer());
    } catch (error) {
      throw failed(messageOf((error as Error).cause ?? error));
    }
  }

  const name = `temporal_cli_${TEMPORAL_VERSION}_linux_${process.arch === 'x64' ? 'amd64' : process.arch}.tar.gz`;
  const checksums = String(await download('checksums.txt'));
  const archive = await download(name);
  const checksum = hash('sha256', archive);
  if (!checksums.includes(`${checksum}  ${name}`)) throw failed(`${name} does not match its checksum`);
  await run(['tar', '-xzf', '-', '-C', staging, '--no-same-owner', 'temporal'], archive);
  return join(staging, 'temporal');
}

async function installTemporal(report: Report): Promise<void> {
  const target = cachePath('temporal/bin/temporal');
  const mirror = process.env.AUTOBUILD_TEMPORAL_MIRROR?.replace(/\/+$/, '');
  if (!mirror && onPath('micromamba')) {
    report('Installing the Temporal CLI from conda-forge…');
    return installFromCondaForge('temporalio-cli', target);
  }
  report(`Downloading the Temporal CLI ${TEMPORAL_VERSION}…`);
  return placeProgram(target, (staging) => downloadTemporal(mirror || TEMPORAL_RELEASE, staging));
}

async function installPackages(manager: PackageManager, packages: string[], report: Report): Promise<void> {
  report(`Installing ${packages.join(', ')} with ${manager.install[0]}…`);
  for (const command of manager.prepare) await run(command).catch(() => {});
  await run([...manager.install, ...packages]);
}

async function installChromium(report: Report): Promise<void> {
  const manager = isRoot() ? packageManager() : undefined;
  const release = await readFile('/etc/os-release', 'utf8').catch(() => '');
  const packageIsSnap = /^ID(_LIKE)?=.*ubuntu/m.test(release);
  if (manager && !packageIsSnap) return installPackages(manager, manager.chromium, report);
  report("Downloading Playwright's Chromium…");
  return run(playwrightCommand('install', ...(manager ? ['--with-deps'] : []), '--no-shell', 'chromium'));
}

async function installBubblewrap(report: Report): Promise<void> {
  const manager = packageManager();
  if (!manager) throw new UserError("Bubblewrap is not installed; install your system's `bubblewrap` package.");
  if (isRoot()) return installPackages(manager, ['bubblewrap'], report);
  const command = shellLine(['sudo', ...manager.install, 'bubblewrap']);
  throw new UserError(`Bubblewrap is not installed, and only root may install it; run \`${command}\`.`);
}

export const INSTALLERS: Record<Program, (report: Report) => Promise<void>> = {
  bwrap: installBubblewrap,
  temporal: installTemporal,
  chromium: installChromium,
};
