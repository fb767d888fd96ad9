import { setMaxListeners } from 'node:events';
import type { Context } from '@temporalio/activity';
import type { BuildState } from '../core/domain/state.js';
import type { BuildRecords } from '../core/records/build-records.js';

export const HEARTBEAT_MS = 2000;
/**
 * Temporal delivers a cancellation only with the answer to a heartbeat, and each heartbeat is a database write. Watching the
 * published state stops a step as quickly for far less, and says why it is to stop.
 */
const WATCH_MS = 500;
/** How long an attempt that has to end waits for its model call. */
const DRAIN_MS = 300_000;

export interface StopSignals {
  /** See `Attempt`. */
  stopping: AbortSignal;
  aborted: AbortSignal;
  /** The workflow asked for the stop, rather than the worker's shutdown or Temporal's giving up on this attempt. */
  wasAsked(): boolean;
  /** Reads the build's state now, rather than at the next tick. */
  look(): Promise<void>;
  close(): void;
}

/** Orders attempts. Their numbers can be reused after a reset; the server's clock orders them across steps too. */
export const rankOf = ({ info }: Context): number => info.currentAttemptScheduledTimestampMs;

/** Keeps an activity alive in Temporal's eyes, and tells it when and how hard to stop. */
export function watchForStop(
  context: Context,
  { states, ledger }: BuildRecords,
  since: BuildState,
  heartbeatDetails: unknown,
): StopSignals {
  const [soft, hard] = [new AbortController(), new AbortController()];
  setMaxListeners(0, soft.signal, hard.signal);
  hard.signal.addEventListener('abort', () => soft.abort());
  let asked = false;
  let seen = since.version + 1;
  let watching = false;
  let drain: NodeJS.Timeout | undefined;

  async function watch(): Promise<void> {
    // Once another attempt holds the ledger, the reply that this one waits for could not be kept.
    if (drain && ((await ledger.last())?.rank ?? 0) > rankOf(context)) hard.abort();
    const length = await states.length();
    if (length <= seen) return;
    const { ending, halt, stepsDone, waitCount, updatedAt } = await states.at(length - 1).read();
    seen = length;
    asked ||= !!(ending ?? halt);
    // The store can also be ahead because Temporal was set back, and then this attempt is the newer of the two.
    const movedOn =
      (stepsDone > since.stepsDone || waitCount > since.waitCount) && Date.parse(updatedAt) > rankOf(context);
    if (ending || movedOn) hard.abort();
    else if (halt) soft.abort();
  }
  // While the store is down nothing can be reserved, so nothing is spent.
  const look = (): Promise<void> => watch().catch(() => undefined);

  const timers = [
    setInterval(() => context.heartbeat(heartbeatDetails), HEARTBEAT_MS),
    setInterval(() => {
      if (watching) return;
      watching = true;
      void look().then(() => (watching = false));
    }, WATCH_MS),
  ];
  context.heartbeat(heartbeatDetails);

  // Even an attempt that Temporal has given up on, as it does with all after an outage of its own, keeps what is paid for.
  const onCancel = (): void => {
    asked ||= !!context.cancellationDetails?.cancelRequested;
    soft.abort();
    if (!asked) drain = setTimeout(() => hard.abort(), DRAIN_MS);
  };
  if (context.cancellationSignal.aborted) onCancel();
  else context.cancellationSignal.addEventListener('abort', onCancel);

  return {
    stopping: soft.signal,
    aborted: hard.signal,
    wasAsked: () => asked,
    look,
    close() {
      timers.forEach(clearInterval);
      clearTimeout(drain);
      context.cancellationSignal.removeEventListener('abort', onCancel);
    },
  };
}
