import { proxyActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import type { WebhookMessage } from '../core/domain/webhook.js';
import { TASK_QUEUES } from '../core/domain/workflow-names.js';

/** Delivers one message. After a day of tries it fails, and stays in Temporal's list to be found and reset. */
export function webhook(message: WebhookMessage): Promise<void> {
  return proxyActivities<Activities['webhooks']>({
    taskQueue: TASK_QUEUES.webhooks,
    startToCloseTimeout: '30s',
    scheduleToCloseTimeout: '24h',
    retry: { initialInterval: '2s', backoffCoefficient: 3, maximumInterval: '1h' },
    summary: `Send ${message.payload.type}`,
  }).deliver(message);
}
