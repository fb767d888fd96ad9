import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { bash, call, check, create, propose, review, spec, submit, together, verdict } from '../../simulator/turns.js';
import { answerCheck, judgeAnswer, writeAnswer } from '../support/answer.js';
import { tempFolder } from '../support/folders.js';
import { startService } from '../support/service.js';

let service;
beforeAll(async () => (service = await startService()));
afterAll(() => service.stop());

const toldTo = (...args) => service.model.toldTo(...args);
const results = (build) =>
  build.rounds.map(({ criteria }) => criteria.map(({ id, result }) => `${id} ${result}`).join(', '));
const prints = (file, text) => `expect((await sh('node ${file}')).stdout).toBe('${text}\\n');`;
const greeting = create('/app/greet.js', 'console.log("hello")');

const twoSprints = {
  plan: [
    [
      spec({
        title: 'Answers',
        summary: 'Answers and greets.',
        kind: 'cli',
        designLanguage: 'One line each.',
        features: ['Answer', 'Greet'].map((name, at) => ({ id: `F${at + 1}`, name, stories: [name] })),
        sprints: ['Answer', 'Greet'].map((goal, at) => ({ goal, features: [`F${at + 1}`] })),
      }),
    ],
  ],
  propose: (run) => [propose([{ id: `C${run}`, feature: `F${run}`, behavior: `Behaviour ${run}`, verify: 'Run it.' }])],
  review: [[review()]],
};

async function clone(id) {
  const folder = tempFolder();
  writeFileSync(join(folder, 'bundle'), Buffer.from(await (await service.api.bundle(id)).arrayBuffer()));
  execFileSync('git', ['clone', '-q', 'bundle', 'app'], { cwd: folder });
  const git = (...args) => execFileSync('git', args, { cwd: join(folder, 'app'), encoding: 'utf8' });
  return {
    git,
    has: (path) => existsSync(join(folder, 'app', path)),
    read: (path) => readFileSync(join(folder, 'app', path), 'utf8'),
  };
}

