import { z } from 'zod';
import { Criterion } from './contract.js';
import { Spec } from './spec.js';
import { AppKind, RunCommands } from './work.js';

export const Verdict = z.enum(['PASS', 'WARN', 'FAIL']);
export type Verdict = z.infer<typeof Verdict>;

export const CriterionResult = z.enum(['pass', 'fail', 'unproven', 'waived']);
export type CriterionResult = z.infer<typeof CriterionResult>;

/** One run of a check. `criterion` is a criterion's id, or the evaluator's label for a bug outside the contract. */
export const Check = z.object({
  criterion: z.string(),
  code: z.string(),
  outcome: z.enum(['proof', 'weak', 'failed']),
  reason: z.string(),
  /** Keys within the build's part of the store. */
  evidence: z.object({
    screenshots: z.array(z.string()),
    trace: z.string().optional(),
    otherTraces: z.array(z.string()).optional(),
    output: z.string(),
  }),
  /** Kept from an earlier round. */
  replayed: z.boolean(),
  /** It has failed against the blank app, in this round or an earlier one. */
  controlled: z.boolean(),
  /** The harness ran it again because the helpers changed. */
  rerun: z.boolean().optional(),
});
export type Check = z.infer<typeof Check>;

/** What the next round replays. */
export const Kept = z.object({
  helpers: z.string(),
  checks: z.array(Check.pick({ criterion: true, code: true, controlled: true })),
});
export type Kept = z.infer<typeof Kept>;

export const Bug = z.object({
  severity: z.enum(['minor', 'major']).describe('Major: data is lost or exposed, or a main flow is broken.'),
  finding: z.string().describe('Expected, observed, and how to reproduce it.'),
  check: z
    .string()
    .optional()
    .describe('The label of the failing check that shows it, such as B1. A major bug needs one.'),
});
export type Bug = z.infer<typeof Bug>;

export const Score = z.object({
  id: z.string(),
  name: z.string(),
  weight: z.number(),
  threshold: z.number(),
  score: z.number(),
  reasoning: z.string(),
});
export type Score = z.infer<typeof Score>;

export const Round = z.object({
  /** Counts from 1 through the whole build; `round` starts again with each sprint. */
  number: z.int(),
  sprint: z.int(),
  round: z.int(),
  commit: z.string(),
  run: RunCommands,
  kind: AppKind,
  verdict: Verdict,
  /** All criteria so far. */
  criteria: z.array(z.object({ id: z.string(), behavior: z.string(), result: CriterionResult, finding: z.string() })),
  bugs: z.array(Bug),
  scores: z.array(Score),
  /** The weighted mean of `scores`. */
  score: z.number(),
  target: z.number(),
  /** Set when the app did not install or start, so that nothing could be graded. */
  bootFailure: z.string().optional(),
  approach: z.enum(['refine', 'pivot']).optional(),
  /** Every run in this round, in order. A failed one under a criterion that passed was overridden. */
  checks: z.array(Check),
  /** Desktop, then phone. */
  screenshots: z.array(z.string()),
  kept: Kept,
});
export type Round = z.infer<typeof Round>;

/** What the harness saw of a commit before the evaluator's first turn. */
export const Inspection = Round.pick({ kind: true, screenshots: true, bootFailure: true }).extend({
  accessibility: z.string(),
});
export type Inspection = z.infer<typeof Inspection>;

/** As much of a round as the workflow needs to decide what comes next. */
export const RoundSummary = Round.pick({ number: true, sprint: true, verdict: true, score: true }).extend({
  starts: z.boolean(),
  passed: z.int(),
  failed: z.array(z.string()),
  unproven: z.array(z.string()),
  /** It would fail even if every criterion passed. */
  failsOtherwise: z.boolean(),
});
export type RoundSummary = z.infer<typeof RoundSummary>;

/** Existing code that a build starts from: an earlier build's, or an app that is only to be graded. */
export const Origin = z.object({
  prompt: z.string(),
  spec: Spec.nullable(),
  commit: z.string(),
  run: RunCommands,
  criteria: z.array(Criterion),
  kept: Kept,
});
export type Origin = z.infer<typeof Origin>;

export const NOTHING_KEPT: Kept = { helpers: '', checks: [] };

export const idsWith = (round: Pick<Round, 'criteria'>, result: CriterionResult): string[] =>
  round.criteria.filter((criterion) => criterion.result === result).map(({ id }) => id);

const underThreshold = (scores: Score[]): Score[] => scores.filter(({ score, threshold }) => score < threshold);

export const failsOtherwise = (round: Pick<Round, 'scores' | 'bugs' | 'bootFailure'>): boolean =>
  round.bootFailure !== undefined ||
  underThreshold(round.scores).length > 0 ||
  round.bugs.some(({ severity }) => severity === 'major');

export const summarize = (round: Round): RoundSummary => ({
  number: round.number,
  sprint: round.sprint,
  verdict: round.verdict,
  score: round.score,
  starts: round.bootFailure === undefined,
  passed: idsWith(round, 'pass').length,
  failed: idsWith(round, 'fail'),
  unproven: idsWith(round, 'unproven'),
  failsOtherwise: failsOtherwise(round),
});

export const openCriteria = (round: RoundSummary | null): string[] =>
  round ? [...round.failed, ...round.unproven] : [];

/** Of the rounds whose app starts: furthest sprint, then most criteria passed, then score. Of equals, the later one. */
export function better(best: RoundSummary | null, next: RoundSummary): RoundSummary {
  if (!best) return next;
  const lead =
    Number(next.starts) - Number(best.starts) ||
    next.sprint - best.sprint ||
    next.passed - best.passed ||
    next.score - best.score;
  return lead >= 0 ? next : best;
}

/** What keeps a round from a PASS without failing it, in words. */
export function warningsOf(round: Round): string[] {
  return [
    ...round.criteria
      .filter(({ result }) => result === 'waived')
      .map(({ id, behavior }) => `${id} was waived: ${behavior}`),
    ...(round.score < round.target ? [`It scores ${round.score} against a target of ${round.target}.`] : []),
    ...round.bugs.filter(({ severity }) => severity === 'minor').map(({ finding }) => `Minor bug: ${finding}`),
  ];
}

/** Each reason why a round failed, in words. */
export function failuresOf(round: Round): string[] {
  if (round.bootFailure !== undefined) return [`The app does not start from a clean checkout: ${round.bootFailure}`];
  return [
    ...round.criteria.filter(({ result }) => result === 'fail').map(({ id, finding }) => `${id} fails: ${finding}`),
    ...round.criteria
      .filter(({ result }) => result === 'unproven')
      .map(({ id, behavior }) => `${id} is unproven: ${behavior}`),
    ...round.bugs.filter(({ severity }) => severity === 'major').map(({ finding }) => `Major bug: ${finding}`),
    ...underThreshold(round.scores).map(
      ({ name, score, threshold, reasoning }) => `${name} scores ${score} and needs ${threshold}: ${reasoning}`,
    ),
  ];
}
