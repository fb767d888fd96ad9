import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaNode } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { packagePath } from '../../core/package-root.js';
import { after, bash } from '../../simulator/turns.js';
import { tempFolder } from '../support/folders.js';
import { gate, startService, until } from '../support/service.js';
import { quickBuild, startEndpoint, TINY_CAP } from './support.js';

let service, api, endpoint;
beforeAll(async () => {
  endpoint = await startEndpoint();
  service = await startService({ env: { ...endpoint.env, AUTOBUILD_TEAM_TOKENS: 'red:red-team-test-token' } });
  api = service.api;
});
afterAll(async () => {
  await service.stop();
  endpoint.close();
});

const start = (builds, totalUsd, budgetUsd, concurrency = 1) =>
  api.startBatch({ builds, totalUsd, concurrency, defaults: { density: 'minimal', budgetUsd } });
const once = (id, wanted) =>
  until(`${id} to be ${wanted}`, async () => {
    const batch = await api.batch(id);
    return wanted(batch) && batch;
  });
const handleOf = async (id) => (await service.temporal()).workflow.getHandle(id);

const ROOM_FOR_ONE = ['--total', '0.01', '--budget', String(TINY_CAP), '--density', 'minimal'];
const autobuild = (...args) =>
  execaNode(packagePath('dist/cli/main.js'), args, { env: service.env, nodeOptions: [], reject: false });

/** A build whose first model call never returns. */
function hanging(tag) {
  const [reached, hungUp] = [gate(), gate()];
  const hang = ({ signal }) => (reached.open(), signal.addEventListener('abort', hungUp.open), hungUp.opened);
  service.model.add(tag, quickBuild(after(hang, bash('true'))));
  return { reached: reached.opened, hungUp: hungUp.opened };
}

