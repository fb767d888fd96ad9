import type { Command } from '@commander-js/extra-typings';

const load = () => import('../commands/decide.js');

export function defineDeciding(program: Command): void {
  program.commandsGroup('Decide:');

  const decision = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .argument('[ids...]')
      .option('--waiting-for <reason>', 'in place of ids: every build that now waits for this reason')
      .option('--team <name>', "with --waiting-for: only this team's")
      .option('--parent <id>', "with --waiting-for: only this batch's")
      .option('--wait <number>', "answer only this wait, as numbered on the build's card")
      .option('--note <text>', 'why, for the record; no agent sees it')
      .option('--json', 'print the outcome for each build as JSON');

  decision('retry', 'let waiting builds go on')
    .option('-g, --guidance <text>', 'what the agents should do differently')
    .option('--waive <criterion...>', 'failed or unproven criteria to go on without')
    .option('--budget <usd>', 'the new cap for the whole build')
    .option('--time-limit <time>', 'the new working-time limit for the whole build')
    .action(async (ids, flags) => (await load()).decide('retry', ids, flags));

  decision('steer', 'give guidance that reaches the agent at its next turn')
    .requiredOption('-g, --guidance <text>', 'what to change')
    .action(async (ids, flags) => (await load()).decide('steer', ids, flags));

  for (const [name, description] of [
    ['ship', 'end builds with their best graded commit'],
    ['abandon', 'end builds and keep their records'],
    ['approve', 'accept the plans of builds that wait for approval'],
    ['pause', 'stop builds once the model call in flight is in'],
    ['resume', 'let paused builds go on'],
  ] as const) {
    decision(name, description).action(async (ids, flags) => (await load()).decide(name, ids, flags));
  }
}
