import { batchActivities } from './batch.js';
import { evaluate } from './evaluate/evaluate.js';
import { generate } from './generate/generate.js';
import { concludeMeasurement, prepareChild } from './measure.js';
import { agree, propose, review } from './negotiate/negotiate.js';
import { plan } from './plan/plan.js';
import { type Publication, publish } from './publish.js';
import type { Services } from './services.js';
import { ship, type Shipment } from './ship/ship.js';
import type { Child } from '../core/domain/measurement.js';
import type { BuildState } from '../core/domain/state.js';
import { chore, stepActivity } from './step-activity.js';
import { deliver } from './webhook.js';
import type { WebhookMessage } from '../core/domain/webhook.js';

/** Grouped by the task queue that they run on. */
export function createActivities(services: Services) {
  return {
    control: {
      publish: (publication: Publication) => publish(services, publication),
      agree: (id: string, state: BuildState) => chore(services, id, () => agree(services, id, state)),
      ship: (shipment: Shipment) => chore(services, shipment.id, () => ship(services, shipment)),
      ...batchActivities(services),
      prepareChild: (id: string, child: Child) => prepareChild(services, id, child),
      concludeMeasurement: (id: string, stopped: boolean) => concludeMeasurement(services, id, stopped),
    },
    agents: {
      plan: stepActivity(services, plan),
      propose: stepActivity(services, propose),
      review: stepActivity(services, review),
      generate: stepActivity(services, generate),
    },
    evaluations: { evaluate: stepActivity(services, evaluate) },
    webhooks: { deliver: (message: WebhookMessage) => deliver(services, message) },
  };
}

export type Activities = ReturnType<typeof createActivities>;
