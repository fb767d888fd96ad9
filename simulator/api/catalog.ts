// Deliberately shares nothing with the product's price list, so that each checks the other.
import { Refusal } from './error.js';

export interface Usage {
  input: number;
  cacheWrite5m: number;
  cacheWrite1h: number;
  cacheRead: number;
  output: number;
}

/** Dollars per million tokens. Cache writes cost 1.25 (five minutes) or 2 (one hour) times the input price. */
type Price = readonly [input: number, cacheRead: number, output: number];

export interface ModelFacts {
  id: string;
  line: string;
  version: number;
  price: Price;
  cacheMinimum: number;
  thinkingTypes: string[];
  efforts: string[];
  contextWindow: number;
  maxOutput: number;
  compacts: boolean;
  bindsThinking: boolean;
  takesForcedChoice: boolean;
  takesSystemMessages: boolean;
}

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
const LONG_HAIKU_PRICE: Price = [0.5, 0.05, 2.5];

function model(name: string, price: Price, cacheMinimum: number, thinking: string): ModelFacts {
  const [line = '', ...digits] = name.split('-');
  const version = Number(digits.join('.'));
  const efforts = version > 4.6 ? [...EFFORTS] : ['low', 'medium', 'high', ...(version === 4.6 ? ['max'] : [])];
  return {
    id: `claude-${name}`,
    line,
    version,
    price,
    cacheMinimum,
    thinkingTypes: thinking.split(' '),
    efforts: name === 'haiku-4-5' ? [] : efforts,
    contextWindow: version > 4.5 ? 1_000_000 : 200_000,
    maxOutput: version > 4.5 ? 128_000 : 64_000,
    compacts: version > 4.5 && line !== 'haiku',
    bindsThinking: version >= 5.1,
    takesForcedChoice: version < 5.1 || line === 'haiku',
    takesSystemMessages: version >= 4.8 && name !== 'sonnet-5',
  };
}

export const MODELS: ModelFacts[] = [
  model('opus-5-6', [4, 0.2, 20], 512, 'adaptive'),
  model('sonnet-5-6', [2, 0.1, 10], 512, 'adaptive'),
  model('fable-5-2', [8, 0.2, 40], 512, 'adaptive'),
  model('haiku-5-5', [0.1, 0.01, 0.5], 512, 'adaptive disabled'),
  model('opus-5-5', [4, 0.2, 20], 512, 'adaptive'),
  model('sonnet-5-5', [2, 0.1, 10], 512, 'adaptive between_tools'),
  model('fable-5-1', [10, 0.25, 50], 512, 'adaptive'),
  model('fable-5', [10, 1, 50], 512, 'adaptive'),
  model('opus-5', [5, 0.5, 25], 512, 'adaptive disabled'),
  model('sonnet-5', [2, 0.2, 10], 1024, 'adaptive disabled'),
  model('opus-4-8', [5, 0.5, 25], 1024, 'adaptive disabled'),
  model('opus-4-7', [5, 0.5, 25], 2048, 'adaptive disabled'),
  model('opus-4-6', [5, 0.5, 25], 4096, 'adaptive enabled disabled'),
  model('sonnet-4-6', [3, 0.3, 15], 1024, 'adaptive enabled disabled'),
  model('opus-4-5', [5, 0.5, 25], 4096, 'enabled disabled'),
  model('haiku-4-5', [1, 0.1, 5], 4096, 'enabled disabled'),
];

export function findModel(id: string): ModelFacts {
  const found = MODELS.find((facts) => facts.id === id.replace(/-\d{8}$/, ''));
  if (!found) throw new Refusal(`model: ${id}`, 404);
  return found;
}

export function priceOf(facts: ModelFacts, usage: Usage): number {
  const promptTokens = usage.input + usage.cacheWrite5m + usage.cacheWrite1h + usage.cacheRead;
  const long = facts.id === 'claude-haiku-5-5' && promptTokens > 100_000;
  const [input, cacheRead, output] = long ? LONG_HAIKU_PRICE : facts.price;
  const uncached = usage.input + usage.cacheWrite5m * 1.25 + usage.cacheWrite1h * 2;
  return (uncached * input + usage.cacheRead * cacheRead + usage.output * output) / 1e6;
}

const leaves = (names: readonly string[], supported: readonly string[] = names): object =>
  Object.fromEntries(names.map((name) => [name, { supported: supported.includes(name) }]));

/** The Models API's entry. */
export const modelInfo = (facts: ModelFacts): object => ({
  type: 'model',
  id: facts.id,
  display_name: `Claude ${facts.line.charAt(0).toUpperCase()}${facts.line.slice(1)} ${facts.version}`,
  line: facts.line,
  created_at: '2026-01-01T00:00:00Z',
  lifecycle: facts.id === 'claude-opus-4-5' ? 'deprecated' : 'active',
  deprecated_at: null,
  retires_at: facts.id === 'claude-opus-4-5' ? '2027-01-22T00:00:00Z' : null,
  max_input_tokens: facts.contextWindow,
  max_tokens: facts.maxOutput,
  capabilities: {
    ...leaves(['image_input', 'pdf_input', 'structured_outputs']),
    ...leaves(['async_tools', 'batch', 'citations', 'code_execution', 'server_tools'], []),
    thinking: {
      supported: true,
      types: leaves(['adaptive', 'enabled', 'disabled', 'between_tools'], facts.thinkingTypes),
    },
    effort: { supported: facts.efforts.length > 0, ...leaves(EFFORTS, facts.efforts) },
    context_management: {
      supported: true,
      ...leaves(['clear_thinking_20251015', 'clear_tool_uses_20250919']),
      compact_20260112: { supported: facts.compacts },
    },
    compaction: { supported: facts.compacts, summarize: { supported: facts.compacts } },
  },
});
