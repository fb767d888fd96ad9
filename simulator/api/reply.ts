// Turns what the model means to say into signed blocks that fit `max_tokens`.
import type { Turn } from '../model.js';
import type { ModelFacts, Usage } from './catalog.js';
import { thinkingOptions, thinks } from './parameter-rules.js';
import { BYTES_PER_TOKEN, type Prompt, tokensIn } from './prompt.js';
import type { Block, Body } from './request.js';
import { digest, sign, type ThinkingSeal } from './signatures.js';

export interface Asked {
  body: Body;
  facts: ModelFacts;
  prompt: Prompt;
}

export interface Piece {
  block: Block;
  tokens: number;
  /** A tool call's input as it is streamed; unfinished where the reply was cut. */
  json?: string;
  cut?: boolean;
}

export interface Reply {
  pieces: Piece[];
  stopReason: string;
}

export const outputTokens = (pieces: Piece[]): number =>
  Math.max(
    1,
    pieces.reduce((sum, piece) => sum + piece.tokens, 0),
  );

const clip = (text: string, tokens: number): string =>
  new TextDecoder().decode(Buffer.from(text).subarray(0, tokens * BYTES_PER_TOKEN), { stream: true });

/** `mused` is thinking text that was streamed while the model had not yet answered. */
function thinkingPieces({ body, facts, prompt }: Asked, turn: Turn, mused: string): Piece[] {
  if (!thinks(body, facts)) return [];
  const display = thinkingOptions(body).display ?? (facts.version >= 4.7 ? 'omitted' : 'summarized');
  const thought = clip(turn.thinking ?? '', body.max_tokens);
  const thinking = mused || (display === 'summarized' ? thought : '');
  const seal: ThinkingSeal = { ...prompt.binding, model: facts.id, text: digest(thinking), tokens: tokensIn(thought) };
  const signature = sign(seal);
  const pieces: Piece[] = [{ block: { type: 'thinking', thinking, signature }, tokens: seal.tokens }];
  if (turn.redactedThinking) {
    const data = sign({ ...seal, previous: digest(signature), text: digest(''), tokens: 0 });
    pieces.push({ block: { type: 'redacted_thinking', data }, tokens: 0 });
  }
  return pieces;
}

function spokenPieces({ prompt }: Asked, { text, calls = [] }: Turn): Piece[] {
  const said: Piece[] = text === undefined ? [] : [{ block: { type: 'text', text }, tokens: tokensIn(text) }];
  return said.concat(
    calls.map(({ name, input }, index): Piece => {
      const json = JSON.stringify(input);
      const id = `toolu_${digest(prompt.binding.prefix, String(index))}`;
      const block: Block = { type: 'tool_use', id, name, input, caller: { type: 'direct' } };
      return { block, json: json === '{}' ? '' : json, tokens: tokensIn(name + json) };
    }),
  );
}

function cutTo(pieces: Piece[], room: number): Piece[] {
  const [first, ...rest] = pieces;
  if (!first) return [];
  if (first.tokens <= room) return [first, ...cutTo(rest, room - first.tokens)];
  if (room === 0) return [];
  const { block, json = '' } = first;
  if (block.type === 'text') return [{ block: { ...block, text: clip(block.text, room) }, tokens: room }];
  if (block.type !== 'tool_use') return [];
  return [{ block: { ...block, input: {} }, json: clip(json.slice(0, -1), room), tokens: room, cut: true }];
}

export function composeReply(asked: Asked, turn: Turn, mused: string): Reply {
  const { compaction, max_tokens: maxTokens } = asked.body;
  if (compaction && turn.text && !turn.stopReason && tokensIn(turn.text) <= maxTokens) {
    const block: Block = { type: 'compaction', content: turn.text, signature: sign(digest(turn.text)) };
    return { pieces: [{ block, tokens: tokensIn(turn.text) }], stopReason: 'compaction' };
  }
  const spoken = spokenPieces(asked, turn);
  const hasThinking = !compaction && (spoken.length > 0 || turn.thinking !== undefined || mused !== '');
  const pieces = [...(hasThinking ? thinkingPieces(asked, turn, mused) : []), ...spoken];
  const forcedCut = turn.stopReason === 'max_tokens' ? Math.ceil((spoken.at(-1)?.tokens ?? 0) / 3) : 0;
  const room = Math.min(maxTokens, outputTokens(pieces) - forcedCut);
  if (room < outputTokens(pieces)) return { pieces: cutTo(pieces, room), stopReason: 'max_tokens' };
  return { pieces, stopReason: turn.stopReason ?? (turn.calls?.length ? 'tool_use' : 'end_turn') };
}

/** A compaction is billed only under `iterations`; its top-level usage is zero. */
export function usageBody(usage: Usage, compaction: boolean): Record<string, unknown> {
  if (compaction) {
    const nothing = { input: 0, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0, output: 0 };
    return { ...usageBody(nothing, false), iterations: [{ type: 'compaction', ...usageBody(usage, false) }] };
  }
  return {
    input_tokens: usage.input,
    cache_creation_input_tokens: usage.cacheWrite5m + usage.cacheWrite1h,
    cache_read_input_tokens: usage.cacheRead,
    cache_creation: { ephemeral_5m_input_tokens: usage.cacheWrite5m, ephemeral_1h_input_tokens: usage.cacheWrite1h },
    output_tokens: usage.output,
  };
}
