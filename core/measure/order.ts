// Turns a request into the order of a measurement: checked, priced, and not yet stored.
import { slotsOf } from '../domain/audit.js';
import { CalibrationCase, chooseCases } from '../domain/calibration.js';
import { UserError } from '../domain/errors.js';
import { divideBudget, type PerTask } from '../domain/measurement.js';
import { findModel, unpricedModel } from '../domain/models.js';
import { Task } from '../domain/request.js';
import { fitCall } from '../domain/spend.js';
import { dollars } from '../domain/text.js';
import { idFor, type Policy } from '../records/intake.js';
import { readCalibrationSet } from './calibration-set.js';
import type { MeasurementOrder, MeasurementRequest, Quote } from './records.js';

/** About what an agent's first call reserves. */
const FIRST_CALL = {
  promptTokens: 10_000,
  promptClass: 'cacheWrite5m',
  wantedOutputTokens: 16_000,
  leastOutputTokens: 16_000,
} as const;

export const modelFor = (request: MeasurementRequest, task: Task): string =>
  (request.type === 'audit' && task !== 'build' ? request.grader : undefined) ?? request.model;

function checkShares({ request, capUsd, counts, sharesUsd }: Quote, { models }: Policy): void {
  for (const task of Task.options.filter((one) => counts[one])) {
    const model = modelFor(request, task);
    const spec = findModel(models, model);
    if (!spec) throw new UserError(`${model === request.model ? 'model' : 'grader'}: ${unpricedModel(models, model)}.`);
    if (!fitCall(spec, FIRST_CALL, sharesUsd[task])) {
      throw new UserError(
        `budgetUsd: ${dollars(capUsd)} leaves ${dollars(sharesUsd[task])} for each ${task}, too little for one call of ${model}; raise it, or measure less.`,
      );
    }
  }
}

function countsOf(request: MeasurementRequest, cases: CalibrationCase[]): PerTask {
  if (request.type === 'calibration') return { contract: 0, build: 0, grade: cases.length };
  const runs = slotsOf(request).length;
  return { contract: request.prompts.length, build: runs, grade: runs };
}

/** Shuffled, so that the order tells nothing to whoever grades several. */
async function casesOf(request: MeasurementRequest): Promise<CalibrationCase[]> {
  if (request.type !== 'calibration') return [];
  return chooseCases(await readCalibrationSet(), request.cases)
    .map((specimen) => ({ truth: CalibrationCase.parse(specimen), lot: Math.random() }))
    .sort((a, b) => a.lot - b.lot)
    .map(({ truth }) => truth);
}

export async function orderMeasurement(
  request: MeasurementRequest,
  policy: Policy,
  team: string,
): Promise<MeasurementOrder> {
  const cases = await casesOf(request);
  const counts = countsOf(request, cases);
  const quote = { request, counts, ...divideBudget(counts, request.budgetUsd) };
  checkShares(quote, policy);
  return {
    ...quote,
    id: idFor(request.type, team),
    team,
    createdAt: new Date().toISOString(),
    cases,
    policy: { models: policy.models, presets: policy.presets },
  };
}
