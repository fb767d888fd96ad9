import { setTimeout as sleep } from 'node:timers/promises';

/** Reads until `isSettled` or the time is up, and gives the last reading either way. */
export async function poll<T>(
  read: () => Promise<T>,
  isSettled: (reading: T) => boolean,
  { forMs = 3000, everyMs = 40 } = {},
): Promise<T> {
  for (const end = Date.now() + forMs; ; await sleep(everyMs)) {
    const reading = await read();
    if (isSettled(reading) || Date.now() >= end) return reading;
  }
}
