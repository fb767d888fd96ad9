// Compiles the source, the workflow bundle and the dashboard into dist/, each only when it is out of date.
import { execFileSync } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isStale, root } from './stale.js';

const run = (bin, ...args) =>
  execFileSync(join(root, 'node_modules/.bin', bin), args, { cwd: root, stdio: ['ignore', 2, 2] });
const SOURCES = ['activities', 'api', 'bench', 'cli', 'core', 'simulator', 'worker', 'workflows', 'package-lock.json'];

if (isStale('dist/.compiled', SOURCES)) {
  console.error('Building…');
  run('tsc', '--noCheck');
  chmodSync(join(root, 'dist/cli/main.js'), 0o755);
  writeFileSync(join(root, 'dist/.compiled'), '');
}

if (isStale('dist/workflow-bundle.js', ['workflows', 'core/domain', 'package-lock.json'])) {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const workflowsPath = join(root, 'dist/workflows/index.js');
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') });
  writeFileSync(join(root, 'dist/workflow-bundle.js'), code);
}

if (
  isStale('dist/dashboard/index.html', [
    'api/dashboard',
    'api/client.ts',
    'core/domain',
    'core/report',
    'package-lock.json',
  ])
) {
  run('vite', 'build', 'api/dashboard', '--logLevel=warn');
}
