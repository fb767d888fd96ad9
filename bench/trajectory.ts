// Seeded runs of a generator, shaped like real ones.
import { hash } from 'node:crypto';
import { sum } from './figures.js';

/**
 * Quantiles over the 405 model turns of two public app-building transcripts, from the GitHub repositories
 * Yael-Peretz/jgive-campaign-donation and leolin84200704/posthog-impact-dashboard. Both were interactive, so some long
 * pauses are a person's; they are cut at ten minutes, the longest that a command may take.
 */
const SHARES = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99, 0.997, 1];
const OUTPUT_TOKENS = [9, 9, 103, 174, 249, 348, 470, 626, 896, 1640, 3390, 4843, 6537, 9915, 13_984];
const RESULT_BYTES = [0, 0, 0, 10, 41, 94, 152, 199, 404, 978, 2249, 3566, 6631, 10_857, 14_263];
const SECONDS = [0, 4, 4, 6, 8, 11, 15, 22, 36, 82, 158, 289, 346, 600, 600];
const CALLS = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 7, 9];

export interface Shape {
  outputTokens: number;
  /** One for each tool call. */
  resultBytes: number[];
  /** From this turn's request to the next. */
  seconds: number;
}

function valueAt(quantiles: number[], share: number): number {
  const below = SHARES.findLastIndex((known) => known <= share);
  const [from = 0, to = 1] = SHARES.slice(below);
  const [low = 0, high = low] = quantiles.slice(below);
  return Math.round(low + ((high - low) * (share - from)) / (to - from));
}

/** Evenly spaced quantiles in a seeded order, so that the rare long turns weigh the same under every seed. */
function draw(quantiles: number[], count: number, seed: string): number[] {
  return Array.from({ length: count }, (_, at) => ({
    value: valueAt(quantiles, (at + 0.5) / count),
    place: hash('sha1', `${seed} ${at}`),
  }))
    .sort((a, b) => (a.place < b.place ? -1 : 1))
    .map(({ value }) => value);
}

export function trajectory(turns: number, seed: number): Shape[] {
  const calls = draw(CALLS, turns, `calls ${seed}`);
  const results = draw(RESULT_BYTES, sum(calls), `results ${seed}`);
  const seconds = draw(SECONDS, turns, `seconds ${seed}`);
  return draw(OUTPUT_TOKENS, turns, `output ${seed}`).map((outputTokens, at) => ({
    outputTokens,
    resultBytes: results.splice(0, calls[at]),
    seconds: seconds[at] ?? 0,
  }));
}
