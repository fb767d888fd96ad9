import { ActivityCancellationType, proxyActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import { type StepInput, type StepOutcome, TASK_QUEUES } from '../core/domain/workflow-names.js';

/** No limit on attempts: outages, lost workers and deploys all use them up. Activities bound their own bugs. */
const retry = { initialInterval: '500ms', maximumInterval: '10s' } as const;

export const control = (summary: string, startToCloseTimeout: '10s' | '1m' = '10s'): Activities['control'] =>
  proxyActivities<Activities['control']>({ taskQueue: TASK_QUEUES.control, startToCloseTimeout, retry, summary });

type StepActivities = Activities['agents'] & Activities['evaluations'];
export type StepName = keyof StepActivities;
export type StepResult<Name extends StepName> = Extract<
  Awaited<ReturnType<StepActivities[Name]>>,
  { kind: 'done' }
>['result'];

export function startStep<Name extends StepName>(
  name: Name,
  summary: string,
  input: StepInput,
): Promise<StepOutcome<StepResult<Name>>> {
  const activities = proxyActivities({
    taskQueue: name === 'evaluate' ? TASK_QUEUES.evaluations : TASK_QUEUES.agents,
    // A build's own time limit bounds a step; heartbeats find a lost worker.
    startToCloseTimeout: '400d',
    heartbeatTimeout: '10s',
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry,
    summary,
  });
  return (activities[name] as (input: StepInput) => Promise<StepOutcome<StepResult<Name>>>)(input);
}
