#!/usr/bin/env node
// Commands are loaded only when they run, so that `--help` is quick.
import { Command } from '@commander-js/extra-typings';
import { UserError } from '../core/domain/errors.js';

const program = new Command('autobuild').description('One prompt in, a working app out, with proof that it works.');

program
  .command('serve')
  .description('run the API, the dashboard, a worker and, unless TEMPORAL_ADDRESS is set, Temporal')
  .option('--no-worker', 'leave the work to `autobuild worker`')
  .action(async (options) => (await import('./commands/serve.js')).serve({ api: true, worker: options.worker }));

program
  .command('worker')
  .description('run a worker alone')
  .action(async () => (await import('./commands/serve.js')).serve({ api: false, worker: true }));

program
  .command('setup')
  .description('install the programs that are missing, then test each')
  .action(async () => (await import('./commands/setup.js')).setup());

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof UserError ? error.message : error);
  process.exitCode = 1;
}
process.exit();
