import type { ModelFacts } from './catalog.js';
import { refuseIf } from './error.js';
import { type Body, blocksOf } from './request.js';

const COMPACTION_BETA = 'compact-2026-09-04';
const EDIT_BETAS: Record<string, string> = {
  compact_20260112: 'compact-2026-01-12',
  clear_tool_uses_20250919: 'context-management-2025-06-27',
  clear_thinking_20251015: 'context-management-2025-06-27',
};
const BINDING_BETA = 'thinking-binding-controls-2026-08-01';
const TASK_BUDGET_BETA = 'task-budgets-2026-03-13';
const UPDATES_BETA = 'thinking-display-updates-2026-08-18';
const KNOWN_BETAS = new Set([
  UPDATES_BETA,
  COMPACTION_BETA,
  BINDING_BETA,
  TASK_BUDGET_BETA,
  ...Object.values(EDIT_BETAS),
  'context-1m-2025-08-07',
  'interleaved-thinking-2025-05-14',
  'model-context-window-exceeded-2025-08-26',
  'structured-outputs-2025-11-13',
  'token-counting-2024-11-01',
]);

export const thinks = ({ thinking }: Body, facts: ModelFacts): boolean =>
  thinking ? thinking.type !== 'disabled' : facts.version >= 5;

export const thinkingOptions = ({ thinking }: Body): Partial<Extract<Body['thinking'], { type: 'enabled' }>> =>
  thinking && thinking.type !== 'disabled' ? { display: thinking.display, block_binding: thinking.block_binding } : {};

const forcesTool = (body: Body): boolean => body.tool_choice?.type === 'any' || body.tool_choice?.type === 'tool';

export function checkBetas(body: Body, betas: string[]): void {
  for (const beta of betas) {
    refuseIf(!KNOWN_BETAS.has(beta), `Unexpected value(s) \`${beta}\` for the \`anthropic-beta\` header.`);
  }
  const needs = (used: unknown, field: string, beta = ''): void =>
    refuseIf(used && !betas.includes(beta), `${field}: Extra inputs are not permitted without the beta ${beta}`);
  needs(body.compaction, 'compaction', COMPACTION_BETA);
  needs(
    body.messages.some(({ content }) => blocksOf(content, 'compaction').length),
    'messages',
    COMPACTION_BETA,
  );
  needs(thinkingOptions(body).block_binding, 'thinking.block_binding', BINDING_BETA);
  needs(thinkingOptions(body).display === 'updates', 'thinking.display', UPDATES_BETA);
  needs(body.output_config?.task_budget, 'output_config.task_budget', TASK_BUDGET_BETA);
  for (const { type } of body.context_management?.edits ?? []) needs(true, 'context_management', EDIT_BETAS[type]);
}

export function checkParameters(body: Body, facts: ModelFacts): void {
  const { max_tokens: maxTokens, thinking, tool_choice: choice } = body;
  const { effort, format } = body.output_config ?? {};
  refuseIf(
    maxTokens > facts.maxOutput,
    `max_tokens: ${maxTokens} > ${facts.maxOutput}, which is the maximum allowed number of output tokens for ${facts.id}`,
  );
  refuseIf(
    maxTokens === 0 && (body.stream || thinking?.type === 'enabled' || format || forcesTool(body)),
    'max_tokens: 0 cannot be used with streaming, enabled thinking, an output format or a forced tool',
  );
  refuseIf(
    effort && !facts.efforts.includes(effort),
    `This model does not support effort level '${effort}'. Supported levels: ${facts.efforts.join(', ') || 'none'}.`,
  );
  if (thinking) {
    const unsupported = `"thinking.type.${thinking.type}" is not supported for this model`;
    const needsLowEffort = thinking.type !== 'adaptive' && facts.version >= 5 && facts.id !== 'claude-sonnet-5';
    refuseIf(!facts.thinkingTypes.includes(thinking.type), unsupported);
    refuseIf(needsLowEffort && (effort === 'xhigh' || effort === 'max'), `${unsupported} at effort '${effort}'`);
  }
  if (thinking?.type === 'enabled') {
    refuseIf(thinking.budget_tokens >= maxTokens, '`max_tokens` must be greater than `thinking.budget_tokens`');
    refuseIf(forcesTool(body), 'Thinking may not be enabled when tool_choice forces tool use.');
  }
  refuseIf(
    forcesTool(body) && !facts.takesForcedChoice,
    'tool_choice: type "tool" and "any" are not supported for this model.',
  );
  refuseIf(
    choice?.type === 'tool' && !body.tools.some(({ name }) => name === choice.name),
    'tool_choice.name: no such tool is offered',
  );
  checkContextManagement(body, facts);
}

function checkContextManagement(body: Body, facts: ModelFacts): void {
  const { format, task_budget: taskBudget } = body.output_config ?? {};
  if (body.compaction) {
    refuseIf(!facts.compacts, 'compaction: This model does not support compaction.');
    refuseIf(
      body.context_management || body.stop_sequences?.length || format || forcesTool(body) || taskBudget?.remaining,
      'compaction: cannot be combined with context_management, stop_sequences, an output format, a forced tool or task_budget.remaining',
    );
    refuseIf(
      body.messages.every(({ content }) => content.every(({ type }) => type === 'compaction')),
      'compaction: there is nothing to summarize',
    );
  }
  for (const [index, { type, trigger }] of (body.context_management?.edits ?? []).entries()) {
    const at = `context_management.edits.${index}`;
    refuseIf(type === 'clear_thinking_20251015' && index > 0, `${at}: clear_thinking must be the first edit`);
    if (type !== 'compact_20260112') continue;
    refuseIf(!facts.compacts, `${at}: This model does not support compaction.`);
    refuseIf(trigger && trigger.value < 50_000, `${at}.trigger.value: must be at least 50000`);
    refuseIf(
      body.messages[0]?.content[0]?.type === 'compaction',
      `${at}: cannot be used with a signed compaction block`,
    );
  }
}
