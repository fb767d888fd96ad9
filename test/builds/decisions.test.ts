import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BuildRecords } from '../../core/records/build-records.js';
import { diskStore } from '../../core/store/disk.js';
import { httpError } from '../../simulator/faults.js';
import { after, bash, create, propose, review, verdict } from '../../simulator/turns.js';
import { answerSpec, failingAnswer, judgeAnswer, workingAnswer, writeAnswer } from '../support/answer.js';
import { launchBrowser, sees } from '../support/browser.js';
import { counterContract } from '../support/counter.js';
import { gate, startService, until } from '../support/service.js';

let service;
const overloaded = new Set();
const wrapModel = (model) => (request) => (overloaded.has(request.body.model) ? httpError(529) : model(request));
beforeAll(async () => (service = await startService({ env: { AUTOBUILD_OUTAGE_PATIENCE: '2s' }, wrapModel })));
afterAll(() => service.stop());

const toldTo = (...args) => service.model.toldTo(...args);
const callsOf = (tag) => service.model.told.filter((told) => told.tag === tag).length;

test('after three failed rounds, a person sends retry with guidance from the Temporal UI', async () => {
  const id = await service.start('from-the-ui', failingAnswer(3));
  expect(await service.settled(id)).toMatchObject({
    waitingFor: 'rounds',
    rounds: [{}, {}, {}],
    card: { failures: ['C1 fails: Not 42.'] },
  });

  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    const dialog = page.getByRole('dialog').filter({ hasText: 'Send a Signal' });
    page.setDefaultTimeout(30_000);
    // After one slow or failed request, Temporal's UI shows an error page until it is loaded again.
    await sees(async () => {
      await page.goto(`${service.temporalUiUrl}/namespaces/default/workflows/${id}`);
      await page.getByRole('tab', { name: 'User Metadata' }).click();
      const frames = async () => (await Promise.all(page.frames().map((frame) => frame.content()))).join();
      await sees.poll(frames, { timeout: 30_000 }).toContain('C1 fails: Not 42.');
      await page.getByRole('button', { name: 'More Actions' }).click();
      await page.getByRole('menuitem', { name: 'Send a Signal' }).click();
      await dialog.getByTestId('signal-select-button').or(dialog.locator('#signal-select')).first().click();
      await page.getByRole('option').filter({ hasText: 'Continue a waiting build' }).click();
    }).toPass({ timeout: 400_000 });
    await dialog.locator('.cm-content').fill('"The answer is forty-two."');
    await dialog.getByRole('button', { name: 'Submit' }).click();
    expect(await service.settled(id, ({ status }) => status !== 'waiting')).toMatchObject({
      status: 'shipped',
      verdict: 'PASS',
    });
  } finally {
    await browser.close();
  }
  for (const step of ['generate', 'evaluate'])
    expect(toldTo('from-the-ui', step, 4)).toContain('The answer is forty-two.');
});

