// Which scaffolding a model still needs: the runs of an audit, and the rule that reads them.
import { z } from 'zod';
import { type Cutoff, MeasurementOptions } from './measurement.js';
import { BuildRequest, ScaffoldPart } from './request.js';
import { intervalOf, Spread, spreadOf } from './statistics.js';
import { dollars, plural } from './text.js';
import { AppKind } from './work.js';

/** Keeps the workflow's history far below Temporal's limit. */
const MOST_RUNS_PER_VARIANT = 50;

/** A part to remove, or `solo` for all of them at once. */
const Removal = z.enum([...ScaffoldPart.options, 'solo']);
const Variant = z.enum(['everything', ...Removal.options]);
type Variant = z.infer<typeof Variant>;

export const AuditRequest = MeasurementOptions.extend({
  type: z.literal('audit'),
  prompts: z.array(BuildRequest.shape.prompt).min(1, 'is empty: give at least one prompt'),
  repeats: z.int().min(1).default(3).describe('Builds of each prompt in each variant.'),
  variants: z.array(Removal).min(1).default(Removal.options).describe('What to compare with `everything`.'),
  kind: AppKind.default('fullstack').describe('Of every app, so that all are graded by the same rubrics.'),
  grader: z.string().max(200).optional().describe('The model that writes the shared contracts and grades by them.'),
  scope: BuildRequest.shape.scope,
  timeLimit: BuildRequest.shape.timeLimit.describe('Working time for each build.'),
}).refine(({ prompts, repeats }) => prompts.length * repeats <= MOST_RUNS_PER_VARIANT, {
  path: ['repeats'],
  message: `prompts times repeats must be at most ${MOST_RUNS_PER_VARIANT}; use fewer, or run several audits`,
});
export type AuditRequest = z.infer<typeof AuditRequest>;

const Slot = z.object({ variant: Variant, prompt: z.int().describe('An index into `prompts`.'), repeat: z.int() });
export type Slot = z.infer<typeof Slot>;

const variantsOf = ({ variants }: Pick<AuditRequest, 'variants'>): Variant[] => [
  'everything',
  ...Removal.options.filter((removal) => variants.includes(removal)),
];

/** Variants take turns, so that an audit that is stopped early, or a model that drifts, favours none. */
export const slotsOf = (request: Pick<AuditRequest, 'prompts' | 'repeats' | 'variants'>): Slot[] =>
  Array.from({ length: request.repeats }).flatMap((_, repeat) =>
    request.prompts.flatMap((_, prompt) => variantsOf(request).map((variant) => ({ variant, prompt, repeat }))),
  );

export const partsRemovedIn = (variant: Variant): ScaffoldPart[] =>
  variant === 'everything' ? [] : variant === 'solo' ? ScaffoldPart.options : [variant];

export const AuditRun = Slot.extend({
  status: z
    .enum(['pending', 'graded', 'failed', 'unmeasured'])
    .describe('`failed` left nothing to grade and scores 0; `unmeasured` was lost through no fault of its variant.'),
  why: z.string().nullable(),
  build: z.string().nullable(),
  grading: z.string().nullable(),
  score: z.number(),
  passed: z.number().describe("The share of the shared contract's criteria that passed."),
  costUsd: z.number().describe('Of the build, without its grading.'),
  workedMs: z.number(),
  idleParts: z.array(ScaffoldPart).describe('Parts that had no occasion to act, such as resets in a short build.'),
});
export type AuditRun = z.infer<typeof AuditRun>;

/** The other cutoffs (money, time, rounds, no agreement, a stuck model) are how a variant really performs. */
export const isAccident = (cutoff: Cutoff | undefined): boolean =>
  cutoff !== undefined && ['provider', 'error', 'paused', 'stopped'].includes(cutoff);

const Advice = z.object({ advice: z.enum(['keep', 'prune', 'cannot tell']), reason: z.string() });
type Advice = z.infer<typeof Advice>;

const Row = z.object({
  variant: Variant,
  runs: z.int().describe('Graded or failed; the figures are over these.'),
  failed: z.int(),
  unmeasured: z.int(),
  score: Spread.nullable(),
  passed: Spread.nullable(),
  costUsd: Spread.nullable(),
  workedMs: Spread.nullable(),
  removed: Advice.nullable().describe('What to do with what this variant removes.'),
});

