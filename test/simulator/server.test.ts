import { expect, test } from 'vitest';
import { broken, httpError, stopped } from '../../simulator/faults.js';
import { bash } from '../../simulator/turns.js';
import { BASE, clientOf, context, image, simulate, tool } from './client.js';

const user = (...content: object[]) => ({ role: 'user', content });
const text = (words: string, more = {}) => ({ type: 'text', text: words, ...more });
const cached = (ttl = '5m') => ({ cache_control: { type: 'ephemeral', ttl } });
const CALL = { role: 'assistant', content: [{ type: 'tool_use', id: 't', name: 'bash', input: {} }] };
const COMPACT = { betas: ['compact-2026-09-04'], compaction: { type: 'summarize' } };

test.each([
  ['temperature: Extra inputs', { temperature: 1 }],
  ['messages.0.content.0.x: Extra inputs', { messages: [user(text('a', { x: 1 }))] }],
  ['max_tokens: Field required', { max_tokens: undefined }],
  ['no low surrogate', { system: 'a\ud83d' }],
  ['Unexpected value', { betas: ['made-up'] }],
  ['without the beta', { compaction: COMPACT.compaction }],
  ['does not support compaction', { ...COMPACT, model: 'claude-haiku-5-5' }],
  ['maximum allowed number', { max_tokens: 128_001 }],
  ['prompt is too long', { model: 'claude-haiku-4-5', system: 'a'.repeat(600_001) }],
  ['non-whitespace', { messages: [user(text(' '))] }],
  ['prefill', { messages: [...BASE.messages, { role: 'assistant', content: 'I' }] }],
  ['without `tool_result`', { messages: [...BASE.messages, CALL, user(text('a'))] }],
  ['unexpected `tool_use_id`', { messages: [user({ type: 'tool_result', tool_use_id: 't' })] }],
  ['must be unique', { tools: [tool('a'), tool('a')] }],
  ['additionalProperties', { tools: [{ ...tool('a'), strict: true }] }],
  ['are not supported for this model', { tools: [tool('a')], tool_choice: { type: 'any' } }],
  ['thinking.type.disabled', { thinking: { type: 'disabled' } }],
  ['effort level', { model: 'claude-opus-4-6', output_config: { effort: 'xhigh' } }],
  ['maximum of 4', { system: Array(4).fill(text('a', cached())), ...cached() }],
  ['must not come after', { system: [text('a', cached())], ...cached('1h') }],
  ['dimensions exceed', { messages: [user(await image(8001, 1))] }],
  ['2000 pixels', { messages: [user(...Array(21).fill(await image(2001, 1)))] }],
  ['appears to be image/png', { messages: [user(await image(1, 1, 'image/jpeg'))] }],
  ['404', { model: 'claude-nope' }],
])('refuses with "%s"', async (message, params) => {
  const { ask, simulator } = await simulate();
  await expect(ask(params)).rejects.toThrow(message);
  expect([simulator.refusals.length, simulator.billUsd]).toEqual([1, 0]);
});

test('serves models, token counts and whole replies, to the right key only', async () => {
  const { client, simulator } = await simulate(undefined, { apiKey: 'dummy', lenient: true });
  expect((await client.beta.models.retrieve(BASE.model)).capabilities?.compaction?.supported).toBe(true);
  const counted = { model: BASE.model, messages: [user(text('😀\\ud83d'), await image(280, 280))] };
  expect(await client.messages.countTokens(counted as never)).toEqual({ input_tokens: 104 });
  const reply = await client.beta.messages.create({ ...BASE, novel: 1, betas: ['novel'] } as never);
  expect(reply.content).toMatchObject([{ type: 'thinking', thinking: '' }, text('Hi')]);
  await expect(clientOf(simulator.url, 'wrong').ask()).rejects.toMatchObject({ status: 401 });
});

