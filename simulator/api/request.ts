// The shape of a request. Text given as a plain string comes out as one text block.
import { z } from 'zod';
import { EFFORTS } from './catalog.js';
import { Refusal, refuseIf } from './error.js';

const object = z.strictObject;
const anyObject = z.record(z.string(), z.unknown(), 'Input should be an object');
const CacheControl = object({ type: z.literal('ephemeral'), ttl: z.enum(['5m', '1h']).optional() });
export type CacheControl = z.infer<typeof CacheControl>;
const cacheable = { cache_control: CacheControl.nullish() };

const blocks = <T extends z.ZodType>(block: T) =>
  z.preprocess(
    (value) => (typeof value === 'string' ? (value ? [{ type: 'text', text: value }] : []) : value),
    z.array(block),
  );

const Text = object({
  type: z.literal('text'),
  text: z.string(),
  citations: z.array(z.unknown()).nullish(),
  ...cacheable,
});
const Image = object({
  type: z.literal('image'),
  source: object({
    type: z.literal('base64'),
    media_type: z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp']),
    data: z.string(),
  }),
  ...cacheable,
});
export type ImageBlock = z.infer<typeof Image>;

const Block = z.discriminatedUnion('type', [
  Text,
  Image,
  object({
    type: z.literal('document'),
    source: anyObject,
    title: z.string().nullish(),
    context: z.string().nullish(),
    citations: anyObject.nullish(),
    ...cacheable,
  }),
  object({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  object({ type: z.literal('redacted_thinking'), data: z.string() }),
  object({
    type: z.literal('tool_use'),
    id: z.string().regex(/^[\w-]+$/),
    name: z.string().min(1),
    input: anyObject,
    caller: object({ type: z.literal('direct') }).optional(),
    toolset_name: z.string().nullish(),
    ...cacheable,
  }),
  object({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    content: blocks(z.discriminatedUnion('type', [Text, Image])).default([]),
    is_error: z.boolean().optional(),
    ...cacheable,
  }),
  object({
    type: z.literal('compaction'),
    content: z.string().nullish(),
    signature: z.string().nullish(),
    encrypted_content: z.string().nullish(),
    ...cacheable,
  }),
]);
export type Block = z.infer<typeof Block>;

const Message = object({ role: z.enum(['user', 'assistant', 'system']), content: blocks(Block) });
export type Message = z.infer<typeof Message>;

const Tool = object({
  type: z.string().nullish(),
  name: z.string().regex(/^[\w-]{1,128}$/, "String should match pattern '^[a-zA-Z0-9_-]{1,128}$'"),
  description: z.string().optional(),
  input_schema: anyObject.optional(),
  input_examples: z.array(anyObject).optional(),
  strict: z.boolean().optional(),
  eager_input_streaming: z.boolean().nullish(),
  defer_loading: z.boolean().optional(),
  max_characters: z.int().nullish(),
  ...cacheable,
});
export type Tool = z.infer<typeof Tool>;

const thinkingOptions = {
  display: z.enum(['summarized', 'omitted', 'updates']).nullish(),
  block_binding: object({ prefix_mismatch_behavior: z.string() }).nullish(),
};
const parallel = { disable_parallel_tool_use: z.boolean().optional() };

const Body = object({
  model: z.string(),
  max_tokens: z.int().min(0),
  messages: z.array(Message).min(1, 'at least one message is required').max(100_000),
  system: blocks(Text).default([]),
  tools: z.array(Tool).default([]),
  tool_choice: z
    .discriminatedUnion('type', [
      object({ type: z.enum(['auto', 'any']), ...parallel }),
      object({ type: z.literal('tool'), name: z.string(), ...parallel }),
      object({ type: z.literal('none') }),
    ])
    .optional(),
  thinking: z
    .discriminatedUnion('type', [
      object({ type: z.enum(['adaptive', 'between_tools']), ...thinkingOptions }),
      object({ type: z.literal('enabled'), budget_tokens: z.int().min(1024), ...thinkingOptions }),
      object({ type: z.literal('disabled') }),
    ])
    .optional(),
  output_config: object({
    effort: z.enum(EFFORTS).nullish(),
    format: object({ type: z.literal('json_schema'), schema: anyObject }).nullish(),
    task_budget: object({
      type: z.literal('tokens'),
      total: z.int().min(20_000),
      remaining: z.int().nullish(),
    }).nullish(),
  }).optional(),
  compaction: object({ type: z.literal('summarize'), instructions: z.string().nullish() }).nullish(),
  context_management: object({
    edits: z
      .array(z.looseObject({ type: z.string(), trigger: z.looseObject({ value: z.int() }).nullish() }))
      .default([]),
  }).nullish(),
  diagnostics: object({ previous_message_id: z.string().nullish() }).nullish(),
  metadata: object({ user_id: z.string().nullish() }).optional(),
  inference_geo: z.enum(['global', 'us']).nullish(),
  service_tier: z.enum(['auto', 'standard_only']).optional(),
  stop_sequences: z.array(z.string()).optional(),
  stream: z.boolean().optional(),
  ...cacheable,
});
export type Body = z.infer<typeof Body>;

export function parseJson(text: string): Record<string, unknown> {
  // Dropping each escaped backslash and each whole pair first leaves only the halves.
  const lone = /\\ud[89a-f]/i;
  const hasLone = lone.test(text) && lone.test(text.replace(/\\\\|\\ud[89ab]..\\ud[c-f]../gi, '_'));
  refuseIf(hasLone, 'The request body is not valid JSON: no low surrogate in string');
  try {
    return anyObject.parse(JSON.parse(text));
  } catch {
    throw new Refusal('The request body is not valid JSON: expected an object');
  }
}

/** `lenient` drops the fields that the simulator does not know, where it would refuse them. */
export function parseBody(json: unknown, lenient: boolean): Body {
  const parsed = Body.safeParse(json, { error: (issue) => (issue.input === undefined ? 'Field required' : undefined) });
  if (parsed.success) return parsed.data;
  for (const issue of parsed.error.issues) {
    if (issue.code !== 'unrecognized_keys') throw new Refusal(`${issue.path.join('.')}: ${issue.message}`);
    refuseIf(!lenient, `${[...issue.path, issue.keys[0]].join('.')}: Extra inputs are not permitted`);
    const owner = issue.path.reduce((value, key) => Reflect.get(value, key) as object, json as object);
    for (const key of issue.keys) Reflect.deleteProperty(owner, key);
  }
  return parseBody(json, false);
}

export const blocksOf = <T extends Block['type']>(content: Block[], type: T): Extract<Block, { type: T }>[] =>
  content.filter((block): block is Extract<Block, { type: T }> => block.type === type);

/** The blocks, with each tool result's own blocks in its place. */
export const flatten = (content: Block[]): Block[] =>
  content.flatMap((block): Block[] => (block.type === 'tool_result' ? block.content : [block]));