export const AuditResult = z.object({ rows: z.array(Row), verification: Advice, runs: z.array(AuditRun) });
export type AuditResult = z.infer<typeof AuditResult>;

const LEAST_PAIRS = 3;
/** A loss smaller than `margin` is not worth a part of the harness. */
const QUALITIES = [
  { measure: 'score', margin: 0.5, text: (loss: number) => `${loss.toFixed(1)} points of score` },
  { measure: 'passed', margin: 0.1, text: (loss: number) => `${Math.round(loss * 100)}% of the criteria` },
] as const;
/** Costs are taken to vary by at least this share, as qualities are by half their margin. */
const LEAST_COST_DEVIATION = 0.05;

const counts = ({ status }: AuditRun): boolean => status === 'graded' || status === 'failed';

/** Runs of one prompt and repeat. Two that both achieved nothing do not show that they are equally good. */
function pairsOf(runs: AuditRun[], variant: Variant): { full: AuditRun; without: AuditRun }[] {
  const counted = (wanted: Variant): AuditRun[] => runs.filter((run) => run.variant === wanted && counts(run));
  return counted('everything').flatMap((full) =>
    counted(variant)
      .filter(({ prompt, repeat }) => prompt === full.prompt && repeat === full.repeat)
      .filter((without) => full.score + full.passed + without.score + without.passed > 0)
      .map((without) => ({ full, without })),
  );
}

/** Keep or prune only where a 95% interval of the paired differences says so. */
export function adviceOn(runs: AuditRun[], variant: Variant): Advice {
  const unsure = (reason: string): Advice => ({ advice: 'cannot tell', reason });
  const pairs = pairsOf(runs, variant);
  if (pairs.length < LEAST_PAIRS)
    return unsure(`${plural(pairs.length, 'pair')} of runs to compare; it takes at least ${LEAST_PAIRS}`);
  if (pairs.every(({ full }) => partsRemovedIn(variant).every((part) => full.idleParts.includes(part))))
    return unsure('it never came into play; try larger prompts');

  const losses = QUALITIES.map((quality) => {
    const differences = pairs.map(({ full, without }) => full[quality.measure] - without[quality.measure]);
    return { ...quality, ...intervalOf(differences, quality.margin / 2) };
  });
  const open = losses.filter(({ high, margin }) => high >= margin);
  const sure = open.find(({ low }) => low > 0);
  if (sure) return { advice: 'keep', reason: `without it, apps lose ${sure.text((sure.low + sure.high) / 2)}` };
  if (open[0]) return unsure(`the loss may be nothing, or up to ${open[0].text(open[0].high)}; add repeats`);

  const usualUsd = spreadOf(pairs.map(({ full }) => full.costUsd))?.mean ?? 0;
  const extraUsd = pairs.map(({ full, without }) => without.costUsd - full.costUsd);
  const { low, high } = intervalOf(extraUsd, LEAST_COST_DEVIATION * usualUsd);
  return low > 0
    ? { advice: 'keep', reason: `without it, apps are as good but cost ${dollars((low + high) / 2)} more` }
    : { advice: 'prune', reason: 'without it, apps are as good and not measurably dearer' };
}

export function tabulateAudit(request: Pick<AuditRequest, 'variants'>, runs: AuditRun[]): AuditResult {
  const rows = variantsOf(request).map((variant) => {
    const own = runs.filter((run) => run.variant === variant);
    const spread = (measure: 'score' | 'passed' | 'costUsd' | 'workedMs'): Spread | null =>
      spreadOf(own.filter(counts).map((run) => run[measure]));
    return {
      variant,
      runs: own.filter(counts).length,
      failed: own.filter(({ status }) => status === 'failed').length,
      unmeasured: own.filter(({ status }) => status === 'unmeasured').length,
      score: spread('score'),
      passed: spread('passed'),
      costUsd: spread('costUsd'),
      workedMs: spread('workedMs'),
      removed: variant === 'everything' ? null : adviceOn(runs, variant),
    };
  });
  const verification: Advice = { advice: 'keep', reason: 'it can never be pruned: no pass without proof' };
  return { rows, verification, runs };
}
