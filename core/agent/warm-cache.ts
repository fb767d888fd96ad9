// A cached prompt lapses five minutes after its last use, and writing it again costs many times as much as reading it.
import type { Attempt } from './attempt.js';
import { type Call, callOnce } from './metered-call.js';

const CACHE_LIFE_MS = 300_000;
/** Enough for the longest reply followed by the longest command. */
const MOST_REFRESHES = 5;

/**
 * Repeats a call's prompt, asking for no output, while its reply or its tools take long. Gives the function that ends
 * this, and waits for a refresh in flight so that its reservation is not in the way of the next call.
 */
export function keepCacheWarm(attempt: Attempt, call: Call): () => Promise<void> {
  const { provider, stopping, aborted } = attempt;
  const refresh = { ...call, size: { ...call.size, wantedOutputTokens: 0, leastOutputTokens: 0 } };
  let refreshing: Promise<unknown> = Promise.resolve();
  let left = MOST_REFRESHES;

  function onTime(): void {
    if (!left-- || stopping.aborted) return clearInterval(timer);
    if (provider.backoff(call.request.model).remainingMs) return;
    // A refresh only saves money. Whatever stops it, such as the budget, the next real call meets too.
    refreshing = refreshing.then(() => callOnce(attempt, refresh, aborted)).catch(() => undefined);
  }

  // The API takes no call without output from a model that thinks on a fixed budget.
  const possible = provider.refreshMs < CACHE_LIFE_MS && call.request.thinking?.type !== 'enabled';
  const timer = possible ? setInterval(onTime, provider.refreshMs) : undefined;
  return async () => {
    clearInterval(timer);
    await refreshing;
  };
}
