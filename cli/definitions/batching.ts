import type { Command } from '@commander-js/extra-typings';
import { JSON_HELP, withSharedFlags } from './building.js';

const load = () => import('../commands/batch.js');

export function defineBatching(program: Command): void {
  withSharedFlags(program.command('batch'))
    .summary('run many builds under one total, on a running service')
    .description(
      'Run many builds under one total. The flags of `run` give what a line leaves out; --budget is for each build.',
    )
    .argument('<file>', 'one build a line: a prompt, or a JSON object with the fields of a request')
    .requiredOption('--total <usd>', 'the hard cap for all builds together')
    .option('--concurrency <count>', 'no build starts while this many are running (default: 10)')
    .option('--team <name>', "whose builds they are (default: the token's team)")
    .option('--key <key>', 'an idempotency key: running with it again starts no second batch')
    .option('--detach', "print the batch's id and return at once")
    .option('--json', JSON_HELP)
    .action(async (file, flags) => (await load()).start(file, flags));

  const batches = program.command('batches').description('list, follow, raise or abandon batches').helpCommand(false);

  batches
    .command('list', { isDefault: true })
    .description('list batches, newest first')
    .option('--limit <count>', 'how many (default: 50)')
    .option('--json', 'print them as JSON')
    .action(async (flags) => (await load()).list(flags));

  batches
    .command('follow')
    .description('follow a batch until it ends or needs you, then show its builds and its bill')
    .argument('<id>')
    .option('--json', JSON_HELP)
    .action(async (id, flags) => (await load()).follow(id, flags));

  batches
    .command('raise')
    .description("raise a batch's total")
    .argument('<id>')
    .requiredOption('--total <usd>', 'the new total for the whole batch')
    .option('--json', 'print the batch as JSON')
    .action(async (id, flags) => (await load()).raise(id, flags));

  batches
    .command('abandon')
    .description('abandon every build of a batch that has not ended')
    .argument('<id>')
    .option('--note <text>', 'why, for the record')
    .option('--json', 'print the batch as JSON')
    .action(async (id, flags) => (await load()).abandon(id, flags));
}