describe.concurrent('a signal', () => {
  test('that is malformed, unknown, stale or early is reported and never answers a later wait', async () => {
    const [reached, go] = [gate(), gate()];
    const script = {
      ...failingAnswer(9),
      generate: [[after(() => (reached.open(), go.opened), bash('true')), ...writeAnswer(0)]],
    };
    const id = await service.start('bad-signals', script, { maxRounds: 1 });
    await reached.opened;
    for (const name of ['retry', 'ship']) await service.signal(id, name);
    await until('both to be reported', async () => (await service.events(id, 'ignored')).length === 2);
    go.open();
    await service.settled(id);
    await service.signal(id, 'retry', { budgetUsd: 'plenty' });
    await service.signal(id, 'retry', { wait: 7 });
    await service.signal(id, 'rerty');
    await until('all to be reported', async () => (await service.events(id, 'ignored')).length === 5);
    expect((await service.events(id, 'ignored'))[2].text).toContain('budgetUsd');
    expect(await service.api.build(id)).toMatchObject({ waitingFor: 'rounds', card: { wait: 1 } });

    const { typedSearchAttributes } = await (await service.temporal()).workflow.getHandle(id).describe();
    const attributes = Object.fromEntries(typedSearchAttributes.getAll().map(({ key, value }) => [key.name, value]));
    expect(attributes).toMatchObject({
      BuildStatus: 'waiting',
      BuildWaitingFor: 'rounds',
      BuildCostUsd: expect.any(Number),
    });
  });

  test.each(['abandon', 'cancel'])('to %s drops the call in flight and keeps the records', async (how) => {
    const [reached, hungUp] = [gate(), gate()];
    const hang = ({ signal }) => (reached.open(), signal.addEventListener('abort', hungUp.open), hungUp.opened);
    const id = await service.start(
      `ended-by-${how}`,
      workingAnswer(create('/app/draft.txt', 'draft'), after(hang, bash('true'))),
    );
    await reached.opened;
    await (how === 'cancel'
      ? (await service.temporal()).workflow.getHandle(id).cancel()
      : service.signal(id, 'abandon'));
    await hungUp.opened;
    expect(await service.settled(id)).toMatchObject({
      status: 'abandoned',
      heldUsd: expect.toSatisfy((held) => held > 0),
    });
    expect(callsOf(`ended-by-${how}`)).toBe(2);
    expect(await service.read(id, 'draft.txt')).toBe('draft');
  });

  test('to ship cancels a step, and ships the best round', async () => {
    const reached = gate();
    const id = await service.start('shipped-early', {
      ...failingAnswer(9),
      generate: [writeAnswer(1), [after(reached.open, bash('sleep 600'))]],
    });
    await reached.opened;
    await service.signal(id, 'ship', 'Good enough.');
    expect(await service.settled(id)).toMatchObject({ status: 'shipped', verdict: 'FAIL', bestRound: 1 });
  });

  test('to steer reaches the next turn, and to pause parks after the call in flight', async () => {
    let id;
    const steerAndPause = async () => {
      await until('the id', () => id);
      await service.api.decide(id, 'steer', { guidance: 'Mind the gap.', by: 'Ada' });
      await service.api.decide(id, 'pause');
      await service.decisions(id, 2);
    };
    id = await service.start(
      'steered-build',
      workingAnswer(after(steerAndPause, bash('sleep 3; echo once >> log.txt'))),
    );
    expect(await service.settled(id)).toMatchObject({ waitingFor: 'paused', heldUsd: 0 });
    expect(await service.answer(id, 'resume')).toMatchObject({ status: 'shipped' });
    expect(service.model.told.filter(({ tag }) => tag === 'steered-build')[1].text).toContain('Mind the gap.');
    expect(await service.read(id, 'log.txt')).toBe('once\n');
    expect((await service.events(id, 'decision'))[0].by).toContain('Ada');
  });

  test('to pause holds back shipping when the call in flight is the verdict', async () => {
    const pause = async () => {
      await service.api.decide(await starting, 'pause');
      await service.decisions(await starting);
    };
    const [proof, passing] = judgeAnswer();
    const starting = service.start('late-pause', { ...workingAnswer(), evaluate: [[proof, after(pause, passing)]] });
    expect(await service.settled(await starting)).toMatchObject({ waitingFor: 'paused', verdict: 'PASS' });
    expect(await service.answer(await starting, 'resume')).toMatchObject({ status: 'shipped', rounds: [{}] });
  });
});

