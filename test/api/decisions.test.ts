import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { expect, onTestFinished, test, vi } from 'vitest';
import { publish } from '../../activities/publish.js';
import { TASK_QUEUES } from '../../core/domain/workflow-names.js';
import { packagePath } from '../../core/package-root.js';
import { poll } from '../../core/poll.js';
import { refusal, serve, temporal } from './service.js';

vi.mock('../../core/poll.js', { spy: true });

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
  // The API waits only seconds for the workflow's word, which on a busy machine would leave the loser untold.
  const actual = await vi.importActual('../../core/poll.js');
  vi.mocked(poll).mockImplementation((read, isSettled) => actual.poll(read, isSettled, { forMs: 120_000 }));
  const racers = [1, 2].map(() => refusal(api.red.decide(id, 'retry', { by: 'Ada', guidance: 'Use blue' })));
  expect(await Promise.all(racers)).toEqual(expect.arrayContaining(['no refusal', expect.stringMatching(/^409/)]));

  await api.operator.decide(id, 'abandon');
  const deciders = [];
  await api.red.follow(id, (event) => event.type === 'decision' && deciders.push(event.by));
  expect(deciders).toEqual(['the operator', 'Ada (team red)', 'the operator']);
  expect((await api.red.brief(id)).guidance).toEqual(['Use blue']);
  expect(await refusal(api.red.decide(id, 'resume'))).toBe('409 resume cannot apply: the build has ended (abandoned).');
});
