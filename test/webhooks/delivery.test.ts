import { serialize } from 'node:v8';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { after, say } from '../../simulator/turns.js';
import { startEndpoint, TINY_CAP, WEBHOOK_SECRET } from '../batch/support.js';
import { startService, until } from '../support/service.js';

let service, endpoint;

/** The endpoint treats each build as its title says. */
function answer({ id, data }, response) {
  const { title } = data.build;
  if (title.includes('silent')) return;
  if (title.includes('gone')) response.statusCode = 410;
  if (title.includes('moved') && endpoint.about(id).length === 1) response.writeHead(307, { location: '/elsewhere' });
  response.end();
}

beforeAll(async () => {
  endpoint = await startEndpoint(answer);
  service = await startService({ env: { ...endpoint.env, AUTOBUILD_URL: 'https://builds.example/' } });
});
afterAll(async () => {
  endpoint.close();
  await service.stop();
});

const waiting = (tag) => service.start(tag, {}, { budgetUsd: TINY_CAP });
const heard = (id, type, count = 1) => until(type, () => endpoint.about(id, type)[count - 1]);
const handleOf = async (id) => (await service.temporal()).workflow.getHandle(`webhook-${id}`);

describe.concurrent('a webhook', () => {
  test('tells of each wait with its card, and of the end', async () => {
    const id = await waiting('<!channel> at https://evil.example');
    const { card } = await service.settled(id);
    const { text, data } = await heard(id, 'build.waiting');
    expect(data).toMatchObject({ url: `https://builds.example/builds/${id}`, card, build: { id, status: 'waiting' } });
    expect(text).toContain(`Spent: ${card.spend}`);
    expect(text.replace(data.url, '')).not.toMatch(/<!|:\/\/|evil\.example/);

    await service.signal(id, 'steer', 'Guidance is no news.');
    await service.answer(id, 'retry');
    await service.answer(id, 'abandon');
    await heard(id, 'build.abandoned');
    await heard(id, 'build.waiting', 2);
    expect(
      endpoint
        .about(id)
        .map((one) => one.id.slice(id.length))
        .sort(),
    ).toEqual(['-end', '-wait-1', '-wait-2']);
  });

  test('warns of the cost in the middle of a step', async () => {
    const hang = ({ signal }) => new Promise((resolve) => signal.addEventListener('abort', resolve));
    const script = { plan: [[say('Let me think.'), after(hang, say('Still thinking.'))]] };
    const id = await service.start('dear-build', script, { density: 'lean', warnUsd: 0.0001 });
    expect((await heard(id, 'build.warning')).data.build).toMatchObject({ status: 'running', phase: 'plan' });
    await service.api.decide(id, 'abandon');
    await heard(id, 'build.abandoned');
    expect(endpoint.about(id, 'build.warning')).toHaveLength(1);
  });

  test('follows no redirect, is sent again unchanged, and leaves no secret in Temporal', async () => {
    const id = await waiting('moved');
    const second = await heard(id, 'build.waiting', 2);
    expect(endpoint.about(id)).toEqual([second, second]);
    expect(second.path).toBe('/hooks/secret-path');
    const handle = await handleOf(second.id);
    await handle.result();
    const history = serialize(await handle.fetchHistory()).toString();
    expect(history).toContain('answered 307');
    expect(history).toContain('build.waiting');
    for (const secret of [WEBHOOK_SECRET.slice(6), 'secret-path'])
      expect(history + service.log()).not.toContain(secret);
  });

  test('is given up when the endpoint says that it is gone', async () => {
    const { id } = await heard(await waiting('gone'), 'build.waiting');
    await expect((await handleOf(id)).result()).rejects.toThrow('failed');
    expect(endpoint.about(id)).toHaveLength(1);
  });

  test('that gets no answer does not hold up its build', async () => {
    const id = await waiting('silent');
    const unanswered = await heard(id, 'build.waiting');
    expect(await service.answer(id, 'abandon')).toMatchObject({ status: 'abandoned' });
    expect((await (await handleOf(unanswered.id)).describe()).status.name).toBe('RUNNING');
  });
});
