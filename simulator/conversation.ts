// A request as the agent protocol sees it.
import { type Block, type Body, blocksOf, flatten, type Message } from './api/request.js';

export const FINISHING_TOOLS = {
  plan: 'submit_spec',
  propose: 'propose_contract',
  review: 'review_contract',
  generate: 'submit_work',
  evaluate: 'submit_verdict',
} as const;

/** `app` is any request that offers no finishing tool, such as one from an agent inside a built app. */
export const STEPS = ['plan', 'propose', 'review', 'generate', 'evaluate', 'app'] as const;
export type Step = (typeof STEPS)[number];

export const HANDOFF_TOOL = 'write_handoff';

export interface Conversation {
  body: Body;
  step: Step;
  /** From the line `Step: KEY`, unique in a build; empty where there is none. */
  key: string;
  /** All text before the model's first reply in this context, a compaction summary included. */
  opening: string;
  /** What the model has said in this context. */
  replies: Message[];
  /** What has arrived since its last reply. */
  news: Block[];
  /** What the harness wants in place of more work. */
  wants?: 'handoff' | 'summary';
}

export const textOf = (content: Block[]): string =>
  flatten(content)
    .flatMap((block) => (block.type === 'text' ? block.text : block.type === 'compaction' ? (block.content ?? '') : []))
    .join('\n');

export const callsTool = ({ content }: Message, tool: string): boolean =>
  blocksOf(content, 'tool_use').some(({ name }) => name === tool);

const isReply = ({ role, content }: Message): boolean =>
  role === 'assistant' && content.some(({ type }) => type !== 'compaction');

export function readConversation(body: Body): Conversation {
  const { messages, tools } = body;
  const offers = (tool: string): boolean => tools.some(({ name }) => name === tool);
  const firstReply = messages.findIndex(isReply);
  const before = firstReply < 0 ? messages : messages.slice(0, firstReply + 1);
  const opening = textOf(
    before.flatMap((message) => (isReply(message) ? blocksOf(message.content, 'compaction') : message.content)),
  );
  const news = messages.slice(messages.findLastIndex(isReply) + 1).flatMap(({ content }) => content);
  const handoff = firstReply >= 0 && offers(HANDOFF_TOOL) && textOf(news).includes(HANDOFF_TOOL);
  return {
    body,
    step: STEPS.find((step) => step !== 'app' && offers(FINISHING_TOOLS[step])) ?? 'app',
    key: /^Step: (\S+)/m.exec(opening)?.[1] ?? '',
    opening,
    replies: messages.filter(isReply),
    news,
    wants: body.compaction ? 'summary' : handoff ? 'handoff' : undefined,
  };
}
