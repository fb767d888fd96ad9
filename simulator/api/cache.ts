import { LRUCache } from 'lru-cache';
import type { ModelFacts, Usage } from './catalog.js';
import { lastsAnHour, type Prefix, type Prompt } from './prompt.js';

const LOOKBACK_POSITIONS = 20;
const MINUTE_MS = 60_000;

export class PromptCache {
  readonly #entries = new LRUCache<string, { usedAt: number; ttlMs: number }>({ max: 100_000 });

  /** Sorts a prompt's tokens into their classes and writes its entries. Their lifetime counts from `startedAt`. */
  bill({ prefixes, tokens }: Prompt, facts: ModelFacts, startedAt: number): Usage {
    const breakpoints = prefixes.filter((prefix) => prefix.breakpoint && prefix.tokens >= facts.cacheMinimum);
    const inReach = ({ position, tokens: size }: Prefix): boolean =>
      breakpoints.some((mark) => size <= mark.tokens && mark.position - position < LOOKBACK_POSITIONS);
    const hit = prefixes.findLast((prefix) => inReach(prefix) && this.#refresh(prefix.key, startedAt));

    const usage: Usage = { input: 0, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: hit?.tokens ?? 0, output: 0 };
    let cached = usage.cacheRead;
    for (const mark of breakpoints) {
      const hour = lastsAnHour(mark.breakpoint);
      usage[hour ? 'cacheWrite1h' : 'cacheWrite5m'] += Math.max(0, mark.tokens - cached);
      cached = Math.max(cached, mark.tokens);
      if (!this.#refresh(mark.key, startedAt)) {
        this.#entries.set(mark.key, { usedAt: startedAt, ttlMs: (hour ? 60 : 5) * MINUTE_MS });
      }
    }
    return { ...usage, input: tokens - cached };
  }

  #refresh(key: string, now: number): boolean {
    const entry = this.#entries.get(key);
    if (!entry || now >= entry.usedAt + entry.ttlMs) return false;
    entry.usedAt = Math.max(entry.usedAt, now);
    return true;
  }
}