describe.concurrent('a batch', () => {
  test("starts a build with what another left over, under its team's fairness key", async () => {
    service.model.add('leftover-one', quickBuild());
    service.model.add('leftover-two', quickBuild());
    const { id, builds } = await start('leftover-one\n{"prompt": "leftover-two", "team": "red"}', 9, 5, 2);
    for (const build of builds) expect(await service.settled(build)).toMatchObject({ card: null, verdict: 'PASS' });
    const batch = await once(id, ({ status }) => status === 'finished');

    const { costUsd } = await api.usage({ parent: id });
    expect(costUsd).toBeGreaterThan(0);
    expect(batch).toMatchObject({
      counts: { shipped: 2 },
      costUsd: expect.closeTo(costUsd, 6),
      freeUsd: expect.closeTo(9 - costUsd, 6),
    });
    const second = await handleOf(builds[1]);
    const { startTime, parentExecution, priority } = await second.describe();
    expect(startTime.getTime()).toBeGreaterThan(Date.parse((await api.build(builds[0])).updatedAt));
    expect([parentExecution.workflowId, priority.fairnessKey]).toEqual([id, 'red']);
    const steps = (await second.fetchHistory()).events
      .map((event) => event.activityTaskScheduledEventAttributes)
      .filter((task) => ['generate', 'evaluate'].includes(task?.activityType.name));
    expect(steps[0].priority.fairnessKey).toBe('red');
    expect(steps.map((task) => task.priority?.priorityKey || 3)).toEqual([4, 3]);
    await until('the webhook', () => endpoint.about(id, 'batch.finished').length);
  });

  test('holds every retry to its total, says when nothing fits, and goes on once the total is raised', async () => {
    service.model.add('dry-one', quickBuild());
    const { id, builds } = await start(['dry-one', 'dry-two', { prompt: 'dry-three', budgetUsd: 1 }], 1, TINY_CAP);
    // With one slot, the second starts only because the first gives it up while it waits.
    expect(await once(id, ({ status }) => status === 'waiting')).toMatchObject({
      waitingFor: 'budget',
      counts: { waiting: 2, queued: 1 },
      freeUsd: expect.closeTo(0.98),
      text: expect.stringContaining('$1.02 starts one'),
    });
    await until('the webhook', () => endpoint.about(id, 'batch.waiting').length);

    const refusals = () => service.events(builds[0], 'ignored');
    await service.signal(builds[0], 'retry', { budgetUsd: 6 });
    expect((await until('the refusal', async () => (await refusals())[0])).text).toContain('total to $6.01');
    // A busy machine can take longer to refuse than the API waits.
    const answer = await api.decide(builds[0], 'retry', { budgetUsd: 5 }).catch((error) => error);
    expect([409, 'waiting']).toContain(answer.status);
    await until('the second refusal', async () => (await refusals())[1]);
    expect(await api.build(builds[0])).toMatchObject({ budgetUsd: TINY_CAP, card: { wait: 1 } });

    // The new money goes to the build that asked, although the queued one would fit in it.
    await service.signal(id, 'raise', 5.01);
    expect(await once(id, ({ totalUsd }) => totalUsd > 1)).toMatchObject({ counts: { queued: 1 } });
    service.model.add('dry-three', quickBuild());
    expect(await service.answer(builds[0], 'retry', { budgetUsd: 5 })).toMatchObject({ status: 'shipped' });
    expect(await once(id, ({ counts }) => counts.shipped === 2)).toMatchObject({ waitingFor: 'builds' });
    expect(endpoint.about(id, 'batch.waiting')).toHaveLength(1);
  });

  test('abandons a queued build alone, and then all the rest', async () => {
    const first = hanging('given-up');
    const { id, builds } = await start(['given-up', 'never-one', 'never-two'], 20, 5);
    await first.reached;
    await expect(api.decide(builds[1], 'pause')).rejects.toThrow('the build is queued');
    await api.decide(builds[1], 'abandon', { by: 'Ada' });
    expect(await service.settled(builds[1])).toMatchObject({ status: 'abandoned', costUsd: 0 });
    expect((await service.decisions(builds[1]))[0].by).toContain('Ada');
    expect(await api.build(builds[2])).toMatchObject({ status: 'queued', parent: id });

    await api.abandonBatch(id);
    await first.hungUp;
    expect(await once(id, ({ status }) => status === 'abandoned')).toMatchObject({ counts: { abandoned: 3 } });
    await expect((await handleOf(builds[2])).describe()).rejects.toThrow('not found');
  });

  test('takes back the share of a terminated build, less the call that it had in flight', async () => {
    const first = hanging('terminated-member');
    const { id, builds } = await start(['terminated-member', { prompt: 'successor', budgetUsd: TINY_CAP }], 20, 20);
    await first.reached;
    await (await handleOf(builds[0])).terminate();
    await first.hungUp;
    const batch = await once(id, ({ counts }) => counts.waiting === 1);
    const { status, heldUsd } = await api.build(builds[0]);
    expect([status, batch.counts.failed]).toEqual(['failed', 1]);
    expect(heldUsd).toBeGreaterThan(0);
    expect(batch.freeUsd).toBeLessThanOrEqual(20 - heldUsd - TINY_CAP + 1e-6);
    expect(batch.freeUsd).toBeGreaterThan(10);
    await until('the webhook', () => endpoint.about(builds[0], 'build.failed').length);
  });

  test('runs from a file on the command line, which ends with the builds by status and the bill', async () => {
    const file = join(tempFolder(), 'apps.txt');
    writeFileSync(file, '\uFEFFA timer\r\n\r\n{"prompt": "A clock", "model": "gpt"}\r\n{"prompt":\r\n');
    expect(await autobuild('batch', file, ...ROOM_FOR_ONE)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/^Nothing was started.*\n  line 3: model: .*\n  line 4: is not valid JSON/),
    });

    writeFileSync(file, 'A timer\nA clock\n');
    const { exitCode, stdout } = await autobuild('batch', file, ...ROOM_FOR_ONE);
    expect([exitCode, stdout]).toEqual([3, expect.stringContaining('Nothing more fits')]);
    expect(stdout).toMatch(/queued +1 .*\nwaiting \(budget\) +1 [^]*\$0.00 for 2 builds/);
    const [id] = /batch-[0-9a-f]{16}/.exec(stdout);
    await autobuild('batches', 'abandon', id);
    await once(id, ({ status }) => status === 'abandoned');
    const followed = await autobuild('batches', 'follow', id, '--json');
    expect(followed.exitCode).toBe(4);
    expect(JSON.parse(followed.stdout).rows).toMatchObject([{ status: 'abandoned' }, { status: 'abandoned' }]);
  });

  test('is followed through waits that end by their rule', async () => {
    const file = join(tempFolder(), 'apps.txt');
    writeFileSync(file, 'A timer\nA clock\n');
    const { stdout } = await autobuild('batch', file, ...ROOM_FOR_ONE, '--if-unanswered', 'abandon:2s', '--json');
    expect(JSON.parse(stdout)).toMatchObject({ status: 'finished', counts: { abandoned: 2 } });
  });

  test('keeps its builds and its books in a fresh history, and takes a cancellation as abandon', async () => {
    const { id, builds } = await start(['carried-one', 'carried-two', 'carried-three'], 2 * TINY_CAP, TINY_CAP, 2);
    await once(id, ({ waitingFor }) => waitingFor === 'budget');
    const handle = await handleOf(id);
    const { runId } = await handle.describe();
    await until('a fresh history', async () => {
      const { runId: current, historyLength } = await handle.describe();
      // One at a time, and no more than it takes: a history cannot close while signals keep arriving.
      for (let length = historyLength; current === runId && length <= 520; length += 4)
        await handle.signal('raise', 'plenty');
      return current !== runId;
    });
    await api.decide(builds[0], 'abandon');
    expect(await once(id, ({ counts }) => !counts.queued && !counts.running)).toMatchObject({
      counts: { abandoned: 1, waiting: 2 },
    });
    await handle.cancel();
    expect(await once(id, ({ status }) => status === 'abandoned')).toMatchObject({ counts: { abandoned: 3 } });
  });
});
