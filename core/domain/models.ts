import { z } from 'zod';

export const TOKEN_CLASSES = ['input', 'cacheWrite5m', 'cacheWrite1h', 'cacheRead', 'output'] as const;
export type TokenClass = (typeof TOKEN_CLASSES)[number];

/** A number for each class of token: counts, dollars, or dollars per million. */
export const PerClass = z.record(z.enum(TOKEN_CLASSES), z.number().min(0));
export type PerClass = z.infer<typeof PerClass>;

export const perClass = (value: (tokenClass: TokenClass) => number): PerClass =>
  Object.fromEntries(TOKEN_CLASSES.map((tokenClass) => [tokenClass, value(tokenClass)])) as PerClass;

export const sumOf = (values: PerClass): number => TOKEN_CLASSES.reduce((sum, name) => sum + values[name], 0);

export const Density = z.enum(['full', 'lean', 'minimal']);
export type Density = z.infer<typeof Density>;

export const ModelSpec = z.strictObject({
  /** Dollars per million tokens. */
  prices: PerClass,
  /** All prices are multiplied by `factor` for a prompt of more than `aboveTokens`. */
  premium: z.strictObject({ aboveTokens: z.int().positive(), factor: z.number().min(1) }).optional(),
  contextTokens: z.int().positive().default(1_000_000),
  outputTokens: z.int().positive().default(128_000),
  /** Models before 4.6 think on a fixed budget and take no effort setting. */
  thinking: z.enum(['adaptive', 'budget']).default('adaptive'),
  density: Density.default('full'),
});
export type ModelSpec = z.infer<typeof ModelSpec>;
export type ModelTable = Record<string, ModelSpec>;

function model(
  input: number,
  cacheRead: number,
  output: number,
  density: Density,
  rest?: Partial<ModelSpec>,
): ModelSpec {
  const prices = { input, cacheWrite5m: input * 1.25, cacheWrite1h: input * 2, cacheRead, output };
  return { prices, contextTokens: 1_000_000, outputTokens: 128_000, thinking: 'adaptive', density, ...rest };
}

const BEFORE_4_6 = { contextTokens: 200_000, outputTokens: 64_000, thinking: 'budget' } as const;

export const DEFAULT_MODEL = 'claude-opus-5-6';

/** Anthropic's list prices of January 2027. */
export const MODELS: ModelTable = {
  'claude-opus-5-6': model(4, 0.2, 20, 'lean'),
  'claude-sonnet-5-6': model(2, 0.1, 10, 'full'),
  'claude-fable-5-2': model(8, 0.2, 40, 'lean'),
  'claude-haiku-5-5': model(0.1, 0.01, 0.5, 'minimal', { premium: { aboveTokens: 100_000, factor: 5 } }),
  'claude-opus-5-5': model(4, 0.2, 20, 'lean'),
  'claude-sonnet-5-5': model(2, 0.1, 10, 'full'),
  'claude-fable-5-1': model(10, 0.25, 50, 'lean'),
  'claude-fable-5': model(10, 1, 50, 'lean'),
  'claude-opus-5': model(5, 0.5, 25, 'lean'),
  'claude-sonnet-5': model(2, 0.2, 10, 'full'),
  'claude-opus-4-8': model(5, 0.5, 25, 'lean'),
  'claude-opus-4-7': model(5, 0.5, 25, 'lean'),
  'claude-opus-4-6': model(5, 0.5, 25, 'lean'),
  'claude-sonnet-4-6': model(3, 0.3, 15, 'full'),
  'claude-opus-4-5': model(5, 0.5, 25, 'full', BEFORE_4_6),
  'claude-haiku-4-5': model(1, 0.1, 5, 'minimal', BEFORE_4_6),
};

/** A dated id, such as `claude-haiku-4-5-20251001`, shares its alias's entry. */
export function findModel(table: ModelTable, id: string): ModelSpec | undefined {
  const name = [id, id.replace(/-\d{8}$/, '')].find((candidate) => Object.hasOwn(table, candidate));
  return name === undefined ? undefined : table[name];
}

export const unpricedModel = (table: ModelTable, id: string): string =>
  `"${id}" has no price; choose one such as ${Object.keys(table).slice(0, 4).join(', ')}, or add it to the file named by AUTOBUILD_PRICES`;
