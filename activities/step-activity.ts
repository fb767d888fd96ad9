// Makes an activity of a role's work, and sorts its failures by who can act on them.
import { ApplicationFailure, Context } from '@temporalio/activity';
import { Ledger } from '../core/agent/ledger.js';
import { Displaced, Parked, ProbeSucceeded } from '../core/agent/stops.js';
import { messageOf, Outage, UserError } from '../core/domain/errors.js';
import { oneLine } from '../core/domain/text.js';
import type { StepInput, StepOutcome } from '../core/domain/workflow-names.js';
import type { Logger } from '../core/logger.js';
import { BuildRecords } from '../core/records/build-records.js';
import { patientStore } from '../core/store/patient.js';
import type { Job, Services } from './services.js';
import { type StopSignals, watchForStop } from './stop-signals.js';
import { announceWarning } from './webhook.js';

export const TRIES_FOR_OUR_BUGS = 3;
/** From this attempt on, an outage shows as a wait instead of being retried out of sight. */
const QUIET_ATTEMPTS = 6;

/** Temporal hands the step to any worker, without limit. */
const handOver = (why: string, nextRetryDelay?: number): ApplicationFailure =>
  ApplicationFailure.create({ type: 'HandedOver', message: why, nextRetryDelay, category: 'BENIGN' });

const parkedFor = (error: unknown, lead: string, retryInMs?: number): StepOutcome<never> => ({
  kind: 'parked',
  obstacle: { reason: 'error', detail: oneLine(`${lead}${messageOf(error)}`, 600), retryInMs },
});

async function outcomeOf<Result>(
  work: () => Promise<Result>,
  job: Job,
  stop: StopSignals,
  logger: Logger,
): Promise<StepOutcome<Result>> {
  for (let tries = 1; ; tries++) {
    try {
      return { kind: 'done', result: await work() };
    } catch (error) {
      if (error instanceof Displaced) throw error;
      if (error instanceof ProbeSucceeded || stop.wasAsked()) return { kind: 'stopped' };
      if (error instanceof Parked) return { kind: 'parked', obstacle: error.obstacle };
      if (job.stopping.aborted) throw handOver('The worker is stopping.', 100);
      if (error instanceof UserError) return parkedFor(error, '');
      if (error instanceof Outage || (error as NodeJS.ErrnoException).code === 'ENOSPC') {
        logger.warn({ err: error }, 'An outage interrupted the step');
        if (!job.probing && Context.current().info.attempt < QUIET_ATTEMPTS) throw handOver(messageOf(error));
        return parkedFor(error, 'The build goes on by itself once this is mended: ', job.provider.patienceMs / 4);
      }
      logger.error({ err: error, tries }, 'The step failed');
      if (tries === TRIES_FOR_OUR_BUGS)
        return parkedFor(error, `autobuild itself failed ${tries} times at this step: `);
    }
  }
}

export function stepActivity<Result>(
  services: Services,
  work: (job: Job) => Promise<Result>,
): (input: StepInput) => Promise<StepOutcome<Result>> {
  const { provider, toolchain, sites } = services;
  return async ({ id, key, state, probing }) => {
    const context = Context.current();
    const logger = services.logger.child({ build: id, step: key, attempt: context.info.attempt });
    const stop = watchForStop(context, new BuildRecords(services.store, id).states, state, { step: key });
    let ledger: Ledger | undefined;
    const store = patientStore(services.store, stop.aborted, (pause, outage) => {
      logger.warn(outage.message);
      return ledger?.idle(pause) ?? pause;
    });
    const records = new BuildRecords(store, id);
    try {
      const order = await records.order.read();
      // Attempt numbers can be reused after a reset; the server's clock orders attempts across steps too.
      const rank = context.info.currentAttemptScheduledTimestampMs;
      return await sites.use(order, async (site) => {
        // If this fails, the build's next publication makes up for it.
        const onWarning = (): void => void announceWarning(services, records).catch(() => undefined);
        ledger = await Ledger.claim(records, {
          rank,
          budgetUsd: state.limits.budgetUsd,
          warnUsd: order.warnUsd,
          onWarning,
        });
        const { stopping, aborted } = stop;
        const job: Job = { key, records, order, state, ledger, provider, toolchain, site, stopping, aborted, probing };
        logger.info('The step began');
        return outcomeOf(() => work(job), job, stop, logger).finally(() => job.ledger.write());
      });
    } catch (error) {
      if (error instanceof Displaced || stop.aborted.aborted) throw handOver(messageOf(error), 100);
      throw error;
    } finally {
      stop.close();
    }
  };
}
