// `npm start`: installs and builds whatever is missing, then runs autobuild.
// The scripts in this folder are JavaScript because they run before the compiler is installed.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { isStale, root } from './stale.js';

const toStderr = { cwd: root, stdio: ['ignore', 2, 2] };
if (isStale('node_modules/.package-lock.json', ['package-lock.json'])) {
  console.error('Installing dependencies…');
  execFileSync('npm', ['ci', '--include=dev', '--ignore-scripts', '--loglevel=error'], toStderr);
}
await import('./build.js');

// npm moves to the package's folder; paths on the command line are relative to where the user stood.
process.chdir(process.env.INIT_CWD ?? process.cwd());
await import(join(root, 'dist/cli/main.js'));
