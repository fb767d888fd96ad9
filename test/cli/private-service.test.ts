import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, test } from 'vitest';
import { ApiClient } from '../../api/client.js';
import { scriptedModel } from '../../simulator/script.js';
import { startSimulator } from '../../simulator/server.js';
import { after, say, spec } from '../../simulator/turns.js';
import { counterSpec } from '../support/counter.js';
import { API_KEY, gate, TOKEN, until } from '../support/service.js';
import { aloneWith, autobuild, launch } from './support.js';

const model = scriptedModel();
const simulator = await startSimulator({ model, apiKey: API_KEY });
afterAll(() => simulator.close());

const env = { ...(await aloneWith(simulator)), AUTOBUILD_TOKEN: TOKEN };
const api = new ApiClient(`http://127.0.0.1:${env.AUTOBUILD_PORT}`, TOKEN);
/** Newest first. */
const waiting = [];
const callsFor = (tag) => model.told.filter((told) => told.tag.endsWith(tag)).length;

/** A run whose planner takes two calls and then waits for approval. It is held in the first call. */
async function heldRun(tag) {
  const reply = gate();
  model.add(`A counter, ${tag}`, {
    plan: [[after(() => reply.opened, say('Thinking it over.')), spec(counterSpec())]],
  });
  const run = launch(env, ['run', `A counter, ${tag}`, '--approve-plan', '--out', 'my app']);
  const id = await run.buildId();
  await until('the first call', () => callsFor(tag));
  return { ...run, id, reply: reply.open };
}

test('Ctrl-C keeps the call in flight, and a second run takes the service over', async () => {
  const first = await heldRun('interrupted');
  const second = await heldRun('surviving');
  first.child.kill('SIGINT');
  await until('both to be paused', () => first.output.stderr.includes('Stopping once'));
  // A step looks for a pause twice a second.
  await sleep(1000);
  first.reply();
  second.reply();

  const interrupted = await first.ended;
  expect(interrupted.code).toBe(130);
  expect(interrupted.stderr).toContain(`autobuild follow ${first.id} --out 'my app'`);
  await second.shows(/for approval/);
  expect((await second.ended).code).toBe(3);
  expect([callsFor('interrupted'), callsFor('surviving')]).toEqual([1, 2]);

  const resumed = await autobuild(env, ['follow', first.id]);
  expect(resumed.stdout).toContain('for approval');
  expect(callsFor('interrupted')).toBe(2);
  waiting.push(second.id, first.id);
});

test('a build whose command was killed is paused by the next, and builds can be read without a key', async () => {
  const killed = await heldRun('orphaned');
  killed.child.kill('SIGKILL');
  await killed.ended;

  const decided = await autobuild(env, ['abandon', ...waiting]);
  expect(decided.stderr).toContain(`Paused the unfinished ${killed.id}`);
  const listed = await autobuild({ ...env, ANTHROPIC_API_KEY: '' }, ['list', '--status', 'abandoned', '--json']);
  expect(JSON.parse(listed.stdout).map(({ id }) => id)).toEqual(waiting);
  const resumed = await autobuild(env, ['follow', killed.id]);
  expect(resumed.stdout).toMatch(/pause, by autobuild[^]*for approval/);
});

test('no private service starts beside a batch that has builds in its queue', async () => {
  const server = launch(env, ['serve', '--no-worker']);
  await server.shows(/is ready/);
  const { id } = await api.startBatch({ builds: ['A counter, queued'], totalUsd: 100 });
  server.child.kill();
  await server.ended;

  const { code, stderr } = await autobuild(env, ['run', 'Another counter']);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`${id} has builds in its queue`)]);
  expect(simulator.refusals).toEqual([]);
});
