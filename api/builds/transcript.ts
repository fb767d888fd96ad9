// A step's journal as people read it: no signatures, checkpoints or counters.
import type { AssistantBlock, JournalEntry, UserBlock } from '../../core/domain/transcript.js';
import type { TranscriptEntry, TranscriptPart } from '../schemas.js';

function partsOf(block: UserBlock | AssistantBlock): TranscriptPart[] {
  switch (block.type) {
    case 'text':
      return [{ type: 'text', text: block.text }];
    case 'thinking':
      return block.thinking ? [{ type: 'thinking', text: block.thinking }] : [];
    case 'compaction':
      return block.content ? [{ type: 'text', text: block.content }] : [];
    case 'image':
      return [{ type: 'image', url: `data:${block.source.media_type};base64,${block.source.data}` }];
    case 'tool_use':
      return [{ type: 'call', call: block.id, tool: block.name, input: block.input }];
    case 'tool_result': {
      const text = block.content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
      const images = block.content.filter(({ type }) => type === 'image').flatMap(partsOf);
      return [{ type: 'result', call: block.tool_use_id, isError: !!block.is_error, text }, ...images];
    }
    default:
      return [];
  }
}

export function transcriptEntry(entry: JournalEntry & { id: number }): TranscriptEntry {
  const { id, at, type } = entry;
  if (entry.type !== 'context')
    return { id, at, type, parts: 'content' in entry ? entry.content.flatMap(partsOf) : [] };
  const opening = entry.messages.flatMap(({ content }) => content.flatMap(partsOf));
  return { id, at, type, parts: [{ type: 'system', text: entry.setup.system }, ...opening] };
}
