import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { blocksOf } from '../../simulator/api/request.js';
import { httpError } from '../../simulator/faults.js';
import { bash, check, create, say, submit, verdict } from '../../simulator/turns.js';
import { answerSpec, failingAnswer, judgeAnswer, workingAnswer, writeAnswer } from '../support/answer.js';
import { tempFolder } from '../support/folders.js';
import { API_KEY, startService } from '../support/service.js';

let service;
const imagesSeen = new Map();
const wrapModel = (model) => (request) => {
  for (const image of blocksOf(request.body.messages[0].content, 'image'))
    imagesSeen.set(image.source.data, [...(imagesSeen.get(image.source.data) ?? []), request.step]);
  return model(request);
};

beforeAll(async () => {
  const rubrics = tempFolder();
  mkdirSync(join(rubrics, 'presets'));
  writeFileSync(
    join(rubrics, 'Brevity.md'),
    '\uFEFF---\r\nName: Brevity\r\nweight: 1\r\nthreshold: 8\r\n---\r\nIs the output short?\r\n',
  );
  writeFileSync(join(rubrics, 'presets/terse.yaml'), 'target: 8\r\nrubrics:\r\n  brevity:\r\n');
  service = await startService({
    env: { AUTOBUILD_RUBRICS: rubrics, AUTOBUILD_ALLOWED_HOSTS: '*.example.test' },
    wrapModel,
  });
});
afterAll(() => service.stop());

const toldTo = (...args) => service.model.toldTo(...args);

const asking = (tag) => `const { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key } = process.env;
const body = JSON.stringify({ model: 'claude-haiku-5-5', max_tokens: 4000, messages: [{ role: 'user', content: '${tag} asks' }] });
fetch(url + '/v1/messages', { method: 'POST', headers: { 'x-api-key': key }, body }).then((r) => r.json()).then((r) => console.log(r.content.at(-1).text));`;
const asks = check('C1', "expect((await sh('node ask.js')).stdout).toBe('Forty-two.\\n');");

