// Turns a conversation into a request, and knows how large that is.
import type { ModelSpec } from '../domain/models.js';
import type { CallSize } from '../domain/spend.js';
import type { AssistantBlock, Message, Setup, UserBlock } from '../domain/transcript.js';
import type { Journal } from './journal.js';
import { COMPACTION_BETA, type ModelRequest } from './provider.js';

const CACHED = { cache_control: { type: 'ephemeral' } } as const;

export const isCompacted = (messages: Message[]): boolean => messages[0]?.content[0]?.type === 'compaction';

/**
 * Four cache breakpoints: the system prompt, which builds share; the brief, which a step's contexts share; the end of the
 * previous request, which a long reply could put out of the API's look-back; and the end of this one.
 */
export function requestFor({ system, ...setup }: Setup, messages: Message[]): Omit<ModelRequest, 'max_tokens'> {
  const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
  const marked = [messages.findIndex(({ role }) => role === 'user'), lastReply - 1, messages.length - 1];
  const turns: { role: Message['role']; content: (UserBlock | AssistantBlock)[] }[] = [];
  for (const [index, { role, content }] of messages.entries()) {
    const mark = role === 'user' && marked.includes(index);
    const blocks = content.map((block, at) => (mark && at === content.length - 1 ? { ...block, ...CACHED } : block));
    const previous = turns.at(-1);
    if (previous?.role === role) previous.content.push(...blocks);
    else turns.push({ role, content: blocks });
  }
  return {
    ...setup,
    system: [{ type: 'text', text: system, ...CACHED }],
    messages: turns,
    ...(isCompacted(messages) && { betas: [COMPACTION_BETA] }),
  };
}

export const MOST_TOKENS_PER_IMAGE = 4784;
/** What the API adds of its own, such as its instructions for tool use. */
export const REQUEST_OVERHEAD_TOKENS = 1000;

/** The JSON size of anything in a request, with images counted apart. */
export function measure(value: unknown): { bytes: number; images: number } {
  let images = 0;
  const json = JSON.stringify(value, (_key, part: { type?: unknown; source?: { type?: unknown } } | null) =>
    part?.type === 'image' && part.source?.type === 'base64' ? ++images : part,
  );
  return { bytes: Buffer.byteLength(json), images };
}

/** The API has counted all up to the last reply; only what came after needs an estimate. */
function promptSize(
  { tokens, setup, messages, unanswered }: Journal,
  bytesPerToken: number,
  tokensPerImage: number,
): number {
  const { bytes, images } = measure(tokens ? unanswered : [setup, messages]);
  return (tokens?.throughLastReply ?? 0) + Math.ceil(bytes / bytesPerToken) + images * tokensPerImage;
}

export const callSize = (journal: Journal, spec: ModelSpec): CallSize => ({
  // No token is shorter than a byte.
  promptTokens: promptSize(journal, 1, MOST_TOKENS_PER_IMAGE) + REQUEST_OVERHEAD_TOKENS,
  promptClass: 'cacheWrite5m',
  wantedOutputTokens: Math.min(64_000, spec.outputTokens),
  leastOutputTokens: Math.min(16_000, spec.outputTokens),
});

/** Typical of app-building runs, in tokens. */
const TYPICAL = { turn: 1200, handoff: 4000, rereading: 26_000 };
/** The smallest limit of any model is 100 images a request; a turn adds at most `IMAGES_PER_TURN`. */
const IMAGES_PER_CONTEXT = 60;
export const IMAGES_PER_TURN = 10;

/**
 * Each turn pays to read the whole context, and each reset pays for a handoff and for finding one's feet again. The sum is
 * least when the context grows by the square root below between resets: to about 90K tokens at Opus prices.
 */
function resetTokens({ prices, contextTokens }: ModelSpec, openingTokens: number): number {
  const resetCost = TYPICAL.handoff * prices.output + (TYPICAL.handoff + TYPICAL.rereading) * prices.cacheWrite5m;
  const growth = Math.sqrt((2 * TYPICAL.turn * resetCost) / prices.cacheRead) || Infinity;
  return Math.min(openingTokens + TYPICAL.rereading + growth, 0.8 * contextTokens);
}

export function contextIsFull(journal: Journal, spec: ModelSpec): boolean {
  if (!journal.tokens) return false;
  const blocks = journal.messages.flatMap<UserBlock | AssistantBlock>(({ content }) => content);
  const images = blocks
    .flatMap((block) => (block.type === 'tool_result' ? block.content : []))
    .filter(({ type }) => type === 'image');
  return (
    images.length >= IMAGES_PER_CONTEXT || promptSize(journal, 3, 1500) >= resetTokens(spec, journal.tokens.opening)
  );
}
