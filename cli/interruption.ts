import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { EXIT } from './exit-status.js';
import { outputClosed } from './terminal/output.js';

/** One Ctrl-C can arrive twice: from the terminal, and passed on by npm. */
const ECHO_MS = 500;

/** From now on, a signal to stop aborts the result instead of ending the process. A second one ends it at once. */
export function catchStopSignals(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(name, () => {
      firstAt ??= Date.now();
      if (Date.now() - firstAt > ECHO_MS) process.exit(EXIT.interrupted);
      controller.abort();
    });
  }
  return controller.signal;
}

/** For a command that is pointless once nobody reads it: a closed pipe interrupts it too. */
export const catchInterruption = (): AbortSignal => AbortSignal.any([catchStopSignals(), outputClosed]);

export const aborted = async (signal: AbortSignal): Promise<unknown> => signal.aborted || once(signal, 'abort');

/** Ends early, and quietly, when the signal aborts. */
export const rest = (ms: number, signal?: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => undefined);
