// Each test spends most of its time waiting for Temporal to miss a heartbeat, so they run side by side.
import { execFileSync } from 'node:child_process';
import { readdirSync, renameSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { bash, check, create, propose, review, spec, submit, together, verdict } from '../../simulator/turns.js';
import { answerCheck, answerSpec, failingAnswer, workingAnswer, writeAnswer } from '../support/answer.js';
import { counterContract, counterSpec } from '../support/counter.js';
import { until } from '../support/service.js';
import { asker, fleetFor, hold, holdAsker } from './support.js';

const CLEAN_PASS = { status: 'shipped', verdict: 'PASS', rounds: [{ round: 1 }] };

const negotiated = () => ({
  plan: [[answerSpec()]],
  propose: [[propose(counterContract.slice(0, 1))]],
  review: [[review()]],
  ...workingAnswer(bash('echo first >> log.txt')),
});

/** Starts a build that is held in the last model call of `step`. */
async function heldIn(fleet, step) {
  const script = negotiated();
  const held = hold(script[step][0].pop());
  script[step][0].push(held.turn);
  const tag = `in-${step}`;
  const id = await fleet.start(tag, script, { density: 'full' });
  await held.reached;
  return { id, tag, release: held.release };
}

/** Holds a build in a command that has done half of its work, and that needs an installed package for the rest. */
async function heldInCommand(fleet) {
  const held = holdAsker();
  const turns = [
    together(
      create('/app/ask.mjs', asker('in-command')),
      create('/app/local/package.json', '{"name":"local","version":"1.0.0"}'),
      create('/app/local/index.js', "module.exports = 'installed';"),
      create('/app/package.json', '{"dependencies":{"local":"file:local"}}'),
      bash('npm install --no-audit'),
    ),
    bash(`echo once >> log.txt; node ask.mjs; node -p "require('local')" >> log.txt`),
  ];
  const id = await fleet.start('in-command', { ...workingAnswer(...turns), app: [[held.turn]] });
  await held.reached;
  return { id, release: held.release };
}

/** Holds round 2 between its replays: that of C1 is done, and that of C2 is running. */
async function heldInReplay(fleet, mayBegin) {
  const [held, mended] = [holdAsker(), hold(submit({}))];
  const checks = together(
    check('C1', answerCheck),
    check('C2', "expect((await sh('node ask.mjs')).stdout).toBe('yes\\n');"),
  );
  const script = {
    plan: [[spec({ ...counterSpec(), kind: 'cli' })]],
    generate: [writeAnswer(), [create('/app/ask.mjs', asker('in-replay')), mended.turn]],
    evaluate: [[checks, verdict({ C1: 'pass', C2: 'It does not ask.' })], [verdict({ C1: 'pass', C2: 'pass' })]],
    app: [[held.turn]],
  };
  const id = await fleet.start('in-replay', script, { density: 'lean' });
  const replays = async () => (await fleet.events(id, 'check')).filter(({ replayed }) => replayed);
  // A check has a time limit, so it is held last.
  await mayBegin;
  mended.release();
  await held.reached;
  await until('the first replay', async () => (await replays()).length);
  return { id, replays };
}

/** Shipping calls no model. It is held by a pipe in the place of a record that only it reads. */
async function heldInShipping(fleet, mayBegin) {
  const id = await fleet.start('in-ship', failingAnswer(1), { maxRounds: 1 });
  await Promise.all([fleet.settled(id), mayBegin]);
  const record = join(fleet.home, 'store/builds', id, 'contracts/1.json');
  renameSync(record, `${record}.aside`);
  execFileSync('mkfifo', [record]);
  await fleet.signal(id, 'ship');
  const pipe = await open(record, 'w');
  renameSync(`${record}.aside`, record);
  return { id, pipe };
}

describe.concurrent('a worker that is', () => {
  test('killed in any step costs at most the call in flight', async (context) => {
    const fleet = await fleetFor(context, { env: { AUTOBUILD_EVALUATION_SLOTS: '4' } });
    const worker = fleet.worker();
    const steps = ['plan', 'propose', 'review', 'generate', 'evaluate'];
    const inCalls = Promise.all(steps.map((step) => heldIn(fleet, step)));
    const [calls, command, replay, shipping] = await Promise.all([
      inCalls,
      heldInCommand(fleet),
      heldInReplay(fleet, inCalls),
      heldInShipping(fleet, inCalls),
    ]);
    await worker.stop('SIGKILL');
    const killedAt = Date.now();
    await shipping.pipe.close();
    await fleet.readyWorker();
    const startUpMs = Date.now() - killedAt;

    for (const { id, tag } of calls) {
      const build = await fleet.settled(id);
      expect(build, tag).toMatchObject(CLEAN_PASS);
      expect(fleet.repeatedCalls(tag), tag).toBe(1);
      expect(build.heldUsd, tag).toBeGreaterThan(0);
      expect(await fleet.read(id, 'log.txt'), tag).toBe('first\n');
    }
    for (const step of ['generate', 'evaluate'])
      expect(fleet.model.toldTo(`in-${step}`, step)).toContain('was interrupted and has been resumed');

    expect(await fleet.settled(command.id)).toMatchObject(CLEAN_PASS);
    expect(await fleet.read(command.id, 'log.txt')).toBe('once\ninstalled\n');
    expect(await fleet.settled(replay.id)).toMatchObject({ status: 'shipped', verdict: 'PASS', rounds: [{}, {}] });
    expect((await replay.replays()).map(({ criterion }) => criterion)).toEqual(['C1', 'C2']);
    expect(await fleet.ended(shipping.id)).toMatchObject({ status: 'shipped' });
    expect(fleet.repeatedCalls()).toBe(steps.length);

    const backAfterMs = calls.map(({ tag }) => fleet.callsOf(tag).find(({ at }) => at > killedAt).at - killedAt);
    await context.annotate(`From SIGKILL to the next model call: ${backAfterMs.join(', ')} ms`);
    expect(Math.min(...backAfterMs)).toBeLessThan(startUpMs + 60_000);
    await until('the folder of the dead worker to go', () => readdirSync(join(fleet.home, 'work')).length === 2);
  });

  test('told to stop finishes its call and hands over, and a build that waited ships on the next', async (context) => {
    const fleet = await fleetFor(context);
    const worker = fleet.worker();
    const waiting = await fleet.start('waits-through', failingAnswer(1), { maxRounds: 1 });
    const held = hold(bash('echo once >> log.txt'));
    const id = await fleet.start('handed-over', workingAnswer(held.turn));
    await Promise.all([held.reached, fleet.settled(waiting)]);
    worker.signal('SIGTERM');
    const next = await fleet.readyWorker();
    await until('the worker to be stopping', () => fleet.hasLogged(worker, 'Stopping once'));
    const releasedAt = Date.now();
    held.release();

    expect(await worker.exited).toEqual([0, null]);
    expect(await fleet.settled(id)).toMatchObject({ ...CLEAN_PASS, heldUsd: 0 });
    expect(await fleet.read(id, 'log.txt')).toBe('once\n');
    expect(await fleet.answer(waiting, 'ship')).toMatchObject({ status: 'shipped', bestRound: 1 });
    expect(fleet.repeatedCalls()).toBe(0);
    const resumed = fleet.logged('The step began').find(({ build, pid }) => build === id && pid === next.child.pid);
    expect(resumed.step).toBe('001-generate');
    await context.annotate(`From the reply to the next worker's start: ${Date.parse(resumed.time) - releasedAt} ms`);
  });

  test('frozen and replaced neither writes nor spends when it wakes', async (context) => {
    const fleet = await fleetFor(context);
    const zombie = fleet.worker();
    const [first, later] = [hold(bash('echo once >> log.txt')), hold(bash('true'))];
    const id = await fleet.start('left-behind', workingAnswer(first.turn, later.turn));
    await first.reached;
    zombie.signal('SIGSTOP');
    const frozenAt = Date.now();
    first.release();
    fleet.worker();
    await later.reached;
    await context.annotate(`From SIGSTOP to the next model call: ${fleet.callsOf()[1].at - frozenAt} ms`);

    const written = () =>
      ['ledger', 'journal/001-generate'].map((log) =>
        readdirSync(join(fleet.home, 'store/builds', id, log)).filter((name) => !name.startsWith('.')),
      );
    await until('the turn to be journaled', async () =>
      JSON.stringify(await fleet.api.transcript(id, '001-generate')).includes('(no output)'),
    );
    const [before, calls] = [written(), fleet.callsOf().length];
    zombie.signal('SIGCONT');
    await until('the zombie to give up', () =>
      fleet.logged('handed over').some(({ pid, attempt }) => pid === zombie.child.pid && attempt === 1),
    );
    await zombie.stop();
    expect([written(), fleet.callsOf().length]).toEqual([before, calls]);

    later.release();
    const build = await fleet.settled(id);
    expect(build).toMatchObject(CLEAN_PASS);
    expect(await fleet.read(id, 'log.txt')).toBe('once\n');
    expect(fleet.repeatedCalls()).toBe(1);
    expect(build.costUsd + build.heldUsd).toBeGreaterThan(fleet.simulator.billUsd);
  });

  test('frozen with none to replace it keeps its paid reply, and its sleep is not working time', async (context) => {
    const fleet = await fleetFor(context);
    const worker = await fleet.readyWorker();
    const held = hold(bash('true'));
    const startedAt = Date.now();
    const id = await fleet.start('slept-through', workingAnswer(held.turn));
    const pending = async () =>
      (await (await fleet.temporal()).workflow.getHandle(id).describe()).raw.pendingActivities;
    await held.reached;
    worker.signal('SIGSTOP');
    const frozenAt = Date.now();
    // The last assertion tells sleep from work only if the sleep is long.
    await sleep(5000);
    await until('Temporal to give up on it', async () => (await pending()).some(({ attempt }) => attempt > 1));
    const frozenMs = Date.now() - frozenAt;
    worker.signal('SIGCONT');
    await until('the next attempt to be under way', async () =>
      (await pending()).some(
        ({ lastHeartbeatTime }) => Number(lastHeartbeatTime?.seconds) * 1000 > frozenAt + frozenMs + 2000,
      ),
    );
    held.release();

    const build = await fleet.settled(id);
    expect(build).toMatchObject({ ...CLEAN_PASS, heldUsd: 0 });
    expect(fleet.repeatedCalls()).toBe(0);
    expect(build.workedMs).toBeLessThan(Date.now() - startedAt - frozenMs);
  });
});
