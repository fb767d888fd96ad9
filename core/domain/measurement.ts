// What a calibration and an audit share: both are child builds under one cap.
import { z } from 'zod';
import { BuildRequest, Task, Usd } from './request.js';
import type { Round } from './round.js';
import { WaitReason } from './state.js';

export const MeasurementOptions = z.strictObject({
  model: BuildRequest.shape.model.describe('The model to measure.'),
  effort: BuildRequest.shape.effort,
  concurrency: z.int().min(1).max(50).default(2).describe('How many builds run at once.'),
  budgetUsd: Usd.optional().describe('The cap for everything; each build gets a fixed share of it.'),
});

export const PerTask = z.record(Task, z.number());
export type PerTask = z.infer<typeof PerTask>;

export interface Child {
  task: Task;
  /** Counts the children of one task from 0. */
  index: number;
}

const USUAL_SHARES_USD: PerTask = { contract: 2, build: 30, grade: 5 };

const total = (counts: PerTask, sharesUsd: PerTask): number =>
  Task.options.reduce((sum, task) => sum + counts[task] * sharesUsd[task], 0);

/** Each child's own cap. They are rounded down to cents, so together they never exceed the whole. */
export function divideBudget(counts: PerTask, budgetUsd?: number): { capUsd: number; sharesUsd: PerTask } {
  const usualUsd = total(counts, USUAL_SHARES_USD);
  const capUsd = budgetUsd ?? usualUsd;
  const share = (task: Task): number =>
    counts[task] && Math.floor((100 * capUsd * USUAL_SHARES_USD[task]) / usualUsd) / 100;
  return { capUsd, sharesUsd: { contract: share('contract'), build: share('build'), grade: share('grade') } };
}

/** What ended a child before its story did: a wait that nobody answered, a person, or the loss of its workflow. */
export const Cutoff = z.enum([...WaitReason.options, 'stopped']);
export type Cutoff = z.infer<typeof Cutoff>;

export const CUTOFF_TEXT: Record<Cutoff, string> = {
  rounds: 'it ran out of rounds',
  budget: 'it used up its share of the cap',
  time: 'it ran out of working time',
  contract: 'no contract was agreed',
  provider: "the model's API turned it away",
  stuck: 'the model got stuck',
  error: 'autobuild itself failed',
  approval: 'its plan was not approved',
  paused: 'a person ended it',
  stopped: 'it was stopped',
};

/** How a child stands. One that never began has none. */
export interface ChildOutcome {
  id: string;
  ended: boolean;
  cutoff?: Cutoff;
  costUsd: number;
  workedMs: number;
  /** The round that it shipped. */
  round?: Round;
}

export interface MeasurementInput {
  id: string;
  team: string;
  concurrency: number;
  counts: PerTask;
}
