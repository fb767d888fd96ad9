// `npm run bench [ROW…]`: installs the peer, then runs the rows with no environment and no network but a new loopback.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cachePath, programPath } from '../core/machine/programs.js';
import { packagePath } from '../core/package-root.js';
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

installPeer();
const { PATH, TMPDIR, PLAYWRIGHT_BROWSERS_PATH } = process.env;
const offline = ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent'];
const { status } = spawnSync(
  programPath('bwrap'),
  [...offline, process.execPath, packagePath('dist/bench/run.js'), ...names],
  { stdio: 'inherit', env: { PATH, TMPDIR, PLAYWRIGHT_BROWSERS_PATH, XDG_CACHE_HOME: cachePath('..') } },
);
process.exit(status ?? 1);
