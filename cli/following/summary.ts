// A build in words, for the end of `run` and for `status`.
import type { Build } from '../../core/domain/build.js';
import { durationText } from '../../core/domain/duration.js';
import { dollars, heldText, plural } from '../../core/domain/text.js';
import { accountsText, DEFAULT_APP_PORT, type RunCommands } from '../../core/domain/work.js';
import { commandLine, indented, shellWord, tell } from '../terminal/output.js';

export const statusText = ({ status, waitingFor }: { status: string; waitingFor: string | null }): string =>
  waitingFor ? `${status} (${waitingFor})` : status;

export function provenText({ criteria }: Build['rounds'][number]): string {
  const proven = criteria.filter(({ result }) => result === 'pass').length;
  return `${proven} of ${plural(criteria.length, 'criterion', 'criteria')} proven`;
}

export function costText({ costUsd, heldUsd, budgetUsd, workedMs }: Build): string {
  return `${dollars(costUsd)} of ${dollars(budgetUsd)}${heldText(heldUsd)}, in ${durationText(workedMs)} of work`;
}

export function howToStart(run: RunCommands, folder: string): string {
  const commands = [`cd ${shellWord(folder)}`, run.install, run.start].filter(Boolean).join('\n');
  const accounts = accountsText(run).trim();
  return [
    `${run.start ? 'To start it' : 'To set it up'}:\n${indented(commands)}`,
    run.start ? `Then open http://localhost:${run.port ?? DEFAULT_APP_PORT}` : 'Its README says how to use it.',
    accounts && `\nTest logins:\n${indented(accounts)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** With no service, a build that reads as running stands still. */
export function tellOfStandstill(builds: Pick<Build, 'id' | 'status'>[]): void {
  const idle = builds.find(({ status }) => status === 'running' || status === 'queued');
  if (idle) tell(`No service is running, so no build moves or spends. To go on: ${commandLine('follow', idle.id)}`);
}

export function howToDecide({ id, card }: Build): string {
  const goOn = { approval: 'approve', paused: 'resume' }[String(card?.reason)] ?? 'retry';
  const commands = [
    commandLine(goOn, id),
    `${commandLine('retry', id)} --guidance "…"`,
    card?.ship && commandLine('ship', id),
    commandLine('abandon', id),
  ];
  return `To decide, run one of:\n${indented(commands.filter(Boolean).join('\n'))}`;
}