describe.concurrent('proof', () => {
  test('is replayed, so a regression fails the round though the evaluator looks away', async () => {
    const lookAway = [check('C2', prints('greet.js', 'hello')), verdict({ C2: 'pass' })];
    const script = {
      ...twoSprints,
      generate: [writeAnswer(), [greeting, ...writeAnswer(41)]],
      evaluate: [judgeAnswer(), lookAway],
    };
    const id = await service.start('regressed-build', script, { density: 'full', maxRounds: 1 });
    const build = await service.settled(id);
    expect(build.waitingFor).toBe('rounds');
    expect(results(build)).toEqual(['C1 pass', 'C1 unproven, C2 pass']);
    expect(toldTo('regressed-build', 'evaluate', 2)).toMatch(/do not hold on this commit[^]*C1:/);
  });

  test('that uses a helper is mended by one fix to the helper', async () => {
    const helper = (file) =>
      call('save_helpers', { code: `async function answer() { return (await sh('node ${file}')).stdout; }` });
    const script = {
      ...twoSprints,
      generate: [writeAnswer(), [greeting, bash('mv answer.js reply.js'), submit({})]],
      evaluate: [
        [helper('answer.js'), check('C1', "expect(await answer()).toBe('42\\n');"), verdict({ C1: 'pass' })],
        [helper('reply.js'), check('C2', prints('greet.js', 'hello')), verdict({ C2: 'pass' })],
      ],
    };
    const id = await service.start('helped-build', script, { density: 'full' });
    expect(results(await service.settled(id))).toEqual(['C1 pass', 'C1 pass, C2 pass']);
    expect(toldTo('helped-build', 'evaluate', 2)).toContain('ran 1 check again. All hold.');
    expect((await clone(id)).git('grep', '-h', 'node reply.js', 'proofs')).toContain('reply.js');
  });

  test('is lost when its helper is changed to assert nothing about the app', async () => {
    const helper = (body) => call('save_helpers', { code: `async function expectAnswer() { ${body} }` });
    const script = {
      ...twoSprints,
      generate: [writeAnswer(), [greeting, ...writeAnswer(41)]],
      evaluate: [
        [helper(answerCheck), check('C1', 'await expectAnswer();'), verdict({ C1: 'pass' })],
        [helper('expect(1).toBe(1);'), check('C2', prints('greet.js', 'hello')), verdict({ C1: 'pass', C2: 'pass' })],
      ],
    };
    const id = await service.start('gutted-build', script, { density: 'full', maxRounds: 1 });
    expect(results(await service.settled(id))).toEqual(['C1 pass', 'C1 unproven, C2 pass']);
  });

  test('of a major bug outside the contract fails the round; a minor one only warns', async () => {
    const bugs = (severity, finding) => ({ bugs: [{ severity, finding }] });
    const script = {
      generate: [writeAnswer(), [greeting, submit({})]],
      evaluate: [
        [check('B1', prints('greet.js', 'hello')), ...judgeAnswer(true, bugs('major', 'It never greets.'))],
        [verdict({}, bugs('minor', 'No full stop.'))],
      ],
    };
    const id = await service.start('buggy-build', script);
    expect((await service.settled(id)).rounds.map((round) => round.verdict)).toEqual(['FAIL', 'WARN']);
    expect(toldTo('buggy-build', 'generate', 2)).toContain('A major bug: It never greets.');
    expect(
      (await service.api.round(id, 2)).checks.map(({ criterion, outcome, replayed }) => [criterion, outcome, replayed]),
    ).toEqual([
      ['B1', 'proof', true],
      ['C1', 'proof', true],
    ]);
    expect(await service.read(id, 'README.md')).toContain('Minor bug: No full stop.');
  });

  test('ships in a repository with a history and no secrets, and a follow-up inherits both', async () => {
    const secret = 'test-secret-0123456789';
    const leaky = together(
      create('/app/.env', 'WEATHER_KEY=x'),
      bash('echo "$WEATHER_KEY" > key.txt'),
      writeAnswer()[0],
    );
    const run = { accounts: 'ada / test-pass' };
    const script = {
      generate: [[leaky, submit(run), bash('rm key.txt'), submit({ accounts: secret }), submit(run)]],
      evaluate: [
        [
          check('C1', `${answerCheck} // ${secret}`),
          ...judgeAnswer(true, { bugs: [{ severity: 'minor', finding: secret }] }),
        ],
      ],
    };
    const first = await service.start('first-build', script, { settings: { WEATHER_KEY: secret } });
    await service.settled(first);
    expect(toldTo('first-build', 'generate')).toMatch(/A file holds the value of WEATHER_KEY[^]*This call holds/);
    expect(toldTo('first-build', 'evaluate')).toContain('the code holds the value of WEATHER_KEY');
    const shipped = await clone(first);
    expect(shipped.git('log', '--format=%s').trim().split('\n')).toEqual([
      'Add the proofs and how to run the app',
      'Build the app',
    ]);
    expect(shipped.git('log', '-p')).not.toContain(secret);
    expect([shipped.has('.env'), shipped.read('.env.example')]).toEqual([false, 'WEATHER_KEY=\n']);
    expect(shipped.read('README.md')).toContain('ada / test-pass');

    const more = {
      generate: [[greeting, submit({})]],
      evaluate: [[check('C2', prints('greet.js', 'hello')), verdict({ C2: 'pass' })]],
    };
    const second = await service.start('the-follow-up-build', more, { from: first });
    expect(results(await service.settled(second))).toEqual(['C1 pass, C2 pass']);
    await service.api.delete(first);
    const followed = await clone(second);
    expect(followed.git('rev-list', '--count', 'HEAD')).toBe('5\n');
    expect(followed.git('grep', '-hF', answerCheck, 'proofs')).toContain(answerCheck);
    expect(followed.read('README.md').match(/## Proof/g)).toHaveLength(1);
  });
});
