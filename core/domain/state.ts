// What the workflow knows about a build. It crosses Temporal, so it holds only small values and references.
import { z } from 'zod';
import { durationMs } from './duration.js';
import { type Order, uses } from './request.js';
import { better, RoundSummary } from './round.js';
import { Limits } from './spend.js';

export const BuildStatus = z.enum(['queued', 'running', 'waiting', 'shipped', 'abandoned', 'failed']);
export type BuildStatus = z.infer<typeof BuildStatus>;

export const hasEnded = (status: BuildStatus): boolean => ['shipped', 'abandoned', 'failed'].includes(status);

export const WaitReason = z.enum([
  'rounds',
  'budget',
  'time',
  'contract',
  'provider',
  'stuck',
  'error',
  'approval',
  'paused',
]);
export type WaitReason = z.infer<typeof WaitReason>;

export const Phase = z.enum(['plan', 'propose', 'review', 'generate', 'evaluate', 'ship']);
export type Phase = z.infer<typeof Phase>;

/** Why a build cannot go on. With `retryInMs` the cause should pass, and the build tries again by itself. */
export const Obstacle = z.object({ reason: WaitReason, detail: z.string(), retryInMs: z.number().optional() });
export type Obstacle = z.infer<typeof Obstacle>;

/** `id` counts a build's waits from 1, so that a decision can name the one that it answers. */
export const Wait = Obstacle.extend({ id: z.int(), since: z.string() });
export type Wait = z.infer<typeof Wait>;

/** A step's key, such as `004-generate`, names its journal and its result in the store. */
const StepKey = z.string();

export const BuildState = z.object({
  version: z.int(),
  updatedAt: z.string(),
  status: BuildStatus,
  phase: Phase.nullable(),
  wait: Wait.nullable(),
  waitCount: z.int(),
  /** Tells the running step to park once its model call is in. */
  halt: z.enum(['time', 'paused']).nullable(),
  /** A person's last word. The running step stops at once. */
  ending: z.enum(['ship', 'abandon']).nullable(),
  limits: Limits,
  capIsFixed: z.boolean().optional(),
  maxRounds: z.int(),
  guidanceCount: z.int(),
  waived: z.array(z.string()),

  stepsDone: z.int(),
  plan: StepKey.nullable(),
  sprints: z.int(),
  /** Contracts are negotiated, rather than implied by the spec or the prompt. */
  negotiates: z.boolean(),
  /** One more than `sprints` once all are built. */
  sprint: z.int(),
  /** This sprint's latest proposal and review, until its contract is agreed. */
  proposal: StepKey.nullable(),
  review: StepKey.nullable(),
  reviewsLeft: z.int(),
  next: z.enum(['propose', 'review', 'generate', 'evaluate']),
  /** The generator's latest step. */
  work: StepKey.nullable(),
  /** The stronger model has taken over. */
  escalated: z.boolean(),
  /** Graded rounds in this sprint, and how many it may have. */
  round: z.int(),
  roundsAllowed: z.int(),
  roundsWithoutGain: z.int(),
  last: RoundSummary.nullable(),
  best: RoundSummary.nullable(),
  shipped: z.object({ round: z.int(), commit: z.string() }).nullable(),
});
export type BuildState = z.infer<typeof BuildState>;

export const REVIEWS_PER_CONTRACT = 3;

export const stepKey = (state: BuildState, phase: Phase): string =>
  `${String(state.stepsDone + 1).padStart(3, '0')}-${phase}`;

export const sprintStart = (sprint: number, maxRounds: number) =>
  ({
    sprint,
    proposal: null,
    review: null,
    reviewsLeft: REVIEWS_PER_CONTRACT,
    next: 'propose',
    round: 0,
    roundsAllowed: maxRounds,
    roundsWithoutGain: 0,
  }) satisfies Partial<BuildState>;

export const initialState = (order: Order): BuildState => ({
  version: 0,
  updatedAt: order.createdAt,
  status: 'queued',
  phase: null,
  wait: null,
  waitCount: 0,
  halt: null,
  ending: null,
  limits: { budgetUsd: order.budgetUsd, timeLimitMs: durationMs(order.timeLimit) },
  capIsFixed: order.capIsFixed,
  maxRounds: order.maxRounds,
  guidanceCount: 0,
  waived: [],
  stepsDone: 0,
  plan: null,
  sprints: 1,
  negotiates: uses(order, 'contract'),
  ...sprintStart(1, order.maxRounds),
  next: order.task === 'grade' ? 'evaluate' : 'propose',
  work: null,
  escalated: false,
  last: null,
  best: null,
  shipped: null,
});

/** Scores are a model's opinion, so a smaller rise is noise. */
const REAL_GAIN = 0.2;

/** When all that is missing is proof, the same commit is evaluated again and the generator is not troubled. */
export const needsNoNewCode = (round: RoundSummary, waived: string[]): boolean =>
  round.verdict === 'FAIL' && !round.failsOtherwise && round.failed.every((id) => waived.includes(id));

export function afterRound(state: BuildState, round: RoundSummary): Partial<BuildState> {
  const { best } = state;
  const gained =
    !best || round.passed > best.passed || (round.passed === best.passed && round.score >= best.score + REAL_GAIN);
  const sameCode = needsNoNewCode(round, state.waived);
  return {
    round: state.round + 1,
    roundsWithoutGain: gained ? 0 : state.roundsWithoutGain + 1,
    last: round,
    best: better(best, round),
    next: sameCode ? 'evaluate' : 'generate',
    escalated: state.escalated || (round.verdict === 'FAIL' && !sameCode),
  };
}

/** Design mode stops after at least five rounds, once three in a row have gained nothing. */
export const reachedPlateau = (state: BuildState): boolean => state.round >= 5 && state.roundsWithoutGain >= 3;

/** The number of the round that shipped, or that `ship` would choose; 0 while none is graded. */
export const chosenRound = ({ shipped, best }: BuildState): number => shipped?.round ?? best?.number ?? 0;
