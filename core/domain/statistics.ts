import { z } from 'zod';

export const Spread = z.object({
  mean: z.number(),
  deviation: z.number().nullable().describe('The sample standard deviation; one value has none.'),
});
export type Spread = z.infer<typeof Spread>;

export function spreadOf(values: number[]): Spread | null {
  if (!values.length) return null;
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const squares = values.reduce((sum, value) => sum + (value - mean) ** 2, 0);
  return { mean, deviation: values.length > 1 ? Math.sqrt(squares / (values.length - 1)) : null };
}

/** Student's t at 97.5%, from one degree of freedom up. Past the table, its last entry errs on the wide side. */
const T_TABLE = [
  12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23, 2.2, 2.18, 2.16, 2.14, 2.13, 2.12, 2.11, 2.1, 2.09,
];

/** The 95% confidence interval of the mean. A few values that happen to agree are taken to vary by `leastDeviation`. */
export function intervalOf(values: number[], leastDeviation: number): { low: number; high: number } {
  const { mean = 0, deviation } = spreadOf(values) ?? {};
  const t = T_TABLE[Math.min(values.length - 2, T_TABLE.length - 1)];
  const reach = t ? (t * Math.max(deviation ?? 0, leastDeviation)) / Math.sqrt(values.length) : Infinity;
  return { low: mean - reach, high: mean + reach };
}
