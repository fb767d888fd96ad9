import type { Command } from '@commander-js/extra-typings';

export function defineOperating(program: Command): void {
  program.commandsGroup('Operate:');

  program
    .command('serve')
    .description('run the API, the dashboard, a worker and, unless TEMPORAL_ADDRESS is set, Temporal')
    .option('--no-worker', 'leave the work to `autobuild worker`')
    .action(async ({ worker }) => (await import('../commands/serve.js')).serve({ api: true, worker }));

  program
    .command('worker')
    .description('run a worker alone')
    .action(async () => (await import('../commands/serve.js')).serve({ api: false, worker: true }));

  program
    .command('setup')
    .description('install the programs that are missing, then test each')
    .action(async () => (await import('../commands/setup.js')).setup());

  program
    .command('delete')
    .description('delete builds that have ended, all but their bill')
    .argument('<ids...>')
    .option('--json', 'print the outcome for each build as JSON')
    .action(async (ids, flags) => (await import('../commands/delete.js')).deleteBuilds(ids, flags));

  program
    .command('prune')
    .description('delete the builds that ended long ago')
    .requiredOption('--older-than <time>', 'such as 30d')
    .option('--dry-run', 'only name them')
    .option('--json', 'print JSON')
    .action(async (flags) => (await import('../commands/delete.js')).prune(flags));
}
