import type { Command } from '@commander-js/extra-typings';

const OUT = 'where to write the app: a new or empty folder (default: named after the app)';
export const JSON_HELP = 'print the outcome as JSON, and progress on standard error';

/** The fields of a `BuildRequest` that the builds of a batch can share. Its schema checks the values and fills in the defaults. */
export const withSharedFlags = (command: Command) =>
  command
    .optionsGroup('What to build:')
    .option('--from <id>', "start from a shipped or abandoned build's repository and proofs")
    .option('--scope <scope>', 'ambitious, or faithful to add nothing to the prompt (default: ambitious)')
    .option('--mode <mode>', 'app, or design for a front end judged by taste (default: app)')
    .option('--kind <kind>', 'frontend, fullstack, backend or cli (default: the planner decides)')
    .option('--preset <name>', 'the rubric preset (default: that of the kind)')
    .option('--host <host...>', 'public hosts that the app may reach')
    .option('--setting <NAME=VALUE...>', "test values for the app's environment")
    .optionsGroup('Models:')
    .option('-m, --model <id>', 'for every role (default: claude-opus-5-6)')
    .option('--planner-model <id>', 'for the planner alone')
    .option('--generator-model <id>', 'for the generator alone')
    .option('--evaluator-model <id>', 'for the evaluator alone')
    .option('--stronger-model <id>', 'takes over as generator after a failed round')
    .option('--effort <level>', "low, medium or high (default: the model's own)")
    .option('--density <density>', "full, lean or minimal scaffolding (default: by the generator's model)")
    .option('--context <way>', 'reset or compact a full context (default: reset)')
    .optionsGroup('Limits:')
    .option('--budget <usd>', 'the cap, at which the build waits for you (default: 100)')
    .option('--warn <usd>', 'the cost at which it warns (default: 30)')
    .option('--time-limit <time>', 'the working time after which it waits for you (default: 6h)')
    .option('--max-rounds <count>', 'rounds for each sprint (default: 3, or 15 in design mode)')
    .option('--approve-plan', 'wait for you once the spec is written')
    .option('--if-unanswered <rule>', 'end a wait that nobody answers, such as ship:2h or abandon:1d')
    .optionsGroup('Options:');

const withRequestFlags = (command: Command) =>
  withSharedFlags(command)
    .argument('[prompt...]', 'what to build, in quotes')
    .optionsGroup('What to build:')
    .option('-f, --file <brief>', 'read the prompt from a text file; a prompt given too comes before it')
    .option('--attach <image...>', 'mock-ups that all three agents see: PNG, JPEG, GIF or WebP')
    .optionsGroup('Options:');

export type SharedFlags = ReturnType<ReturnType<typeof withSharedFlags>['opts']>;
export type RequestFlags = ReturnType<ReturnType<typeof withRequestFlags>['opts']>;

export function defineBuilding(program: Command): void {
  program.commandsGroup('Build:');

  withRequestFlags(program.command('run'))
    .description('build an app, follow it live and write it to a folder')
    .option('-o, --out <folder>', OUT)
    .option('--json', JSON_HELP)
    .action(async (words, flags) => (await import('../commands/run.js')).run(words, flags));

  program
    .command('demo')
    .description('replay a recorded build; needs no API key and spends nothing')
    .option('-o, --out <folder>', OUT)
    .option('--json', JSON_HELP)
    .allowExcessArguments()
    .action(async (flags, { args }) => (await import('../commands/demo.js')).demo(args, flags));

  withRequestFlags(program.command('submit'))
    .description('start a build on a running service and print its id')
    .option('--key <key>', 'an idempotency key: submitting with it again starts no second build')
    .option('--json', 'print the build as JSON')
    .action(async (words, flags) => (await import('../commands/run.js')).submit(words, flags));

  program
    .command('follow')
    .description('go on with a build as `run` does')
    .argument('<id>')
    .option('-o, --out <folder>', OUT)
    .option('--json', JSON_HELP)
    .action(async (id, flags) => (await import('../commands/run.js')).follow(id, flags));
}