test('thinking is bound to all that came before it, and only the oldest or newest may go', async () => {
  const { ask } = await simulate(() => ({ ...bash('ls'), redactedThinking: true }));
  const step = context(ask, 'Go.', [tool('bash')]);
  for (let turn = 0; turn < 3; turn++) await step.turn();
  const without = (at: number) => ({
    messages: step.messages.map((message, index) =>
      index === at ? { ...message, content: (message.content as []).slice(2) } : message,
    ),
  });
  for (const at of [1, 5]) await step.peek(without(at));
  await expect(step.peek(without(3))).rejects.toThrow('different conversation');
  await expect(step.peek({ system: 'New.' })).rejects.toThrow('different conversation');
});

test('the cache bills writes and reads, and expires by the clock', async () => {
  let minutes = 0;
  const { ask, simulator } = await simulate(undefined, { now: () => minutes * 60_000 });
  const long = text('abc'.repeat(1000));
  for (minutes of [0, 4, 8, 14]) await ask({ messages: [user(long)], ...cached() });
  await ask({ messages: [user(long, ...Array(20).fill(text('a')))], ...cached('1h') });
  await ask({ messages: [user(long, ...Array(19).fill(text('b')))], ...cached() });
  await ask(cached());
  expect(
    simulator.calls.map(({ usage }) => [usage.input, usage.cacheWrite5m, usage.cacheWrite1h, usage.cacheRead]),
  ).toEqual([
    [0, 1000, 0, 0],
    [0, 0, 0, 1000],
    [0, 0, 0, 1000],
    [0, 1000, 0, 0],
    [0, 0, 1020, 0],
    [0, 19, 0, 1000],
    [2, 0, 0, 0],
  ]);
  expect(simulator.calls[0]?.usd).toBeCloseTo(0.00502, 8);
});

test('a compaction is signed, and billed under iterations', async () => {
  const { ask } = await simulate();
  const { content, usage } = await ask(COMPACT);
  expect(usage).toMatchObject({ input_tokens: 0, iterations: [{ type: 'compaction', input_tokens: 2 }] });
  const messages = [{ role: 'assistant', content: [{ ...content[0], content: 'Other.' }] }, ...BASE.messages];
  await expect(ask({ betas: COMPACT.betas, messages })).rejects.toThrow('compaction_content_mismatch');
});

test('max_tokens cuts a call short', async () => {
  const { ask } = await simulate(() => bash('x'.repeat(300)));
  expect(await ask({ max_tokens: 20 })).toMatchObject({ stop_reason: 'max_tokens', usage: { output_tokens: 20 } });
});

test.each(['max_tokens', 'refusal', 'pause_turn', 'novel'])('stops for %s', async (reason) => {
  const { ask } = await simulate(() => stopped(reason));
  expect((await ask()).stop_reason).toBe(reason);
});

test.each(['error-event', 'dropped-socket', 'early-eof', 'invalid-json', 'silence'] as const)(
  'breaks by %s',
  async (kind) => {
    const hangUp = new AbortController();
    const { ask, simulator } = await simulate(() => {
      if (kind === 'silence') setTimeout(() => hangUp.abort(), 300);
      return broken(kind);
    });
    await expect(ask({}, { signal: hangUp.signal })).rejects.toThrow();
    await expect.poll(() => simulator.calls).toMatchObject([{ delivered: false }]);
  },
);

test('a scripted error carries its code and is neither billed nor a refusal', async () => {
  const { ask, simulator } = await simulate(() => httpError(429, { errorCode: 'enforced_spend_limit_reached' }));
  await expect(ask()).rejects.toMatchObject({ status: 429, errorCode: 'enforced_spend_limit_reached' });
  expect([simulator.calls, simulator.refusals]).toEqual([[], []]);
});

test('a waiting stream shows progress, and its thinking can be sent back', async () => {
  let release = () => {};
  const seen = new Promise<void>((resolve) => (release = resolve));
  const { client, ask } = await simulate(() => seen.then(() => ({ text: 'Hi' })), { keepAliveMs: 5 });
  const { content } = await client.beta.messages
    .stream(BASE as never)
    .on('thinking', release)
    .finalMessage();
  const reply = await ask({ messages: [...BASE.messages, { role: 'assistant', content }, ...BASE.messages] });
  expect(reply.stop_reason).toBe('end_turn');
});
