// Reads a request as the API does: one run of blocks, each fingerprinted with everything before it.
import type { ModelFacts } from './catalog.js';
import { Refusal, refuseIf } from './error.js';
import type { ImageCosts } from './images.js';
import { thinkingOptions } from './parameter-rules.js';
import type { Block, Body, CacheControl } from './request.js';
import { digest, type ThinkingSeal, unseal } from './signatures.js';

export interface Prefix {
  key: string;
  tokens: number;
  /** A run of tool calls, or of tool results, is one position. */
  position: number;
  cacheable: boolean;
  breakpoint?: CacheControl | null;
}

/** Where a conversation stands for the signature of its next thinking block. */
export type Binding = Pick<ThinkingSeal, 'prefix' | 'previous'>;

export interface Prompt {
  prefixes: Prefix[];
  tokens: number;
  binding: Binding;
}

export const BYTES_PER_TOKEN = 3;
export const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

/** JSON in which the order of keys makes no difference. */
const canonical = (value: unknown): string =>
  JSON.stringify(value, (_, part: unknown) =>
    part && typeof part === 'object' && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );

interface Weighed {
  digest: string;
  tokens: number;
}

const weighText = (text: string, ...identity: string[]): Weighed => ({
  digest: digest(text, ...identity),
  tokens: tokensIn(text),
});

function weigh(block: Block, images: ImageCosts): Weighed {
  switch (block.type) {
    case 'text':
      return weighText(block.text);
    case 'tool_use':
      return weighText(block.name + canonical(block.input), block.id);
    case 'compaction':
      return weighText(block.content ?? '', block.type);
    case 'tool_result': {
      const parts = block.content.map((part) => weigh(part, images));
      return {
        digest: digest(block.tool_use_id, String(block.is_error ?? false), ...parts.map((part) => part.digest)),
        tokens: parts.reduce((sum, part) => sum + part.tokens, 0),
      };
    }
    default:
      return images.get(block) ?? weighText(canonical({ ...block, cache_control: undefined }));
  }
}

function checkSummary({ content, signature }: Extract<Block, { type: 'compaction' }>, at: string): void {
  const signed = unseal<string>(signature ?? '');
  refuseIf(!content, `${at}: a compaction block cannot be empty`);
  refuseIf(!signed, `${at}: Invalid \`signature\` in \`compaction\` block`, 'compaction_signature_invalid');
  refuseIf(signed !== digest(content ?? ''), `${at}: the compaction block was modified`, 'compaction_content_mismatch');
}

function checkThinking(signature: string, text: string, at: string): ThinkingSeal {
  const seal = unseal<ThinkingSeal>(signature);
  if (!seal) throw new Refusal(`${at}: Invalid \`signature\` in \`thinking\` block`);
  refuseIf(
    seal.text !== digest(text),
    `${at}: \`thinking\` or \`redacted_thinking\` blocks in the latest assistant message cannot be modified`,
  );
  return seal;
}

export function readPrompt(body: Body, facts: ModelFacts, images: ImageCosts): Prompt {
  const enforced =
    facts.bindsThinking && thinkingOptions(body).block_binding?.prefix_mismatch_behavior !== 'drop_block';
  const prefixes: Prefix[] = [];
  const binding: Binding = { prefix: '', previous: '' };
  let key = facts.id;
  let tokens = 0;
  let position = 0;
  let lastType = '';

  const append = (role: string, type: string, part: Weighed, breakpoint?: CacheControl | null): void => {
    const cacheable = type !== 'thinking';
    key = digest(key, role, part.digest);
    tokens += part.tokens;
    if (type !== lastType || !type.startsWith('tool_')) position++;
    lastType = type;
    if (cacheable) binding.prefix = digest(binding.prefix, role, part.digest);
    prefixes.push({ key, tokens, position, cacheable, breakpoint });
  };

  const appendThinking = (signature: string, text: string, at: string): void => {
    const seal = checkThinking(signature, text, at);
    if (seal.model !== facts.id) return;
    // The oldest blocks may be left out, so the first one present may follow any.
    const bound = seal.prefix === binding.prefix && (!binding.previous || seal.previous === binding.previous);
    refuseIf(enforced && !bound, `${at}: The block is bound to a different conversation.`);
    binding.previous = digest(signature);
    append('assistant', 'thinking', { digest: binding.previous, tokens: seal.tokens });
  };

  for (const { cache_control: breakpoint, ...tool } of body.tools)
    append('tools', 'tool', weighText(canonical(tool)), breakpoint);
  for (const block of body.system) append('system', 'text', weigh(block, images), block.cache_control);
  key = digest(key, canonical([body.tool_choice, body.thinking, body.output_config?.effort, images.size > 0]));
  for (const [index, { role, content }] of body.messages.entries()) {
    for (const [place, block] of content.entries()) {
      const at = `messages.${index}.content.${place}`;
      if (block.type === 'compaction') checkSummary(block, at);
      if (block.type === 'thinking') appendThinking(block.signature, block.thinking, at);
      else if (block.type === 'redacted_thinking') appendThinking(block.data, '', at);
      else append(role, block.type, weigh(block, images), block.cache_control);
    }
  }
  placeBreakpoints(prefixes, body.cache_control);
  return { prefixes, tokens, binding };
}

export const lastsAnHour = (breakpoint: CacheControl | null | undefined): boolean => breakpoint?.ttl === '1h';

function placeBreakpoints(prefixes: Prefix[], automatic: CacheControl | null | undefined): void {
  const last = prefixes.findLast((prefix) => prefix.cacheable);
  if (automatic && last) {
    refuseIf(
      last.breakpoint && lastsAnHour(last.breakpoint) !== lastsAnHour(automatic),
      "cache_control: the top-level ttl conflicts with the last block's",
    );
    last.breakpoint = automatic;
  }
  const hours = prefixes.filter((prefix) => prefix.breakpoint).map((prefix) => lastsAnHour(prefix.breakpoint));
  refuseIf(hours.length > 4, `A maximum of 4 blocks with cache_control may be provided. Found ${hours.length}.`);
  refuseIf(
    hours.some((hour, index) => hour && hours[index - 1] === false),
    "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block",
  );
}
