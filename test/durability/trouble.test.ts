import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { MODELS } from '../../core/domain/models.js';
import { bash, check, verdict } from '../../simulator/turns.js';
import { answerCheck, answerSpec, failingAnswer, workingAnswer, writeAnswer } from '../support/answer.js';
import { hold, startFleet } from './support.js';

const LIMITS = {
  AUTOBUILD_SANDBOX_PROCESSES: '100',
  AUTOBUILD_SANDBOX_MEMORY_MB: '400',
  AUTOBUILD_SANDBOX_DISK_MB: '30',
};

let fleet;
beforeAll(async () => (fleet = await startFleet({ args: [], env: LIMITS })));
afterAll(() => fleet.stop());

/** Replaces a stored record, and gives the function that puts it back. */
function replace(id, key, text) {
  const path = join(fleet.home, 'store/builds', id, key);
  const sound = readFileSync(path);
  writeFileSync(path, text);
  return () => writeFileSync(path, sound);
}

describe.concurrent('a build', () => {
  test('that forks, allocates and writes past its limits is told why, while its neighbour finishes', async () => {
    const beside = hold(bash('pgrep -c sleep > log.txt'));
    const neighbour = await fleet.start('next-door', workingAnswer(bash('sleep 600 &'), beside.turn));
    await beside.reached;
    const turns = [
      bash('for i in $(seq 200); do sleep 600 & done; wait'),
      bash('node -e "kept = Buffer.alloc(6e8, 1); setTimeout(() => {}, 600000)"'),
      bash('for i in $(seq 100); do head -c 4M /dev/zero > /tmp/part$i; sleep 0.05; done; sleep 600'),
      bash('rm -f /tmp/part*'),
    ];
    const id = await fleet.start('running-away', workingAnswer(...turns));
    expect(await fleet.settled(id)).toMatchObject({ status: 'shipped' });
    expect(fleet.model.toldTo('running-away', 'generate')).toMatch(
      /more than 100 processes[^]*more than 400 MB of memory[^]*the limit is 30 MB/,
    );
    beside.release();
    expect(await fleet.settled(neighbour)).toMatchObject({ status: 'shipped', verdict: 'PASS' });
    expect(await fleet.read(neighbour, 'log.txt')).toBe('1\n');
  });

  test('that meets a fault of ours waits with the reason after three tries, and goes on once it is mended', async () => {
    const id = await fleet.start('meets-our-bug', failingAnswer(1), { maxRounds: 1 });
    await fleet.settled(id);
    const mend = replace(id, 'contracts/1.json', '{"format":1,"data":{}}');
    const calls = fleet.callsOf('meets-our-bug').length;

    for (const decision of ['retry', 'ship']) {
      expect(await fleet.answer(id, decision)).toMatchObject({
        waitingFor: 'error',
        card: { why: expect.stringMatching(/failed 3 times.*contracts\/1\.json is damaged/) },
        rounds: [{}],
      });
    }
    const tries = fleet.logged('The step failed').filter(({ build }) => build === id);
    expect(tries.map(({ step }) => step)).toEqual([...Array(3).fill('003-generate'), ...Array(3).fill('ship')]);
    expect(fleet.callsOf('meets-our-bug')).toHaveLength(calls);
    mend();
    expect(await fleet.answer(id, 'retry')).toMatchObject({ status: 'shipped' });
  });

  test('with a record from a newer autobuild waits, and says to upgrade', async () => {
    const script = { ...workingAnswer(), plan: [[answerSpec()]] };
    const id = await fleet.start('from-the-future', script, { density: 'lean', approvePlan: true });
    await fleet.settled(id);
    replace(id, 'presets.json', '{"format":999,"data":"unknown"}');
    expect(await fleet.answer(id, 'retry')).toMatchObject({
      waitingFor: 'error',
      card: { why: 'presets.json was stored by a newer autobuild (format 999); upgrade this one.' },
    });
  });

  test('whose pass uses up its last round and the money for another call ships', async () => {
    const dearVerdict = async (request) => ({
      ...(await verdict({ C1: 'pass' })(request)),
      text: 'word '.repeat(15_000),
    });
    const script = { ...workingAnswer(), evaluate: [[check('C1', answerCheck), dearVerdict]] };
    const build = await fleet.settled(await fleet.start('last-cent', script, { maxRounds: 1, budgetUsd: 0.8 }));
    expect(build).toMatchObject({ status: 'shipped', verdict: 'PASS' });
    const leastCallUsd = (16_000 * MODELS[build.models.evaluator].prices.output) / 1e6;
    expect(build.budgetUsd - build.costUsd).toBeLessThan(leastCallUsd);
  });

  test('with a long prompt, a 3 MB failure and the longest finding passes Temporal only references', async () => {
    const finding = 'It is wrong. '.repeat(6000);
    const failing = check('C1', "throw new Error('x'.repeat(3e6));");
    fleet.model.add('wordy-build', { generate: [writeAnswer(0)], evaluate: [[failing, verdict({ C1: finding })]] });
    const prompt = `A counter for wordy-build. ${'Count. '.repeat(14_000)}`;
    const { id } = await fleet.api.start({ prompt, density: 'minimal', maxRounds: 1 });
    expect(await fleet.settled(id)).toMatchObject({ waitingFor: 'rounds' });
    expect((await fleet.api.round(id, 1)).criteria[0].finding.length).toBeGreaterThan(70_000);
    const { historySize } = await (await fleet.temporal()).workflow.getHandle(id).describe();
    expect(historySize).toBeLessThan(50_000);
  });
});
