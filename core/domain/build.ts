import { z } from 'zod';
import { DecisionCard, decisionCard } from './card.js';
import type { BuildFacts } from './facts.js';
import { Density } from './models.js';
import { Order } from './request.js';
import { CriterionResult, Round, Verdict } from './round.js';
import { cacheHitRate, SpendLine } from './spend.js';
import { BuildStatus, chosenRound, Phase, WaitReason } from './state.js';
import { oneLine } from './text.js';

/** A build as users see it. */
export const Build = z.object({
  id: z.string(),
  title: z.string(),
  team: z.string(),
  parent: z.string().nullable().describe('The batch, audit or calibration that it belongs to.'),
  from: z.string().nullable(),
  createdAt: z.string(),
  updatedAt: z.string(),
  models: Order.shape.models,
  density: Density,
  status: BuildStatus,
  waitingFor: WaitReason.nullable(),
  card: DecisionCard.nullable(),
  phase: Phase.nullable(),
  sprint: z.int(),
  sprints: z.int(),
  verdict: Verdict.nullable().describe(
    'Of the latest round; once shipped, of that commit, and FAIL if sprints were left unbuilt.',
  ),
  costUsd: z.number(),
  heldUsd: z.number().describe('What calls that broke off may have cost besides; it counts against the cap.'),
  budgetUsd: z.number(),
  workedMs: z.number(),
  timeLimitMs: z.number(),
  cacheHitRate: z.number(),
  usage: z.array(SpendLine),
  rounds: z.array(
    Round.pick({ number: true, sprint: true, round: true, commit: true, verdict: true, score: true }).extend({
      criteria: z.array(z.object({ id: z.string(), result: CriterionResult })),
    }),
  ),
  bestRound: z.int().nullable().describe('The number of the round that shipped, or that `ship` would choose.'),
  run: Round.shape.run.nullable().describe('How to install and start that round.'),
  shippedCommit: z.string().nullable(),
});
export type Build = z.infer<typeof Build>;

export function describeBuild(facts: BuildFacts): Build {
  const { order, state, spec, rounds, spend } = facts;
  const best = rounds[chosenRound(state) - 1];
  const shippedVerdict = best?.sprint === state.sprints ? best.verdict : 'FAIL';
  return {
    id: order.id,
    title: oneLine(spec?.title ?? order.prompt, 120),
    team: order.team,
    parent: order.parent ?? null,
    from: order.from ?? null,
    createdAt: order.createdAt,
    updatedAt: state.updatedAt,
    models: order.models,
    density: order.density,
    status: state.status,
    waitingFor: state.wait?.reason ?? null,
    card: decisionCard(facts),
    phase: state.phase,
    sprint: Math.min(state.sprint, state.sprints),
    sprints: state.sprints,
    verdict: state.shipped ? shippedVerdict : (state.last?.verdict ?? null),
    costUsd: spend.costUsd,
    heldUsd: spend.heldUsd,
    ...state.limits,
    workedMs: spend.workedMs,
    cacheHitRate: cacheHitRate(spend.lines),
    usage: spend.lines,
    rounds: rounds.map(({ number, sprint, round, commit, verdict, score, criteria }) => ({
      number,
      sprint,
      round,
      commit,
      verdict,
      score,
      criteria: criteria.map(({ id, result }) => ({ id, result })),
    })),
    bestRound: best?.number ?? null,
    run: best?.run ?? null,
    shippedCommit: state.shipped?.commit ?? null,
  };
}
