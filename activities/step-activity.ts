// Makes an activity of a role's work, and sorts its failures by who can act on them.
import { ApplicationFailure, Context } from '@temporalio/activity';
import { Ledger } from '../core/agent/ledger.js';
import { Displaced, Parked, ProbeSucceeded } from '../core/agent/stops.js';
import { messageOf, Outage, UserError } from '../core/domain/errors.js';
import { oneLine } from '../core/domain/text.js';
import type { ChoreOutcome, StepInput, StepOutcome } from '../core/domain/workflow-names.js';
import type { Logger } from '../core/logger.js';
import { BuildRecords } from '../core/records/build-records.js';
import { patience, patientStore } from '../core/store/patient.js';
import type { Job, Services } from './services.js';
import { HEARTBEAT_MS, rankOf, type StopSignals, watchForStop } from './stop-signals.js';
import { announceWarning } from './webhook.js';

const TRIES_FOR_OUR_BUGS = 3;
/** From this attempt on, an outage shows as a wait instead of being retried out of sight. */
const QUIET_ATTEMPTS = 6;

/** Temporal hands the step to any worker, without limit. */
const handOver = (why: string, nextRetryDelay?: number): ApplicationFailure =>
  ApplicationFailure.create({ type: 'HandedOver', message: why, nextRetryDelay, category: 'BENIGN' });

const parkedFor = (error: unknown, lead: string, retryInMs?: number): ChoreOutcome<never> => ({
  kind: 'parked',
  obstacle: { reason: 'error', detail: oneLine(`${lead}${messageOf(error)}`, 600), retryInMs },
});

const isOutage = (error: unknown): boolean =>
  error instanceof Outage || (error as NodeJS.ErrnoException | undefined)?.code === 'ENOSPC';

/** Tries again after a bug of ours. What `work` throws on purpose, a hand-over, goes to Temporal. */
async function despiteBugs<Outcome>(
  logger: Logger,
  work: () => Promise<Outcome>,
): Promise<Outcome | ChoreOutcome<never>> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (error instanceof ApplicationFailure) {
        logger.info({ why: error.message }, 'The step was handed over');
        throw error;
      }
      if (error instanceof UserError) return parkedFor(error, '');
      logger.error({ err: error, tries }, 'The step failed');
      if (tries === TRIES_FOR_OUR_BUGS)
        return parkedFor(error, `autobuild itself failed ${tries} times at this step: `);
    }
  }
}

/** Takes the build's place on this worker and its ledger, and gives them to `work`. */
async function holdBuild<Result>(
  services: Services,
  { id, key, state, probing }: StepInput,
  stop: StopSignals,
  logger: Logger,
  work: (job: Job) => Promise<Result>,
): Promise<Result> {
  const { provider, toolchain, sites } = services;
  const { stopping, aborted } = stop;
  const rank = rankOf(Context.current());
  let ledger: Ledger | undefined;
  const patiently = patience(aborted, (pause, outage) => {
    logger.warn(outage.message);
    return ledger?.idle(pause) ?? pause;
  });
  const records = new BuildRecords(patientStore(services.store, patiently), id);
  const order = await records.order.read();
  // If this fails, the build's next publication makes up for it.
  const onWarning = (): void => void announceWarning(services, records).catch(() => undefined);

  return sites.use(order, stopping, async (site) => {
    // A worker that was frozen wakes up with tasks that the build has long left behind.
    await stop.look();
    aborted.throwIfAborted();
    const terms = { rank, budgetUsd: state.limits.budgetUsd, warnUsd: order.warnUsd, onWarning };
    const held = (ledger = await Ledger.claim(records, terms));
    logger.info('The step began');
    const job: Job = {
      key,
      records,
      order,
      state,
      ledger,
      provider,
      toolchain,
      site,
      patiently,
      stopping,
      aborted,
      probing,
    };
    return work(job).finally(() => held.close());
  });
}

export function stepActivity<Result>(
  services: Services,
  work: (job: Job) => Promise<Result>,
): (input: StepInput) => Promise<StepOutcome<Result>> {
  return (input) => {
    const { id, key, state, probing } = input;
    const context = Context.current();
    const logger = services.logger.child({ build: id, step: key, attempt: context.info.attempt });
    const stop = watchForStop(context, new BuildRecords(services.store, id), state, { step: key });

    function outcomeOf(error: unknown): StepOutcome<never> {
      if (error instanceof Displaced) throw handOver(error.message, 100);
      if (error instanceof ProbeSucceeded || stop.wasAsked()) return { kind: 'stopped' };
      if (error instanceof Parked) return { kind: 'parked', obstacle: error.obstacle };
      if (stop.stopping.aborted) throw handOver('The worker is stopping, or Temporal has given up on it.', 100);
      if (!isOutage(error)) throw error;
      logger.warn({ err: error }, 'An outage interrupted the step');
      if (!probing && context.info.attempt < QUIET_ATTEMPTS) throw handOver(messageOf(error));
      return parkedFor(error, 'The build goes on by itself once this is mended: ', services.provider.patienceMs / 4);
    }
    return despiteBugs(logger, () =>
      holdBuild(services, input, stop, logger, work).then((result) => ({ kind: 'done', result }) as const, outcomeOf),
    ).finally(() => stop.close());
  };
}

/** Runs a step that calls no model and is safe to repeat, such as shipping. */
export function chore<Result>(
  { logger }: Services,
  id: string,
  work: () => Promise<Result>,
): Promise<ChoreOutcome<Result>> {
  const context = Context.current();
  const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
  return despiteBugs(logger.child({ build: id, step: context.info.activityType }), async () => {
    try {
      return { kind: 'done', result: await work() } as const;
    } catch (error) {
      throw isOutage(error) ? handOver(messageOf(error)) : error;
    }
  }).finally(() => clearInterval(heartbeat));
}
