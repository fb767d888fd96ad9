// The real workflow on a real Temporal. Its activities are stand-ins, since a hundred real steps would take too long.
import { activityInfo } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { expect, onTestFinished, test } from 'vitest';
import { BUILD_WORKFLOW, buildStart, TASK_QUEUES } from '../../core/domain/workflow-names.js';
import { packagePath } from '../../core/package-root.js';
import { startTestTemporal } from '../support/temporal.js';

const [SPRINTS, RETRIES] = [20, 45];

const order = {
  id: 'long-build',
  team: 'test',
  prompt: 'A large app.',
  createdAt: new Date().toISOString(),
  mode: 'app',
  density: 'full',
  task: 'build',
  without: [],
  maxRounds: 1,
  budgetUsd: 100,
  timeLimit: '6h',
};

const done = (result) => ({ kind: 'done', result });

test('many sprints and retries keep every history small, and no signal is lost between them', async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
  const temporal = await startTestTemporal();
  const connection = await NativeConnection.connect({ address: temporal.address });
  onTestFinished(() => connection.close().then(() => temporal.stop()));
  const handle = temporal.client.workflow.getHandle(order.id);
  const [sent, received] = [[], []];
  /** By activity, so that Temporal's own retry of one is not taken for a repeated step. */
  const steps = new Map();
  let sending = Promise.resolve();
  let last;

  /** Not awaited, so that signals land at every point of the workflow, also as it begins a new history. */
  function steer() {
    const text = `Guidance ${sent.length}`;
    sent.push(text);
    sending = sending.then(() => handle.signal('steer', text));
  }
  const step = (result) => async (input) => {
    const { workflowExecution, activityId } = activityInfo();
    steps.set(`${workflowExecution.runId} ${activityId}`, input.key);
    steer();
    return done(result(input));
  };
  const activities = {
    async publish({ state, guidance }) {
      guidance.forEach((text, at) => (received[state.guidanceCount - guidance.length + at] = text));
      last = state;
      if (state.wait) await handle.signal('retry', { wait: state.wait.id });
      return { costUsd: 0, workedMs: 0 };
    },
    agree: async () => done(undefined),
    ship: () => sending.then(() => done('commit')),
    plan: step(({ key }) => ({ plan: key, sprints: SPRINTS, negotiates: false })),
    generate: step(({ key }) => key),
    evaluate: step(({ state }) => {
      const number = (state.last?.number ?? 0) + 1;
      const fails = number <= RETRIES;
      const [verdict, failed] = fails ? ['FAIL', ['C1']] : ['PASS', []];
      return { number, sprint: state.sprint, verdict, score: 7, starts: true, passed: 1, failed, unproven: [] };
    }),
  };
  const workflowBundle = { codePath: packagePath('dist/workflow-bundle.js') };
  const [control, agents, evaluations] = await Promise.all([
    Worker.create({ connection, activities, taskQueue: TASK_QUEUES.control, workflowBundle }),
    Worker.create({ connection, activities, taskQueue: TASK_QUEUES.agents }),
    Worker.create({ connection, activities, taskQueue: TASK_QUEUES.evaluations }),
  ]);
  const started = await temporal.client.workflow.start(BUILD_WORKFLOW, buildStart(order));
  await control.runUntil(() => agents.runUntil(() => evaluations.runUntil(started.result())));

  expect(last).toMatchObject({ status: 'shipped', waitCount: RETRIES, shipped: { round: SPRINTS + RETRIES } });
  expect(steps.size).toBe(1 + 2 * (SPRINTS + RETRIES));
  expect(new Set(steps.values()).size).toBe(steps.size);
  // The last step's signal may come when the build is already being shipped.
  expect(received.slice(0, sent.length - 1)).toEqual(sent.slice(0, -1));

  const histories = [];
  for (let runId = started.firstExecutionRunId; runId;) {
    const run = temporal.client.workflow.getHandle(order.id, runId);
    const [{ historyLength, historySize }, { events }] = await Promise.all([run.describe(), run.fetchHistory()]);
    histories.push({ historyLength, historySize });
    runId = events.at(-1).workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
  }
  expect(histories.length).toBeGreaterThan(3);
  expect(Math.max(...histories.map(({ historyLength }) => historyLength))).toBeLessThan(1200);
  expect(Math.max(...histories.map(({ historySize }) => historySize))).toBeLessThan(1_000_000);
});
