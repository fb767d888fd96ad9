// `npm run bench [ROW…]`: installs the peer, then runs its rows with no environment and no network but a new loopback.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { cachePath, programPath } from '../core/machine/programs.js';
import { packagePath } from '../core/package-root.js';
import { TABLE_HEAD } from './figures.js';
import { ROWS } from './rows/index.js';
import { PEER_FOLDER } from './sides/peer.js';

function installPeer(): void {
  const lock = readFileSync(packagePath('bench/peer/package-lock.json'), 'utf8');
  const installed = join(PEER_FOLDER, 'installed');
  if (existsSync(installed) && readFileSync(installed, 'utf8') === lock) return;
  console.error(`Installing the peer in ${PEER_FOLDER}…`);
  cpSync(packagePath('bench/peer'), PEER_FOLDER, { recursive: true });
  execFileSync('npm', ['ci', '--ignore-scripts', '--loglevel=error'], { cwd: PEER_FOLDER, stdio: ['ignore', 2, 2] });
  writeFileSync(installed, lock);
}

const names = process.argv.slice(2);
const unknown = names.find((name) => !Object.hasOwn(ROWS, name));
if (unknown) {
  console.error(`There is no row "${unknown}"; name some of ${Object.keys(ROWS).join(', ')}, or none for all.`);
  process.exit(2);
}

function measure(rows: string[], [program, ...args]: [string, ...string[]], env: NodeJS.ProcessEnv): void {
  if (!rows.length) return;
  const { status } = spawnSync(program, [...args, packagePath('dist/bench/run.js'), ...rows], {
    stdio: 'inherit',
    env,
  });
  process.exitCode ||= status ?? 1;
}

installPeer();
const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(
  `${machine}, Node ${process.versions.node}. The model is scripted; no real one is called.\n\n${TABLE_HEAD}`,
);

const wanted = Object.keys(ROWS).filter((name) => !names.length || names.includes(name));
const { PATH, TMPDIR, PLAYWRIGHT_BROWSERS_PATH } = process.env;
measure(
  wanted.filter((name) => name !== 'replay'),
  [programPath('bwrap'), '--dev-bind', '/', '/', '--unshare-net', '--die-with-parent', process.execPath],
  { PATH, TMPDIR, PLAYWRIGHT_BROWSERS_PATH, XDG_CACHE_HOME: cachePath('..') },
);
// This row installs an app from the registry, and starts neither a peer nor a model client.
measure(
  wanted.filter((name) => name === 'replay'),
  [process.execPath],
  process.env,
);
