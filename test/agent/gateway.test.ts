import { once } from 'node:events';
import { createServer } from 'node:net';
import Anthropic from '@anthropic-ai/sdk';
import { expect, onTestFinished, test } from 'vitest';
import { openGateway } from '../../core/agent/gateway.js';
import { say } from '../../simulator/turns.js';
import { loopWith } from './support.js';

const question = { model: 'claude-haiku-5-5', max_tokens: 4000, messages: [{ role: 'user', content: 'Hello' }] };

async function appWithGateway(budgetUsd = 1) {
  const loop = await loopWith([], { app: [say('Hello, app.')] });
  const gateway = openGateway(await loop.attempt({ budgetUsd }));
  const server = createServer(Object.values(gateway.services)[0]).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => gateway.close().finally(() => server.close()));
  const client = (apiKey = gateway.env.ANTHROPIC_API_KEY) =>
    new Anthropic({ apiKey, baseURL: `http://127.0.0.1:${server.address().port}`, maxRetries: 0 });
  return { ...loop, client };
}

test("an app's calls, streamed or not, are answered and charged to the build", async () => {
  const { client, records, simulator } = await appWithGateway();
  for (const reply of [
    await client().messages.create(question),
    await client().messages.stream(question).finalMessage(),
  ]) {
    expect(reply.content.at(-1).text).toBe('Hello, app.');
  }
  expect(await records.spend()).toMatchObject({
    costUsd: expect.closeTo(simulator.billUsd, 8),
    lines: [{ role: 'app', calls: 2 }],
  });
});

test.each([
  ['a model without a price', { model: 'mystery-1' }, 400],
  ['a server tool', { tools: [{ type: 'web_search_20250305', name: 'web_search' }] }, 400],
  ['a message that is no object', { messages: ['Hello'] }, 400],
  ['a premium tier', { speed: 'fast' }, 400],
  [
    'an image by URL',
    {
      messages: [
        { role: 'user', content: [{ type: 'image', source: { type: 'url', url: 'https://example.test/a.png' } }] },
      ],
    },
    400,
  ],
  ['more than the budget holds', { model: 'claude-fable-5-2', max_tokens: 20_000 }, 402],
])('%s never reaches the provider', async (_name, change, status) => {
  const { client, told } = await appWithGateway(0.5);
  await expect(client().messages.create({ ...question, ...change })).rejects.toMatchObject({ status });
  expect(told).toEqual([]);
});

test('another token is refused', async () => {
  const { client } = await appWithGateway();
  await expect(client('guess').messages.create(question)).rejects.toMatchObject({ status: 401 });
});
