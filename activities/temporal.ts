import type { Client } from '@temporalio/client';
import type { Services } from './services.js';

/** Well inside the time that a short activity has. */
const DEADLINE_MS = 5000;

/** A call to Temporal from an activity. Gives nothing if it ends in `expected`, an error that is really an answer. */
export async function askTemporal<T>(
  { temporal }: Services,
  expected: abstract new (...args: never[]) => Error,
  call: (client: Client) => Promise<T>,
): Promise<T | undefined> {
  try {
    return await temporal.withDeadline(Date.now() + DEADLINE_MS, () => call(temporal));
  } catch (error) {
    if (error instanceof expected) return undefined;
    throw error;
  }
}
