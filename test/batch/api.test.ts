import { expect, test } from 'vitest';
import { newKey, refusal, serve, temporal } from '../api/service.js';
import { until } from '../support/service.js';

test('all that is wrong is named by line, and nothing is stored', async () => {
  const { red, store } = await serve();
  const lines = [
    'Fine',
    '{"prompt":"A","model":"gpt"}',
    '',
    '{"prompt":"B","budgetUsd":500}',
    '{"prompt":"C","team":"blue"}',
  ];
  const builds = [...lines, '{"prompt":"D","from":"build-0"}', '{'].join('\n');
  const { status, errors } = await red.startBatch({ builds, totalUsd: 200 }).catch((error) => error);
  expect(status).toBe(400);
  expect(errors.map((error) => error.split(/: | \(/, 2).join(' '))).toEqual([
    'line 2 model',
    'line 4 budgetUsd',
    'line 5 team',
    'line 6 from',
    'line 7 is not valid JSON',
  ]);
  expect([await store.list('builds'), await store.list('batches')]).toEqual([[], []]);
});

test('a key gives one batch, however the file was saved, and no other', async () => {
  const { red } = await serve();
  const key = newKey();
  const send = (builds) => red.startBatch({ builds, totalUsd: 200 }, key);
  const [one, other] = await Promise.all([send('A timer\nA timer'), send('\uFEFFA timer\r\n\r\nA timer\r\n')]);
  expect(other).toEqual(one);
  expect(await refusal(send('A timer\nA clock'))).toMatch(/^422/);
  expect((await red.list()).builds.map(({ id }) => id).sort()).toEqual(one.builds.toSorted());
});

test("a team sees and decides only its own batches, and its builds in the operator's", async () => {
  const { operator, red, blue } = await serve();
  const own = await red.startBatch({ builds: ['A timer'], totalUsd: 200 });
  const shared = await operator.startBatch({ builds: [{ prompt: 'A clock', team: 'blue' }], totalUsd: 200 });
  for (const call of [blue.batch, blue.abandonBatch, (id) => blue.raiseBatch(id, 300)])
    expect(await refusal(call(own.id))).toMatch(/^404/);
  expect(await refusal(red.raiseBatch(own.id, 100))).toMatch(/^409 .*at least \$200/);
  expect((await blue.batches()).batches).toEqual([]);
  expect((await blue.list()).builds).toMatchObject([{ status: 'queued', parent: shared.id }]);
  const first = await operator.batches({ limit: 1 });
  const second = await operator.batches({ limit: 1, cursor: first.next });
  expect([first.batches[0].id, second.batches[0].id, second.next]).toEqual([shared.id, own.id, null]);
});

test('a queued build stays queued for as long as its batch lives', async () => {
  const { red, records } = await serve();
  const { id, builds } = await red.startBatch({ builds: ['A timer'], totalUsd: 200 });
  // At this age, a build of its own that has no workflow reads as failed.
  const { order } = records(builds[0]);
  await order.write({ ...(await order.read()), createdAt: '2020-01-01T00:00:00.000Z' });
  expect((await red.build(builds[0])).status).toBe('queued');
  await temporal.client.workflow.getHandle(id).terminate();
  await until('the batch to fail', async () => (await red.batch(id)).status === 'failed');
  await expect.poll(async () => (await red.build(builds[0])).status).toBe('failed');
});
