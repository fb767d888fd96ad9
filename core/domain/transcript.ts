// What a step's journal holds. Content is kept exactly as it went to or came from the Messages API.
import { z } from 'zod';

export type TextBlock = { type: 'text'; text: string };
export type ImageBlock = {
  type: 'image';
  source: { type: 'base64'; media_type: 'image/png' | 'image/jpeg' | 'image/gif' | 'image/webp'; data: string };
};
export type ToolCall = { type: 'tool_use'; id: string; name: string; input: unknown };
export type ToolResult = {
  type: 'tool_result';
  tool_use_id: string;
  content: (TextBlock | ImageBlock)[];
  is_error?: boolean;
};
export type CompactionBlock = { type: 'compaction'; content?: string | null; signature?: string | null };
export type ThinkingBlock =
  | { type: 'thinking'; thinking: string; signature: string }
  | { type: 'redacted_thinking'; data: string };

export type UserBlock = TextBlock | ImageBlock | ToolResult;
export type AssistantBlock = TextBlock | ToolCall | ThinkingBlock | CompactionBlock;
export type Message = { role: 'user'; content: UserBlock[] } | { role: 'assistant'; content: AssistantBlock[] };

/** The part of a request that a step keeps from its first call to its last, since thinking and the cache are bound to it. */
export interface Setup {
  model: string;
  system: string;
  tools: { name: string; description: string; input_schema: { type: 'object' } }[];
  thinking: { type: 'adaptive'; display: 'summarized' } | { type: 'enabled'; budget_tokens: number };
  output_config?: { effort: 'low' | 'medium' | 'high' };
}

/** The loop's own counters. */
export const Tally = z.object({
  /** Replies in a row that led to no tool call. */
  idleReplies: z.int(),
  /** A digest of each recent turn's calls. */
  recentCalls: z.array(z.string()),
  /** How often this context was asked for a handoff. */
  handoffAsks: z.int(),
  guidanceSeen: z.int(),
  /** The limits at which the agent was last asked to submit. */
  wrapUpAt: z.string(),
  /** The last handoff, for a context that has to start without a new one. */
  notes: z.string(),
});
export type Tally = z.infer<typeof Tally>;

const verbatim = <T>(): z.ZodType<T> => z.custom<T>();

/** `memory` is the role's own state, such as the checkpoint. It is left out while it has not changed. */
const Saved = { tally: Tally, memory: z.unknown().optional() };

export const JournalEntry = z.intersection(
  /** `context` is the index of the entry that opened the current context, so a resume reads no further back. */
  z.object({ at: z.string(), context: z.int() }),
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('context'), setup: verbatim<Setup>(), messages: verbatim<Message[]>(), ...Saved }),
    z.object({
      type: z.literal('reply'),
      content: verbatim<AssistantBlock[]>(),
      promptTokens: z.int(),
      outputTokens: z.int(),
    }),
    z.object({ type: z.literal('input'), content: verbatim<UserBlock[]>(), ...Saved }),
    /** A worker took the step over. `holder` makes the entry its own, which fences off the one before. */
    z.object({ type: z.literal('resumed'), holder: z.string() }),
    /** A worker let go of the step in good order. */
    z.object({ type: z.literal('released') }),
    z.object({ type: z.literal('finished'), result: z.unknown() }),
  ]),
);
export type JournalEntry = z.infer<typeof JournalEntry>;
