import { stretched } from '../../machine/load.js';

// Taken now, because check code may replace the globals.
const { setTimeout: startTimer, clearTimeout: stopTimer } = globalThis;

/** How long a page gets to give a screenshot or a snapshot, or to close. */
const PAGE_PATIENCE_MS = 8000;

/** The work's result, or undefined if it fails or takes longer. A page that never yields answers no call at all. */
export function attempt<T>(work: Promise<T>, ms: number = stretched(PAGE_PATIENCE_MS)): Promise<T | undefined> {
  return new Promise((resolve) => {
    const timer = startTimer(() => resolve(undefined), ms);
    void work.then(resolve, () => resolve(undefined)).finally(() => stopTimer(timer));
  });
}
