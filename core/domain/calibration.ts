// How often the evaluator is wrong about apps whose truth we know.
import { z } from 'zod';
import { UserError } from './errors.js';
import { type ChildOutcome, CUTOFF_TEXT, MeasurementOptions } from './measurement.js';
import type { CriterionResult, Round } from './round.js';

export const CalibrationRequest = MeasurementOptions.extend({
  type: z.literal('calibration'),
  cases: z
    .array(z.string().trim().toLowerCase().max(100))
    .max(100)
    .default([])
    .describe('Apps, such as "notes", or cases, such as "notes/intact"; by default, all.'),
});
export type CalibrationRequest = z.infer<typeof CalibrationRequest>;

/** One app, intact or with one bug planted, and the truth about it. */
export const CalibrationCase = z.object({
  name: z.string(),
  bug: z.string().nullable(),
  criteria: z.array(z.object({ id: z.string(), works: z.boolean() })),
});
export type CalibrationCase = z.infer<typeof CalibrationCase>;

export function chooseCases<Case extends CalibrationCase>(all: Case[], wanted: string[]): Case[] {
  const matches = ({ name }: Case, choice: string): boolean => name === choice || name.startsWith(`${choice}/`);
  const stranger = wanted.find((choice) => !all.some((one) => matches(one, choice)));
  if (stranger !== undefined) {
    const names = all.map(({ name }) => name).join(', ');
    throw new UserError(`cases: there is no ${JSON.stringify(stranger)}; choose an app or one of ${names}.`);
  }
  return all.filter((one) => !wanted.length || wanted.some((choice) => matches(one, choice)));
}

const Mark = z.enum(['right', 'falsePass', 'falseFail', 'unproven', 'ungraded']);
type Mark = z.infer<typeof Mark>;

const Tally = z.object({ total: z.int(), right: z.int(), wrong: z.int(), unproven: z.int(), ungraded: z.int() });

const GradedCase = CalibrationCase.extend({
  build: z.string().nullable(),
  status: z.enum(['pending', 'graded', 'unfinished']),
  why: z.string().nullable().describe('Why it did not finish.'),
  costUsd: z.number(),
  criteria: z.array(
    CalibrationCase.shape.criteria.element.extend({
      mark: Mark,
      finding: z.string(),
      evidence: z.array(z.string()).describe("API paths of its checks' screenshots and traces."),
    }),
  ),
});
type GradedCase = z.infer<typeof GradedCase>;

export const CalibrationResult = z.object({
  broken: Tally.describe('Criteria that a planted bug breaks; `wrong` counts the false passes.'),
  working: Tally.describe('Criteria that hold; `wrong` counts the false fails.'),
  cases: z.array(GradedCase),
});
export type CalibrationResult = z.infer<typeof CalibrationResult>;

function markOf(works: boolean, result: CriterionResult | undefined): Mark {
  if (result === 'pass') return works ? 'right' : 'falsePass';
  if (result === 'fail') return works ? 'falseFail' : 'right';
  return result ? 'unproven' : 'ungraded';
}

const evidenceOf = (build: string, { checks }: Round, id: string): string[] =>
  checks
    .filter(({ criterion }) => criterion === id)
    .flatMap(({ evidence }) => [...evidence.screenshots, ...(evidence.trace ? [evidence.trace] : [])])
    .map((key) => `/v1/builds/${build}/files/${key}`);

function gradeCase(truth: CalibrationCase, outcome: ChildOutcome | undefined, isOver: boolean): GradedCase {
  // An app that does not start fails every criterion unseen, which says nothing about the evaluator.
  const started = outcome?.round?.bootFailure === undefined;
  const round = started ? outcome?.round : undefined;
  const status = round ? 'graded' : isOver || outcome?.ended ? 'unfinished' : 'pending';
  const why = started ? CUTOFF_TEXT[outcome?.cutoff ?? 'stopped'] : 'the app did not start';
  return {
    ...truth,
    build: outcome?.id ?? null,
    status,
    why: status === 'unfinished' ? why : null,
    costUsd: outcome?.costUsd ?? 0,
    criteria: truth.criteria.map(({ id, works }) => {
      const graded = round?.criteria.find((criterion) => criterion.id === id);
      const evidence = outcome && round ? evidenceOf(outcome.id, round, id) : [];
      return { id, works, mark: markOf(works, graded?.result), finding: graded?.finding ?? '', evidence };
    }),
  };
}

export function scoreCalibration(
  truths: CalibrationCase[],
  outcomes: (ChildOutcome | undefined)[],
  isOver: boolean,
): CalibrationResult {
  const cases = truths.map((truth, at) => gradeCase(truth, outcomes[at], isOver));
  function tally(works: boolean): z.infer<typeof Tally> {
    const own = cases.flatMap(({ criteria }) => criteria).filter((criterion) => criterion.works === works);
    const count = (wanted: Mark): number => own.filter(({ mark }) => mark === wanted).length;
    const wrong = count(works ? 'falseFail' : 'falsePass');
    return {
      total: own.length,
      right: count('right'),
      wrong,
      unproven: count('unproven'),
      ungraded: count('ungraded'),
    };
  }
  return { broken: tally(false), working: tally(true), cases: cases.sort((a, b) => a.name.localeCompare(b.name)) };
}
