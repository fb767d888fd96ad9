import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { expect, onTestFinished, test } from 'vitest';
import { publish } from '../../activities/publish.js';
import { TASK_QUEUES } from '../../core/domain/workflow-names.js';
import { packagePath } from '../../core/package-root.js';
import { refusal, serve, temporal } from './service.js';

/** Runs the real workflow and publishes its states. With no worker for agents, a build stays in its first step. */
async function runWorkflows(store) {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const connection = await NativeConnection.connect({ address: temporal.address });
  const worker = await Worker.create({
    connection,
    taskQueue: TASK_QUEUES.control,
    workflowBundle: { codePath: packagePath('dist/workflow-bundle.js') },
    activities: { publish: (publication) => publish({ store }, publication) },
  });
  const running = worker.run();
  onTestFinished(async () => {
    worker.shutdown();
    await running;
    await connection.close();
  });
}

test('decisions reach the workflow, with or without a worker, and each wait is answered once', async () => {
  const api = await serve();
  const { id } = await api.red.start({ prompt: 'A timer' });
  expect(await refusal(api.red.decide(id, 'ship'))).toMatch(/^409 ship cannot apply: no round has been graded/);
  expect(await refusal(api.red.decide(id, 'steer'))).toMatch(/^400 guidance/);
  const paused = await api.call('POST', `/v1/builds/${id}/pause`);
  expect([paused.status, (await paused.json()).status]).toEqual([202, 'queued']);

  await runWorkflows(api.store);
  await expect.poll(async () => (await api.red.build(id)).waitingFor).toBe('paused');
  expect(await refusal(api.red.decide(id, 'retry', { wait: 2 }))).toMatch(/^409 .* the build is at wait 1/);
  const racedAt = Date.now();
  const racers = [1, 2].map(() => refusal(api.red.decide(id, 'retry', { by: 'Ada', guidance: 'Use blue' })));
  const outcomes = await Promise.all(racers);
  expect(outcomes).toContain('no refusal');
  // The API waits three seconds for the workflow's word. A loser who is not told by then still does not count.
  if (Date.now() - racedAt < 3000) expect(outcomes).toContainEqual(expect.stringMatching(/^409/));
  await expect.poll(async () => (await api.red.build(id)).waitingFor).toBeNull();
  expect(await refusal(api.red.decide(id, 'retry', { wait: 1 }))).toMatch(/^409/);

  await api.operator.decide(id, 'abandon');
  const deciders = [];
  await api.red.follow(id, (event) => event.type === 'decision' && deciders.push(event.by));
  expect(deciders).toEqual(['the operator', 'Ada (team red)', 'the operator']);
  expect((await api.red.brief(id)).guidance).toEqual(['Use blue']);
  expect(await refusal(api.red.decide(id, 'resume'))).toBe('409 resume cannot apply: the build has ended (abandoned).');
});