describe.concurrent('a request', () => {
  test('with a long brief and a mock-up reaches all three agents unchanged', async () => {
    const data = (
      await sharp({ create: { width: 900, height: 600, channels: 3, background: 'olive' } })
        .png()
        .toBuffer()
    ).toString('base64');
    const prompt = `${'{{ Every word }} of this brief matters. '.repeat(2400)}The end of the mocked-up-build.`;
    const options = { prompt, density: 'lean', attachments: [{ name: 'home.png', data }] };
    const id = await service.start('mocked-up-build', { ...workingAnswer(), plan: [[answerSpec()]] }, options);
    expect((await service.settled(id)).status).toBe('shipped');
    for (const step of ['plan', 'generate', 'evaluate']) expect(toldTo('mocked-up-build', step)).toContain(prompt);
    expect(new Set(imagesSeen.get(data))).toEqual(new Set(['plan', 'generate', 'evaluate']));
  });

  test('for an AI feature is built against the gateway, which bills the build and hides the key', async () => {
    const id = await service.start('oracle-build', {
      generate: [
        [create('/app/ask.js', asking('oracle-build')), bash('node ask.js; env; cat /proc/*/environ'), submit({})],
      ],
      evaluate: [[asks, verdict({ C1: 'pass' })]],
      app: [[say('Forty-two.')]],
    });
    const build = await service.settled(id);
    expect(build.verdict).toBe('PASS');
    expect(build.usage.find(({ role }) => role === 'app')).toMatchObject({ model: 'claude-haiku-5-5', calls: 2 });
    expect(toldTo('oracle-build', 'generate')).toContain('ANTHROPIC_API_KEY=gateway-');
    expect(toldTo('oracle-build', 'generate')).not.toContain(API_KEY);
    expect(await service.read(id, '.env.example')).toBe('ANTHROPIC_API_KEY=\n');
    expect(await (await service.api.report(id)).text()).toContain('metered gateway');
  });

  test('for an AI feature is not failed for an outage of the model behind it', async () => {
    let refusals = 2;
    const id = await service.start(
      'overloaded-build',
      {
        generate: [[create('/app/ask.js', asking('overloaded-build')), submit({})]],
        evaluate: [[asks, verdict({ C1: 'pass' })]],
        app: [[() => (refusals-- > 0 ? httpError(529) : say('Forty-two.'))]],
      },
      { maxRounds: 1 },
    );
    expect((await service.settled(id)).card).toMatchObject({ reason: 'provider', clearsByItself: true });
    expect(await service.answer(id, 'retry')).toMatchObject({ verdict: 'PASS' });
    expect((await service.api.round(id, 1)).checks).toMatchObject([{ outcome: 'proof' }]);
  });

  test('may name hosts only within what the operator allows, and any other is named as blocked', async () => {
    await expect(service.api.start({ prompt: 'x', hosts: ['data.other.test'] })).rejects.toThrow(
      'AUTOBUILD_ALLOWED_HOSTS',
    );
    await expect(service.api.start({ prompt: 'x', hosts: ['127.0.0.1'] })).rejects.toThrow('public host name');
    const options = { hosts: ['data.example.test'], settings: { CITY: 'Delft' } };
    await service.settled(
      await service.start(
        'hosted-build',
        workingAnswer(bash('echo "city $CITY"; curl -s https://unlisted.example.test')),
        options,
      ),
    );
    const [{ system }, { text }] = service.model.told.filter(({ tag }) => tag === 'hosted-build');
    expect(system).toContain('data.example.test');
    expect(text).toMatch(/city Delft[^]*unlisted\.example\.test/);
  });

  test('in design mode runs to a plateau whatever the verdict, and ships its best round', async () => {
    const scores = [6, 9, 8, 8.5, 7, 10];
    const id = await service.start(
      'designed-build',
      {
        generate: (run) => [
          create('/app/look.txt', `look ${run}`),
          writeAnswer()[0],
          submit({}, { approach: run % 2 ? 'pivot' : 'refine' }),
        ],
        evaluate: (run) =>
          run === 1 ? judgeAnswer(true, { score: scores[0] }) : [verdict({}, { score: scores[run - 1] })],
      },
      { mode: 'design' },
    );
    const build = await service.settled(id);
    expect(build).toMatchObject({ status: 'shipped', bestRound: 2, verdict: 'PASS' });
    expect(build.rounds.map(({ score }) => score)).toEqual(scores.slice(0, 5));
    expect(await service.read(id, 'look.txt')).toBe('look 2');
    expect(toldTo('designed-build', 'generate', 4)).toMatch(/Your scores so far: 6, 9, 8\..*pivot/);
    expect(toldTo('designed-build', 'evaluate', 4)).toMatch(/last round's scores[^]*originality 8:/);
    expect((await service.api.round(id, 3)).approach).toBe('pivot');
  });

  test('may start with a cheaper generator, which a stronger one relieves after a failed round', async () => {
    const id = await service.start('escalated-build', failingAnswer(1), {
      model: 'claude-haiku-5-5',
      strongerModel: 'claude-opus-5-6',
    });
    expect((await service.settled(id)).verdict).toBe('PASS');
    const models = service.model.told
      .filter(({ tag }) => tag === 'escalated-build')
      .map(({ key, model }) => `${key} ${model.slice(7)}`);
    expect([...new Set(models)]).toEqual([
      '001-generate haiku-5-5',
      '002-evaluate haiku-5-5',
      '003-generate opus-5-6',
      '004-evaluate haiku-5-5',
    ]);
  });

  test("may be graded by the operator's own rubric, saved on Windows", async () => {
    const script = { ...workingAnswer(), evaluate: [judgeAnswer(true, { score: 7 })] };
    const build = await service.settled(await service.start('terse-build', script, { preset: 'Terse', maxRounds: 1 }));
    expect(build.card.failures).toEqual([expect.stringContaining('Brevity scores 7 and needs 8')]);
    for (const step of ['generate', 'evaluate']) expect(toldTo('terse-build', step)).toContain('Is the output short?');
  });
});
