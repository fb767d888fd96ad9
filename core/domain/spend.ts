import { z } from 'zod';
import { type ModelSpec, PerClass, perClass, sumOf } from './models.js';

/** `app` is the built app's own use of the model, through the gateway. */
export const Role = z.enum(['planner', 'generator', 'evaluator', 'app']);
export type Role = z.infer<typeof Role>;

export const SpendLine = z.object({ role: Role, model: z.string(), calls: z.int(), tokens: PerClass, usd: PerClass });
export type SpendLine = z.infer<typeof SpendLine>;

export const Spend = z.object({
  /** What the API reported. */
  costUsd: z.number(),
  /** What calls that broke off may have cost besides. It counts against the cap. */
  heldUsd: z.number(),
  /** The worst case of the calls in flight. */
  reservedUsd: z.number(),
  workedMs: z.number(),
  lines: z.array(SpendLine),
});
export type Spend = z.infer<typeof Spend>;

export const NOTHING_SPENT: Spend = { costUsd: 0, heldUsd: 0, reservedUsd: 0, workedMs: 0, lines: [] };

export const committedUsd = (spend: Spend): number => spend.costUsd + spend.heldUsd + spend.reservedUsd;

export const promptTokens = (tokens: PerClass): number => sumOf(tokens) - tokens.output;

const premiumFor = ({ premium }: ModelSpec, prompt: number): number =>
  premium && prompt > premium.aboveTokens ? premium.factor : 1;

export const priceOf = (spec: ModelSpec, tokens: PerClass): PerClass =>
  perClass((name) => (tokens[name] * spec.prices[name] * premiumFor(spec, promptTokens(tokens))) / 1e6);

/** Sums the lines that share a role and a model. */
export function mergeLines(lines: SpendLine[]): SpendLine[] {
  const merged = new Map<string, SpendLine>();
  for (const line of lines) {
    const key = `${line.role} ${line.model}`;
    const before = merged.get(key);
    const sum = (part: 'tokens' | 'usd'): PerClass =>
      perClass((name) => line[part][name] + (before?.[part][name] ?? 0));
    merged.set(key, { ...line, calls: line.calls + (before?.calls ?? 0), tokens: sum('tokens'), usd: sum('usd') });
  }
  return [...merged.values()];
}

export const costOf = (lines: SpendLine[]): number => lines.reduce((sum, line) => sum + sumOf(line.usd), 0);

/** The share of prompt tokens that were read from the cache. */
export function cacheHitRate(lines: SpendLine[]): number {
  const prompt = lines.reduce((sum, line) => sum + promptTokens(line.tokens), 0);
  return prompt && lines.reduce((sum, line) => sum + line.tokens.cacheRead, 0) / prompt;
}

export interface CallSize {
  /** An upper bound. */
  promptTokens: number;
  /** The dearest way in which those tokens can be billed. */
  promptClass: 'cacheWrite5m' | 'cacheWrite1h';
  wantedOutputTokens: number;
  leastOutputTokens: number;
}

/** The largest call whose worst case fits in `roomUsd`, or nothing if even the least output does not. */
export function fitCall(
  spec: ModelSpec,
  size: CallSize,
  roomUsd: number,
): { maxTokens: number; usd: number } | undefined {
  const perToken = premiumFor(spec, size.promptTokens) / 1e6;
  const promptUsd = size.promptTokens * spec.prices[size.promptClass] * perToken;
  const outputUsd = spec.prices.output * perToken;
  const maxTokens = Math.min(size.wantedOutputTokens, Math.floor((roomUsd - promptUsd) / outputUsd));
  return maxTokens >= size.leastOutputTokens ? { maxTokens, usd: promptUsd + maxTokens * outputUsd } : undefined;
}

export const Limits = z.object({ budgetUsd: z.number(), timeLimitMs: z.number() });
export type Limits = z.infer<typeof Limits>;

/** From here on the generator is asked to submit, so that a person has something graded to decide on. */
export const nearLimit = (spend: Spend, limits: Limits): boolean =>
  spend.costUsd + spend.heldUsd >= 0.85 * limits.budgetUsd || spend.workedMs >= 0.85 * limits.timeLimitMs;
