import type { ModelFacts } from './catalog.js';
import { refuseIf } from './error.js';
import { type Block, type Body, blocksOf, type Message } from './request.js';

const ALLOWED: Record<Message['role'], Block['type'][]> = {
  user: ['text', 'image', 'document', 'tool_result', 'compaction'],
  assistant: ['text', 'thinking', 'redacted_thinking', 'tool_use', 'compaction'],
  system: ['text'],
};

export function checkMessages(body: Body, facts: ModelFacts): void {
  const { messages } = body;
  for (const [index, block] of body.system.entries()) checkBlock(block, `system.${index}`);
  for (const [index, { role, content }] of messages.entries()) {
    const at = `messages.${index}`;
    refuseIf(
      content.length === 0 && (role !== 'assistant' || index < messages.length - 1),
      `${at}: all messages must have non-empty content except for the optional final assistant message`,
    );
    for (const [position, block] of content.entries()) {
      const blockAt = `${at}.content.${position}`;
      refuseIf(
        !ALLOWED[role].includes(block.type),
        `${blockAt}: \`${block.type}\` blocks are not allowed in ${role} messages`,
      );
      refuseIf(
        role === 'user' && block.type === 'text' && block.citations?.length,
        `${blockAt}: citations are not allowed on user text`,
      );
      if (block.type === 'compaction' && index + position > 0) {
        const repeated = messages[0]?.content[0]?.type === 'compaction';
        refuseIf(
          true,
          `${blockAt}: only the first block may be a compaction block`,
          `compaction_block_${repeated ? 'ambiguous' : 'misplaced'}`,
        );
      }
      checkBlock(block, blockAt);
    }
    refuseIf(
      content.at(-1)?.type === 'thinking',
      `${at}: The final block in an assistant message cannot be \`thinking\`.`,
    );
    if (role === 'system') {
      refuseIf(!facts.takesSystemMessages, `${at}: This model does not support the role "system".`);
      refuseIf(
        messages[index - 1]?.role !== 'user' || messages[index + 1]?.role === 'user',
        `${at}: a system message must follow a user turn and cannot be followed by one`,
      );
    }
  }
  checkToolPairs(messages);
  if (!body.compaction) checkPrefill(messages.at(-1), facts);
}

function checkBlock(block: Block, at: string): void {
  if (block.type === 'text') {
    refuseIf(block.text === '', `${at}: text content blocks must be non-empty`);
    refuseIf(!/\S/.test(block.text), `${at}: text content blocks must contain non-whitespace text`);
  }
  if (block.type !== 'tool_result') return;
  refuseIf(block.is_error && block.content.length === 0, `${at}: content cannot be empty if \`is_error\` is true`);
  for (const [index, part] of block.content.entries()) {
    refuseIf(
      block.is_error && part.type !== 'text',
      `${at}: all content must be type \`text\` if \`is_error\` is true`,
    );
    refuseIf(part.cache_control, `${at}: cache_control may not be specified within \`tool_result.content\``);
    if (part.type === 'text')
      refuseIf(part.text === '', `${at}.content.${index}: text content blocks must be non-empty`);
  }
}

function checkToolPairs(messages: Message[]): void {
  const used = new Set<string>();
  const open = new Set<string>();
  const expectAnswered = (at: string): void =>
    refuseIf(
      open.size,
      `${at}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${[...open].join(', ')}`,
    );

  for (const [index, { role, content }] of messages.entries()) {
    const at = `messages.${index}`;
    if (role === 'assistant') {
      if (messages[index - 1]?.role !== 'assistant') expectAnswered(at);
      for (const { id } of blocksOf(content, 'tool_use')) {
        refuseIf(used.has(id), `${at}: \`tool_use\` ids must be unique`);
        used.add(id);
        open.add(id);
      }
      continue;
    }
    for (const block of content) {
      if (block.type !== 'tool_result') expectAnswered(at);
      else if (!open.delete(block.tool_use_id)) {
        refuseIf(used.has(block.tool_use_id), `${at}: each tool_use must have a single result: ${block.tool_use_id}`);
        refuseIf(true, `${at}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${block.tool_use_id}`);
      }
    }
  }
  expectAnswered(`messages.${messages.length - 1}`);
}

function checkPrefill(last: Message | undefined, facts: ModelFacts): void {
  const block = last?.content.at(-1);
  if (last?.role !== 'assistant' || block?.type === 'compaction') return;
  refuseIf(
    facts.version >= 4.6,
    'This model does not support assistant message prefill. The conversation must end with a user message.',
  );
  refuseIf(
    block?.type === 'text' && /\s$/.test(block.text),
    'messages: final assistant content cannot end with trailing whitespace',
  );
}
