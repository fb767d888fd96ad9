import { findModel, priceOf, type Usage } from '../simulator/api/catalog.js';
import type { Call } from '../simulator/server.js';
import { sum } from './figures.js';

const CACHE_LIFE_MS = 300_000;
const NO_USAGE: Usage = { input: 0, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0, output: 0 };

export const promptTokens = ({ usage }: Call): number =>
  usage.input + usage.cacheWrite5m + usage.cacheWrite1h + usage.cacheRead;

export const billOf = (calls: Call[]): number => sum(calls.map(({ usd }) => usd));

export const isRefresh = ({ usage }: Call): boolean => usage.output === 0;

const priced = ({ model }: Call, usage: Partial<Usage>): number => priceOf(findModel(model), { ...NO_USAGE, ...usage });

const CLASSES = {
  output: ['output'],
  'cache writes': ['input', 'cacheWrite5m', 'cacheWrite1h'],
  'cache reads': ['cacheRead'],
} as const;

/** For each class of token, what gives that part of a bill. Uncached input, a few tokens a call, counts as written. */
export const BILL_PARTS = Object.entries(CLASSES).map(([name, classes]) => ({
  name,
  usdOf: (calls: Call[]): number =>
    sum(calls.flatMap((call) => classes.map((one) => priced(call, { [one]: call.usage[one] })))),
}));

/** What one conversation's calls paid to write again what had expired, over the price of reading it. */
export const lostToExpiry = (calls: Call[]): number =>
  sum(
    calls
      .toSorted((a, b) => a.time - b.time)
      .map((call, at, sorted) => {
        const before = sorted[at - 1];
        if (!before || call.time - before.time < CACHE_LIFE_MS || promptTokens(call) < promptTokens(before)) return 0;
        const tokens = Math.max(0, promptTokens(before) - call.usage.cacheRead);
        return priced(call, { cacheWrite5m: tokens }) - priced(call, { cacheRead: tokens });
      }),
  );
