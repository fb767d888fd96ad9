import { ActivityCancellationType, proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import { type StepInput, type StepOutcome, TASK_QUEUES } from '../core/domain/workflow-names.js';

/** No limit on attempts: outages, lost workers and deploys all use them up. Activities bound their own bugs. */
const retry = { initialInterval: '500ms', maximumInterval: '5s' } as const;
/** With the longest pause between attempts, this is how long a lost worker delays a step. */
const heartbeatTimeout = '10s';

export const control = (summary: string, startToCloseTimeout: '10s' | '1m' = '10s'): Activities['control'] =>
  proxyActivities<Activities['control']>({ taskQueue: TASK_QUEUES.control, startToCloseTimeout, retry, summary });

/** For what may take long, such as shipping a large repository. */
export const chore = (summary: string): Pick<Activities['control'], 'agree' | 'ship'> =>
  proxyActivities<Activities['control']>({
    taskQueue: TASK_QUEUES.control,
    startToCloseTimeout: '1h',
    heartbeatTimeout,
    retry,
    summary,
  });

type StepActivities = Activities['agents'] & Activities['evaluations'];
export type StepName = keyof StepActivities;
export type StepResult<Name extends StepName> = Extract<
  Awaited<ReturnType<StepActivities[Name]>>,
  { kind: 'done' }
>['result'];

/** Temporal's usual priority is 3, and a higher number waits longer. */
const AFTER_THE_OTHERS = 4;

/** A step that `givesWay` gets a slot only when no other needs it, so started builds finish first. */
export function startStep<Name extends StepName>(
  name: Name,
  summary: string,
  input: StepInput,
  givesWay: boolean,
): Promise<StepOutcome<StepResult<Name>>> {
  const activities = proxyActivities({
    taskQueue: name === 'evaluate' ? TASK_QUEUES.evaluations : TASK_QUEUES.agents,
    // A build's own time limit bounds a step; heartbeats find a lost worker.
    startToCloseTimeout: '400d',
    heartbeatTimeout,
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry,
    summary,
    priority: givesWay ? { ...workflowInfo().priority, priorityKey: AFTER_THE_OTHERS } : undefined,
  });
  return (activities[name] as (input: StepInput) => Promise<StepOutcome<StepResult<Name>>>)(input);
}
