import Anthropic from '@anthropic-ai/sdk';
import sharp from 'sharp';
import { onTestFinished } from 'vitest';
import type { Model } from '../../simulator/model.js';
import { type SimulatorOptions, startSimulator } from '../../simulator/server.js';

export const BASE = { model: 'claude-opus-5-6', max_tokens: 4000, messages: [{ role: 'user', content: 'Hello' }] };

export const tool = (name: string, more = {}) => ({ name, input_schema: { type: 'object', ...more } });

export function clientOf(baseURL: string, apiKey = 'dummy') {
  const client = new Anthropic({ baseURL, apiKey, maxRetries: 0 });
  const ask = (params = {}, options = {}) =>
    client.beta.messages.stream({ ...BASE, ...params } as never, options).finalMessage();
  return { client, ask };
}

/** A simulator that lives as long as the test, and the real SDK pointed at it. */
export async function simulate(model: Model = () => ({ text: 'Hi' }), options: Partial<SimulatorOptions> = {}) {
  const simulator = await startSimulator({ model, ...options });
  onTestFinished(() => simulator.close());
  return { simulator, ...clientOf(simulator.url) };
}

/** One context of an agent step, kept as a harness would keep it. */
export function context(ask: ReturnType<typeof clientOf>['ask'], opening: string, tools: object[], params = {}) {
  const messages: { role: string; content: unknown }[] = [{ role: 'user', content: opening }];
  const peek = (more = {}) => ask({ tools, messages, ...params, ...more });
  const turn = async (result: unknown = 'ok', note?: string) => {
    const reply = await peek();
    const calls = reply.content.filter((block) => block.type === 'tool_use');
    const results = calls.map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content: result }));
    const text = note ?? (calls.length ? undefined : 'Go on.');
    messages.push(
      { role: 'assistant', content: reply.content },
      { role: 'user', content: text ? [...results, { type: 'text', text }] : results },
    );
    return inputOf(reply);
  };
  return { messages, peek, turn };
}

export const inputOf = (reply: Anthropic.Beta.BetaMessage) =>
  reply.content.find((block) => block.type === 'tool_use')?.input as Record<string, unknown> | undefined;

export async function image(width: number, height: number, type = 'image/png') {
  const png = await sharp({ create: { width, height, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
  return { type: 'image', source: { type: 'base64', media_type: type, data: png.toString('base64') } };
}
