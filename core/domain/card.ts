// The decision card: all that a person needs to answer a wait, the same wherever it is shown.
import { z } from 'zod';
import type { BuildFacts } from './facts.js';
import { raisedLimits } from './decision.js';
import { durationText } from './duration.js';
import { failuresOf, idsWith, openCriteria, type Round, Verdict } from './round.js';
import { featuresOf, type Spec } from './spec.js';
import { type BuildState, type Wait, WaitReason } from './state.js';
import { atMost, dollars, heldText, oneLine, plural } from './text.js';

export const DecisionCard = z.object({
  wait: z.int().describe('Send this with a decision, so that it cannot answer a later wait.'),
  reason: WaitReason,
  since: z.string(),
  why: z.string(),
  clearsByItself: z.boolean().describe('An outage: the build goes on without a decision once it is over.'),
  proposed: z.array(z.string()).describe('The plan or the contract that a bare `retry` would accept.'),
  failures: z.array(z.string()),
  waivable: z.array(z.string()),
  trend: z.array(
    z.object({ sprint: z.int(), round: z.int(), verdict: Verdict, passed: z.int(), total: z.int(), score: z.number() }),
  ),
  spend: z.string(),
  ship: z.string().nullable().describe('What `ship` includes and leaves out; null while nothing is graded.'),
  retry: z.string().describe('What `retry` grants.'),
});
export type DecisionCard = z.infer<typeof DecisionCard>;

const ROUNDS_SHOWN = 10;

function shipMeans(round: Round, spec: Spec | null): string {
  const open = [...idsWith(round, 'fail'), ...idsWith(round, 'unproven'), ...idsWith(round, 'waived')];
  const unbuilt = spec?.sprints.slice(round.sprint).map(({ goal }) => oneLine(goal, 80)) ?? [];
  return [
    `Ships sprint ${round.sprint}, round ${round.round} (${round.verdict}), with ${idsWith(round, 'pass').length} of ${plural(round.criteria.length, 'criterion', 'criteria')} proven.`,
    round.bootFailure !== undefined && 'That app does not start.',
    open.length > 0 && `Not proven: ${atMost(open).join(', ')}.`,
    round.bugs.length > 0 && `It has ${plural(round.bugs.length, 'known bug')}.`,
    unbuilt.length > 0 && `Left unbuilt: ${atMost(unbuilt).join('; ')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function retryMeans(state: BuildState, wait: Wait): string {
  const { budgetUsd, timeLimitMs } = raisedLimits(state);
  if (wait.retryInMs !== undefined) return 'Tries again now instead of later.';
  if (wait.reason === 'budget' && state.capIsFixed)
    return "Not possible: its cap is a fixed share of a calibration's or an audit's.";
  const goesOn = 'Continues from the turn where it stopped';
  const meanings: Record<WaitReason, string> = {
    rounds: `Grants ${plural(state.maxRounds, 'more round')} within the same budget. Add guidance, or waive criteria to go on without them.`,
    budget: `${goesOn}, with the cap raised to ${dollars(budgetUsd)} unless you give another.`,
    time: `${goesOn}, with the limit raised to ${durationText(timeLimitMs)} unless you give another.`,
    contract: 'Accepts the last proposal as the contract. With guidance, they negotiate again.',
    approval: 'Approves the plan. With guidance, the planner writes it again.',
    provider: `${goesOn}; mend the cause first.`,
    stuck: `${goesOn}. Add guidance that gives the agent a way forward.`,
    error: `${goesOn}; mend the cause first.`,
    paused: `${goesOn}.`,
  };
  return meanings[wait.reason];
}

function planLines(spec: Spec): string[] {
  const sprints = spec.sprints.map(({ goal }, at) => {
    const features = featuresOf(spec, at + 1).map(({ name }) => name);
    return `Sprint ${at + 1}: ${goal} (${features.join(', ')})`;
  });
  return [spec.summary, ...sprints];
}

export function decisionCard({ order, state, rounds, spec, spend, disputed = [] }: BuildFacts): DecisionCard | null {
  const { wait, limits } = state;
  if (!wait) return null;
  const proposed =
    wait.reason === 'approval' && spec ? planLines(spec) : disputed.map(({ id, behavior }) => `${id}: ${behavior}`);
  const last = rounds.at(-1);
  const best = state.best && rounds[state.best.number - 1];
  return {
    wait: wait.id,
    reason: wait.reason,
    since: wait.since,
    why: wait.detail,
    clearsByItself: wait.retryInMs !== undefined,
    proposed: atMost(proposed.map((line) => oneLine(line, 400))),
    failures: atMost(last ? failuresOf(last).map((failure) => oneLine(failure, 400)) : []),
    waivable: [...new Set([state.last, order.mode === 'design' ? state.best : null].flatMap(openCriteria))],
    trend: rounds.slice(-ROUNDS_SHOWN).map((graded) => {
      const { sprint, round, verdict, score, criteria } = graded;
      return { sprint, round, verdict, score, passed: idsWith(graded, 'pass').length, total: criteria.length };
    }),
    spend: `${dollars(spend.costUsd)} of ${dollars(limits.budgetUsd)}${heldText(spend.heldUsd)}; worked ${durationText(spend.workedMs)} of ${durationText(limits.timeLimitMs)}.`,
    ship: best ? shipMeans(best, spec) : null,
    retry: retryMeans(state, wait),
  };
}

/** The card as lines of text. `quote` makes words from users, models and apps harmless where they will be shown. */
export function cardText(card: DecisionCard, quote: (text: string) => string = (text) => text): string {
  const list = (title: string, items: string[]): string[] =>
    items.length ? [`${title}:\n${items.map((item) => `- ${quote(item)}`).join('\n')}`] : [];
  const trend = card.trend.map(
    (row) =>
      `sprint ${row.sprint}, round ${row.round}: ${row.verdict}, ${row.passed} of ${row.total} proven, score ${row.score}`,
  );
  return [
    `Wait ${card.wait}, for ${card.reason}: ${quote(card.why)}`,
    ...list('Proposed', card.proposed),
    ...list('What fails', card.failures),
    ...list('Rounds', trend),
    `Spent: ${card.spend}`,
    ...list('Your choices', [
      `ship: ${card.ship ?? 'Not possible yet: no round has been graded.'}`,
      `retry: ${card.retry}`,
      'abandon: Ends the build and keeps its records.',
    ]),
  ].join('\n\n');
}

/** Backslashes every character to which Markdown gives a meaning, links included. */
export const quoteMarkdown = (text: string): string => text.replace(/\s+/g, ' ').replace(/[!-/:-@[-`{-~]/g, '\\$&');