describe.concurrent('a build waits', () => {
  test('at its cap after a warning, and goes on from that turn', async () => {
    const dear = Array.from({ length: 4 }, (_, at) => ({
      ...bash(`echo ${at} >> log.txt`),
      text: 'word '.repeat(6000),
    }));
    const id = await service.start('capped-build', workingAnswer(...dear), { budgetUsd: 1, warnUsd: 0.3 });
    expect(await service.settled(id)).toMatchObject({
      waitingFor: 'budget',
      costUsd: expect.toSatisfy((cost) => cost > 0.3 && cost <= 1),
    });
    expect(await service.events(id, 'warning')).toHaveLength(1);
    expect(await service.answer(id, 'retry', { budgetUsd: 10 })).toMatchObject({ status: 'shipped', budgetUsd: 10 });
    expect(await service.read(id, 'log.txt')).toBe('0\n1\n2\n3\n');
  });

  test('when its working time is up, in the middle of a command', async () => {
    const slowOnce = bash(`test $(date +%s) -gt ${Math.floor(Date.now() / 1000) + 12} || sleep 600`);
    const startedAt = Date.now();
    const id = await service.start('timed-build', workingAnswer(slowOnce), { timeLimit: '4s' });
    expect(await service.settled(id)).toMatchObject({ waitingFor: 'time' });
    await until('the command to be quick', () => Date.now() > startedAt + 14_000);
    expect(await service.answer(id, 'retry', { timeLimit: '1h' })).toMatchObject({ status: 'shipped' });
  });

  test('but not when the pass arrives as the time runs out', async () => {
    let isJudging = false;
    async function halted() {
      isJudging = true;
      const { states } = new BuildRecords(diskStore(join(service.home, 'store')), await starting);
      await until('the time limit', async () => (await states.last()).halt === 'time');
    }
    const [proof, passing] = judgeAnswer();
    const script = { ...workingAnswer(), evaluate: [[proof, after(halted, passing)]] };
    const starting = service.start('just-in-time', script, { timeLimit: '10s' });
    let build = await service.settled(await starting);
    // On a busy machine the time also runs out earlier.
    while (!isJudging)
      build = await service.answer(build.id, 'retry', { timeLimit: `${Math.ceil(build.workedMs / 500)}s` });
    expect(build).toMatchObject({ status: 'shipped', verdict: 'PASS' });
  });

  test('for approval of the plan, which guidance sends back', async () => {
    const id = await service.start(
      'approved-build',
      { ...workingAnswer(), plan: [[answerSpec('First')], [answerSpec('Second')]] },
      { density: 'lean', approvePlan: true },
    );
    expect(await service.settled(id)).toMatchObject({
      waitingFor: 'approval',
      title: 'First',
      card: { proposed: ['Prints the answer.', 'Sprint 1: Answer (Answering)'] },
    });
    expect(await service.answer(id, 'retry', { guidance: 'Smaller.' })).toMatchObject({
      waitingFor: 'approval',
      title: 'Second',
    });
    expect(toldTo('approved-build', 'plan', 2)).toMatch(/# First[^]*Smaller\./);
    expect(await service.answer(id, 'retry')).toMatchObject({ status: 'shipped' });
  });

  test('after three reviews without agreement; guidance reopens the talks, a bare retry ends them', async () => {
    const script = {
      ...workingAnswer(),
      plan: [[answerSpec()]],
      propose: [[propose(counterContract.slice(0, 1))]],
      review: [[review('Too vague.')]],
    };
    const id = await service.start('disputed-build', script, { density: 'full' });
    expect(await service.settled(id)).toMatchObject({
      waitingFor: 'contract',
      card: { why: expect.stringContaining('Too vague.') },
    });
    expect(await service.answer(id, 'retry', { guidance: 'Be exact.' })).toMatchObject({ waitingFor: 'contract' });
    expect(toldTo('disputed-build', 'review', 6)).toContain('Be exact.');
    expect(await service.answer(id, 'retry')).toMatchObject({ status: 'shipped' });
    expect(toldTo('disputed-build', 'propose', 7)).toBe('');
  });

  test('out a long outage, and goes on by itself', async () => {
    overloaded.add('claude-sonnet-5');
    const id = await service.start('long-outage', workingAnswer(), { model: 'claude-sonnet-5' });
    expect(await service.settled(id)).toMatchObject({ waitingFor: 'provider' });
    overloaded.clear();
    expect(await service.settled(id, ({ status }) => status !== 'waiting')).toMatchObject({
      status: 'shipped',
      rounds: [{}],
    });
    expect(await service.events(id, 'decision')).toEqual([]);
  });

  test('until its rule for an unanswered wait decides', async () => {
    const id = await service.start('left-unanswered', failingAnswer(9), {
      maxRounds: 1,
      ifUnanswered: { after: '1s', decision: 'ship' },
    });
    expect(await service.settled(id, ({ status }) => status !== 'waiting')).toMatchObject({
      status: 'shipped',
      verdict: 'FAIL',
    });
    expect((await service.events(id, 'decision'))[0].by).toContain('unanswered');
  });

  test('and goes on past a waived criterion without new code', async () => {
    const id = await service.start(
      'with-a-waiver',
      { generate: [writeAnswer(0)], evaluate: [judgeAnswer(false), [verdict({})]] },
      { maxRounds: 1 },
    );
    const build = await service.answer(id, 'retry', { waive: ['C1'] });
    expect(build).toMatchObject({
      status: 'shipped',
      verdict: 'WARN',
      rounds: [{}, { criteria: [{ result: 'waived' }] }],
    });
    expect(toldTo('with-a-waiver', 'generate', 2)).toBe('');
    expect(await service.read(id, 'README.md')).toContain('C1 was waived');
  });

  test('in design mode when its best round fails a criterion, until that is waived', async () => {
    const script = { generate: [writeAnswer(0)], evaluate: [judgeAnswer(false), [verdict({}, { score: 8 })]] };
    const id = await service.start('waived-design', script, { mode: 'design', maxRounds: 1 });
    expect(await service.answer(id, 'retry', { waive: ['C1'] })).toMatchObject({ status: 'shipped', bestRound: 1 });
  });
});

test('builds that wait or have ended hold no work folder', async () => {
  const work = join(service.home, 'work');
  const folders = () =>
    readdirSync(work, { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .flatMap(({ name }) => readdirSync(join(work, name)));
  await until('the folders to go', () => folders().length === 0);
  expect((await service.api.list({ status: 'waiting' })).builds).not.toEqual([]);
});
