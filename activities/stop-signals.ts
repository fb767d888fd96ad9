import { setMaxListeners } from 'node:events';
import type { Context } from '@temporalio/activity';
import type { BuildState } from '../core/domain/state.js';
import type { Log } from '../core/records/log.js';

const HEARTBEAT_MS = 2000;
/**
 * Temporal delivers a cancellation only with the answer to a heartbeat, and each heartbeat is a database write. Watching the
 * published state stops a step as quickly for far less, and says why it is to stop.
 */
const WATCH_MS = 500;
/** How long a worker that is shutting down waits for a model call. */
export const DRAIN_MS = 300_000;

export interface StopSignals {
  /** See `Attempt`. */
  stopping: AbortSignal;
  aborted: AbortSignal;
  /** The workflow asked for the stop, rather than the worker's shutdown or Temporal's giving up on this attempt. */
  wasAsked(): boolean;
  close(): void;
}

/** Keeps an activity alive in Temporal's eyes, and tells it when and how hard to stop. */
export function watchForStop(
  context: Context,
  states: Log<BuildState>,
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
    const length = await states.length();
    if (length <= seen) return;
    const { ending, halt } = await states.at(length - 1).read();
    seen = length;
    asked ||= !!(ending ?? halt);
    if (ending) hard.abort();
    else if (halt) soft.abort();
  }

  const timers = [
    setInterval(() => context.heartbeat(heartbeatDetails), HEARTBEAT_MS),
    setInterval(() => {
      if (watching) return;
      watching = true;
      // While the store is down nothing can be reserved, so nothing is spent.
      void watch()
        .catch(() => undefined)
        .finally(() => (watching = false));
    }, WATCH_MS),
  ];
  context.heartbeat(heartbeatDetails);

  const onCancel = (): void => {
    const { cancelRequested, workerShutdown, paused } = context.cancellationDetails ?? {};
    asked ||= !!cancelRequested;
    if (!cancelRequested && !workerShutdown && !paused) return hard.abort();
    soft.abort();
    if (workerShutdown) drain = setTimeout(() => hard.abort(), DRAIN_MS);
  };
  if (context.cancellationSignal.aborted) onCancel();
  else context.cancellationSignal.addEventListener('abort', onCancel);

  return {
    stopping: soft.signal,
    aborted: hard.signal,
    wasAsked: () => asked,
    close() {
      timers.forEach(clearInterval);
      clearTimeout(drain);
      context.cancellationSignal.removeEventListener('abort', onCancel);
    },
  };
}
