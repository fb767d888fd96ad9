// What the workflows, the workers and their clients must agree on.
import type { Order } from './request.js';
import { type BuildState, initialState, type Obstacle } from './state.js';

/** Workflows and short activities have a queue of their own, so that they never wait behind agents. */
export const TASK_QUEUES = { control: 'autobuild', agents: 'autobuild-agents', evaluations: 'autobuild-evaluations' };

export const BUILD_WORKFLOW = 'build';

export type BuildRules = Pick<Order, 'mode' | 'density' | 'task' | 'without' | 'approvePlan' | 'ifUnanswered'>;

export interface BuildInput {
  id: string;
  team: string;
  rules: BuildRules;
  state: BuildState;
}

export function buildInput(order: Order): BuildInput {
  const { id, team, mode, density, task, without, approvePlan, ifUnanswered } = order;
  return { id, team, rules: { mode, density, task, without, approvePlan, ifUnanswered }, state: initialState(order) };
}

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
