import { availableParallelism, loadavg } from 'node:os';

const MOST_SLOWDOWN = 4;

/** How many times longer than usual to wait just now: the processes that queue for each core, from 1 to 4. */
export const slowdown = (): number =>
  Math.min(Math.max(Math.round((loadavg()[0] ?? 0) / availableParallelism()), 1), MOST_SLOWDOWN);

/** A deadline that takes a busy machine for slow rather than for broken. */
export const stretched = (ms: number): number => ms * slowdown();
