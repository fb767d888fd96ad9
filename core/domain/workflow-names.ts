// What the workflows, the workers and their clients must agree on.
import { z } from 'zod';
import { type Abandonment, batchOf, type BatchOrder } from './batch.js';
import { quoteMarkdown } from './card.js';
import { newPool, type PoolData } from './pool.js';
import { BuildId, type Order } from './request.js';
import { type BuildState, initialState, type Obstacle } from './state.js';
import { oneLine, plural } from './text.js';

/** Workflows and short activities have a queue of their own, so that they never wait behind agents. */
export const TASK_QUEUES = {
  control: 'autobuild',
  agents: 'autobuild-agents',
  evaluations: 'autobuild-evaluations',
  webhooks: 'autobuild-webhooks',
};

export const BUILD_WORKFLOW = 'build';
export const BATCH_WORKFLOW = 'batch';
export const WEBHOOK_WORKFLOW = 'webhook';

export type BuildRules = Pick<Order, 'mode' | 'density' | 'task' | 'without' | 'approvePlan' | 'ifUnanswered'>;

export interface BuildInput {
  id: string;
  team: string;
  /** The batch whose pool pays for the build. */
  batch?: string;
  rules: BuildRules;
  state: BuildState;
}

export function buildInput(order: Order): BuildInput {
  const { id, team, mode, density, task, without, approvePlan, ifUnanswered } = order;
  return {
    id,
    team,
    batch: batchOf(order),
    rules: { mode, density, task, without, approvePlan, ifUnanswered },
    state: initialState(order),
  };
}

/** How a workflow of ours starts, from a client or as a child. */
interface Start<Input> {
  workflowId: string;
  workflowIdReusePolicy: 'REJECT_DUPLICATE';
  taskQueue: string;
  args: [Input];
  priority: { fairnessKey: string };
  staticSummary: string;
}

export const startOf = <Input extends { id: string; team: string }>(input: Input, summary: string): Start<Input> => ({
  workflowId: input.id,
  workflowIdReusePolicy: 'REJECT_DUPLICATE',
  taskQueue: TASK_QUEUES.control,
  args: [input],
  priority: { fairnessKey: input.team },
  staticSummary: quoteMarkdown(oneLine(summary, 100)),
});

export type BuildStart = Start<BuildInput>;

export const buildStart = (order: Order): BuildStart => startOf(buildInput(order), order.prompt);

export interface BatchInput {
  id: string;
  team: string;
  pool: PoolData;
  /** Of the last publication. */
  version: number;
  /** What an earlier history had yet to do. */
  changed: string[];
  abandonments: Abandonment[];
  lookAroundAt: number;
}

export function batchStart(order: BatchOrder): Start<BatchInput> {
  const { id, team, members } = order;
  const input = { id, team, pool: newPool(order), version: 0, changed: [], abandonments: [], lookAroundAt: 0 };
  return startOf(input, `A batch of ${plural(members.length, 'build')}`);
}

/** What a build sends to its batch: a signal when its status changes, and an update before its cap rises. */
export const BATCH_MESSAGES = { changed: 'buildChanged', raiseCap: 'raiseBuildCap' };

export const CapRequest = z.object({ id: BuildId, capUsd: z.number().positive() });
export type CapRequest = z.infer<typeof CapRequest>;

export interface StepInput {
  id: string;
  /** The step's key. Running it again continues it. */
  key: string;
  state: BuildState;
  /** Only find out whether an outage is over. */
  probing: boolean;
}

export type StepOutcome<Result> =
  | { kind: 'done'; result: Result }
  | { kind: 'parked'; obstacle: Obstacle }
  /** It was told to stop, or its probe succeeded. Nothing stands in its way. */
  | { kind: 'stopped' };

/** Of a step that calls no model, and so is never told to stop. */
export type ChoreOutcome<Result> = Exclude<StepOutcome<Result>, { kind: 'stopped' }>;
