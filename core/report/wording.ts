// Words that the report and the dashboard share. The dashboard bundles this file, so it stays free of Node.
import type { PerClass } from '../domain/models.js';
import type { Check, CriterionResult } from '../domain/round.js';

export const RESULT_WORDS: Record<CriterionResult, string> = {
  pass: 'Proven',
  fail: 'Fails',
  unproven: 'Unproven',
  waived: 'Waived',
};

export const OUTCOME_WORDS: Record<Check['outcome'], string> = {
  proof: 'Passed, and counts as proof',
  weak: 'Passed, but proves nothing',
  failed: 'Failed',
};

export const TOKEN_CLASS_WORDS: Record<keyof PerClass, string> = {
  input: 'Input',
  cacheWrite5m: 'Cache write, 5 min',
  cacheWrite1h: 'Cache write, 1 h',
  cacheRead: 'Cache read',
  output: 'Output',
};

export const grouped = (count: number): string => count.toLocaleString('en-US');

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

/** A bill's parts are often under a cent. */
export const exactDollars = (usd: number): string => `$${usd.toFixed(4)}`;
