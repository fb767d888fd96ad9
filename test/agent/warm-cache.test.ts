import { expect, test, vi } from 'vitest';
import { bash } from '../../simulator/turns.js';
import { done, loopWith } from './support.js';

const env = { AUTOBUILD_CACHE_REFRESH: '1s' };
const refreshes = ({ simulator }) => simulator.calls.filter(({ usage }) => usage.output === 0);

test('a long command has its prompt read again, and that is billed', async () => {
  const loop = await loopWith([bash('slow'), done], {
    env,
    onCommand: () =>
      vi.waitFor(() => {
        expect(refreshes(loop)).not.toEqual([]);
      }, 60_000),
  });
  expect(await loop.run()).toBe('done');

  const asked = loop.simulator.calls.find(({ usage }) => usage.output > 0).usage;
  expect(refreshes(loop)[0].usage).toMatchObject({ cacheRead: asked.cacheWrite5m, cacheWrite5m: 0 });
  expect(loop.simulator.refusals).toEqual([]);
  const spend = await loop.records.spend();
  expect(spend).toMatchObject({ heldUsd: 0, reservedUsd: expect.closeTo(0, 8) });
  expect(spend.costUsd).toBeCloseTo(loop.simulator.billUsd, 8);
});

test.each([
  ['for a model that thinks on a budget', { env, model: 'claude-opus-4-5' }],
  ['when it is turned off', { env: { AUTOBUILD_CACHE_REFRESH: '365d' } }],
])('there is no refresh %s', async (_when, options) => {
  const onCommand = () => new Promise((resolve) => setTimeout(resolve, 1500));
  const loop = await loopWith([bash('slow'), done], { ...options, onCommand });
  await loop.run();
  expect([...refreshes(loop), ...loop.simulator.refusals]).toEqual([]);
});
