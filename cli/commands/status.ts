import type { Build } from '../../core/domain/build.js';
import { cardText } from '../../core/domain/card.js';
import { withService } from '../connection/link.js';
import { costText, howToDecide, provenText, statusText, tellOfStandstill } from '../following/summary.js';
import { printResult, table } from '../terminal/output.js';

function describe(build: Build): string {
  const { id, title, phase, sprint, sprints, models, density, card } = build;
  const rounds = build.rounds.map((round) => [
    `Round ${round.number}`,
    `${round.verdict}, ${provenText(round)}, score ${round.score} (sprint ${round.sprint})`,
  ]);
  const facts = table([
    ['Status', statusText(build) + (phase ? `: ${phase}, sprint ${sprint} of ${sprints}` : '')],
    ['Verdict', build.verdict ?? 'none yet'],
    ['Cost', costText(build)],
    ['Models', `${[...new Set(Object.values(models))].join(', ')}, at ${density} density`],
    ['Created', `${build.createdAt}, by team ${build.team}`],
    // The card has the rounds too.
    ...(card ? [] : rounds),
  ]);
  return [`${id}: ${title}\n${facts}`, ...(card ? [cardText(card), howToDecide(build)] : [])].join('\n\n');
}

export async function status(id: string, flags: { json?: boolean }): Promise<void> {
  await withService({ start: 'reader' }, async ({ api, isPrivate }) => {
    const build = await api.build(id);
    printResult(flags, build, describe(build));
    if (isPrivate) tellOfStandstill([build]);
  });
}
