// Each webhook is a workflow of its own on a queue of its own, so a dead endpoint holds up no build.
import { ApplicationFailure } from '@temporalio/activity';
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { Webhook } from 'standardwebhooks';
import { warningMessage, type WebhookMessage } from '../core/domain/webhook.js';
import { TASK_QUEUES, WEBHOOK_WORKFLOW } from '../core/domain/workflow-names.js';
import type { BuildRecords } from '../core/records/build-records.js';
import type { Services } from './services.js';
import { askTemporal } from './temporal.js';

const ANSWER_WITHIN_MS = 15_000;
const GONE = 410;
const WARNED = 'warned';

/** Does nothing unless webhooks are set up, or if the message is on its way or was sent. */
export async function announce(services: Services, write: (dashboardUrl: string) => WebhookMessage): Promise<void> {
  if (!services.webhook) return;
  const message = write(services.webhook.dashboardUrl);
  await askTemporal(services, WorkflowExecutionAlreadyStartedError, ({ workflow }) =>
    workflow.start(WEBHOOK_WORKFLOW, {
      workflowId: `webhook-${message.id}`,
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
      taskQueue: TASK_QUEUES.control,
      args: [message],
    }),
  );
}

/** Announces, once, that the build has passed `warnUsd`, if it has. */
export async function announceWarning(services: Services, records: BuildRecords): Promise<void> {
  if (!services.webhook || (await records.store.get(WARNED))) return;
  const [{ warnUsd }, { costUsd }] = await Promise.all([records.order.read(), records.spend()]);
  const build = costUsd >= warnUsd && (await records.describe());
  if (!build) return;
  await announce(services, (url) => warningMessage(build, warnUsd, url));
  await records.store.put(WARNED, '');
}

/** Failures enter Temporal's history, so they tell nothing of the URL, which is often a secret too. */
export async function deliver({ webhook, logger }: Services, { id, payload }: WebhookMessage): Promise<void> {
  if (!webhook) throw new Error('This worker has no AUTOBUILD_WEBHOOK_URL.');
  const refuse = (why: string, nonRetryable = false): never => {
    logger.warn({ webhook: id }, `A webhook was not delivered: ${why}`);
    throw ApplicationFailure.create({ type: 'NotDelivered', message: why, nonRetryable, category: 'BENIGN' });
  };
  const [body, now] = [JSON.stringify(payload), new Date()];
  const response = await fetch(webhook.url, {
    method: 'POST',
    body,
    redirect: 'manual',
    signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
    headers: {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': new Webhook(webhook.secret).sign(id, now, body),
    },
  }).catch((error: Error & { cause?: NodeJS.ErrnoException }) =>
    refuse(`the endpoint did not answer (${error.cause?.code ?? error.name}).`),
  );
  // The answer's body means nothing to us, and could be endless.
  void response.body?.cancel().catch(() => undefined);
  if (!response.ok) refuse(`the endpoint answered ${response.status}.`, response.status === GONE);
}
