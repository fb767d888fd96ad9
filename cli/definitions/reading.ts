import type { Command } from '@commander-js/extra-typings';

const JSON_FLAG = ['--json', 'print JSON'] as const;

export function defineReading(program: Command): void {
  program.commandsGroup('Look:');
  const aboutBuild = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .argument('<id>')
      .option(...JSON_FLAG);

  program
    .command('list')
    .description('list builds, newest first')
    .option('--status <status>', 'queued, running, waiting, shipped, abandoned or failed')
    .option('--waiting-for <reason>', 'such as rounds, budget or approval')
    .option('--team <name>', "only this team's")
    .option('--parent <id>', "only this batch's")
    .option('--search <text>', 'part of the title')
    .option('-n, --limit <count>', 'the most to list', '50')
    .option(...JSON_FLAG)
    .action(async (flags) => (await import('../commands/list.js')).list(flags));

  aboutBuild('status', "show a build's state, rounds, cost and decision card").action(async (id, flags) =>
    (await import('../commands/status.js')).status(id, flags),
  );

  aboutBuild('logs', "print a build's events")
    .option('-f, --follow', 'go on until the build ends')
    .option('-n, --tail <count>', 'only the last so many')
    .action(async (id, flags) => (await import('../commands/logs.js')).logs(id, flags));

  aboutBuild('preview', 'run the graded app in a sandbox and print its address')
    .option('--stop', 'stop the preview')
    .action(async (id, flags) => (await import('../commands/preview.js')).preview(id, flags));

  aboutBuild('export', "write a build's git repository to a folder, or push it")
    .argument('[folder]', 'a new or empty folder (default: named after the app)')
    .option('--push <url>', 'push there with your own git credentials, instead of writing a folder')
    .option('--branch <name>', 'the branch to push to', 'main')
    .action(async (id, folder, flags) => (await import('../commands/export.js')).exportBuild(id, folder, flags));

  aboutBuild('report', "save a build's report, one HTML file that opens offline")
    .argument('[file]', 'a new file (default: ID.html)')
    .action(async (id, file, flags) => (await import('../commands/export.js')).report(id, file, flags));

  program
    .command('usage')
    .description('show the bill by team, role and model')
    .option('--from <day>', 'builds created at or after this, such as 2027-01-01')
    .option('--to <day>', 'builds created before this')
    .option('--team <name>', "only this team's")
    .option('--parent <id>', "only this batch's")
    .option('--by <columns>', 'sum by some of team, role and model, such as team,model')
    .option('--csv', 'print every line with its token classes, as CSV')
    .option(...JSON_FLAG)
    .action(async (flags) => (await import('../commands/usage.js')).usage(flags));
}
