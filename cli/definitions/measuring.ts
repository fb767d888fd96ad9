import type { Command } from '@commander-js/extra-typings';

const withSharedFlags = (command: Command) =>
  command
    .option('-m, --model <id>', 'the model to measure (default: claude-opus-5-6)')
    .option('--effort <level>', "low, medium or high (default: the model's own)")
    .option('--budget <usd>', 'the cap for everything (default: $5 a grading, $30 a build, $2 a contract)')
    .option('--concurrency <count>', 'builds at once (default: 2)')
    .option('-y, --yes', 'accept the cap without being asked')
    .option('--resume <id>', 'go on with one that was interrupted, or show its result again')
    .option('--stop <id>', 'end one early, and show what it has measured')
    .option('--json', 'print the result as JSON');

export type SharedFlags = ReturnType<ReturnType<typeof withSharedFlags>['opts']>;

export function defineMeasuring(program: Command): void {
  program.commandsGroup('Measure the harness:');

  withSharedFlags(program.command('calibrate'))
    .description("count the evaluator's false passes and false fails on apps with planted bugs")
    .argument('[cases...]', 'apps, such as notes, or cases, such as notes/intact (default: all)')
    .option('--list', 'name the cases, and grade nothing')
    .action(async (cases, flags) => (await import('../commands/measure.js')).calibrate(cases, flags));

  withSharedFlags(program.command('audit'))
    .description('find out which parts of the harness a model still needs')
    .argument('[prompts...]', 'each in quotes')
    .option('-f, --file <prompts>', 'a text file with one prompt a line')
    .option('--repeats <count>', 'builds of each prompt in each variant (default: 3)')
    .option('--variants <list>', 'some of planner,sprints,contract,resets,examples,feedback,solo (default: all)')
    .option('--kind <kind>', 'of every app: frontend, fullstack, backend or cli (default: fullstack)')
    .option('--scope <scope>', 'ambitious or faithful (default: ambitious)')
    .option('--grader <id>', 'the model that writes the shared contracts and grades (default: --model)')
    .option('--time-limit <time>', 'working time for each build (default: 6h)')
    .action(async (prompts, flags) => (await import('../commands/measure.js')).audit(prompts, flags));
}
