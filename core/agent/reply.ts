import { wellFormed } from '../domain/text.js';
import type { AssistantBlock } from '../domain/transcript.js';
import type { ModelReply } from './provider.js';

/** What the loop does with a reply. One that is dropped never enters the conversation, so no part of it can run. */
export type Reading =
  | { action: 'keep'; content: AssistantBlock[] }
  | { action: 'drop'; why: 'cut' | 'empty' | 'refused' | 'garbled' }
  | { action: 'new-context' }
  | { action: 'stop' };

/** The reply as it may be sent back: signed blocks untouched, and none of what the API returns but refuses to take. */
export function echoable({ content }: ModelReply): AssistantBlock[] {
  const blocks = content.flatMap((block): AssistantBlock[] => {
    switch (block.type) {
      case 'text':
        return block.text.trim() ? [{ type: 'text', text: wellFormed(block.text) }] : [];
      case 'tool_use':
        return [
          {
            type: 'tool_use',
            id: block.id,
            name: block.name,
            input: block.input?.constructor === Object ? block.input : {},
          },
        ];
      case 'thinking':
      case 'redacted_thinking':
      case 'compaction':
        return [block];
      default:
        return [];
    }
  });
  return blocks.slice(0, blocks.findLastIndex(({ type }) => !type.endsWith('thinking')) + 1);
}

export function readReply(reply: ModelReply): Reading {
  switch (reply.stop_reason) {
    case 'tool_use':
    case 'end_turn':
    case 'stop_sequence':
    case 'pause_turn': {
      const content = echoable(reply);
      return content.length ? { action: 'keep', content } : { action: 'drop', why: 'empty' };
    }
    case 'max_tokens':
      return { action: 'drop', why: 'cut' };
    case 'refusal':
      return { action: 'drop', why: 'refused' };
    case 'schema_enforcement_failed':
    case 'server_timeout':
    case 'compaction':
      return { action: 'drop', why: 'garbled' };
    case 'model_context_window_exceeded':
      return { action: 'new-context' };
    default:
      return { action: 'stop' };
  }
}
