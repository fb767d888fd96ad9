import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from '@commander-js/extra-typings';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { defineBuilding } from '../../cli/definitions/building.js';
import { exitStatusOf } from '../../cli/exit-status.js';
import { folderNameFor } from '../../cli/repository.js';
import { requestOf } from '../../cli/request.js';
import { plain, shellWord } from '../../cli/terminal/output.js';
import { BuildRequest } from '../../core/domain/request.js';
import { packagePath } from '../../core/package-root.js';
import { loadModels } from '../../core/policy.js';
import { tempFolder } from '../support/folders.js';

function fileWith(content) {
  const path = join(tempFolder(), 'file');
  writeFileSync(path, content);
  return path;
}

function requestFrom(...args) {
  const program = new Command();
  defineBuilding(program);
  const [run] = program.commands;
  return requestOf(run.parseOptions(args).operands, run.opts());
}

test('every field of a request has a flag', async () => {
  const flags = `--model m --planner-model p --generator-model g --evaluator-model e --stronger-model s --effort low
    --density full --scope faithful --mode design --kind cli --preset mine --context compact --max-rounds 4 --budget $12.5
    --warn 3 --time-limit 90m --approve-plan --if-unanswered ship:2h --host a.example,B.example --setting KEY=a=b
    --from build-1 --attach`;
  const request = await requestFrom('An app', ...flags.split(/\s+/), fileWith('image'));
  expect(request).toEqual({
    prompt: 'An app',
    model: 'm',
    models: { planner: 'p', generator: 'g', evaluator: 'e' },
    strongerModel: 's',
    effort: 'low',
    density: 'full',
    scope: 'faithful',
    mode: 'design',
    kind: 'cli',
    preset: 'mine',
    context: 'compact',
    maxRounds: 4,
    budgetUsd: 12.5,
    warnUsd: 3,
    timeLimit: '90m',
    approvePlan: true,
    ifUnanswered: { decision: 'ship', after: '2h' },
    attachments: [{ name: 'file', data: btoa('image') }],
    hosts: ['a.example', 'b.example'],
    settings: { KEY: 'a=b' },
    from: 'build-1',
  });
  expect(Object.keys(request).sort()).toEqual(Object.keys(BuildRequest.shape).sort());
});

test("the defaults in --help are the schema's", async () => {
  const program = new Command();
  defineBuilding(program);
  const named = program.commands[0].options.flatMap(({ long, description }) => {
    const value = /\(default: (\S+)\)/.exec(description)?.[1];
    return value ? [long, value] : [];
  });
  expect(named.length).toBeGreaterThan(10);
  expect(await requestFrom('An app', ...named)).toEqual(await requestFrom('An app'));
});

test.each([
  [[' '], 'The prompt: is empty: say what to build.'],
  [['A', 'habit', 'tracker'], 'put it in quotes'],
  [['--attach', 'a.png', 'An app'], 'before --attach'],
  [['x', '--attach', 'missing.png'], 'missing.png is not a file'],
  [['x', '--budget', '1,5'], '--budget: must be a number of dollars.'],
  [['x', '--budget', '0x10'], '--budget: must be a number of dollars.'],
  [['x', '--max-rounds', 'many'], '--max-rounds: must be a whole number.'],
  [['x', '--density', 'thick'], '--density: must be one of full, lean, minimal.'],
  [['x', '--time-limit', '90'], '--time-limit: must be a time'],
  [['x', '--if-unanswered', 'ship'], 'like ship:2h'],
  [['x', '--setting', 'KEY'], 'NAME=VALUE'],
])('%j is refused by its flag', (args, sentence) => expect(requestFrom(...args)).rejects.toThrow(sentence));

test('a brief saved on Windows is the same brief', async () => {
  const { prompt } = await requestFrom('Build this.', '--file', fileWith('\ufeff# Café\r\n\r\nBook a table.\r\n'));
  expect(prompt).toBe('Build this.\n\n# Café\n\nBook a table.');
});

test('the price file of the docs loads, also when typed loosely or saved on Windows', async () => {
  const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync(packagePath('docs/configuration.md'), 'utf8'));
  const models = await loadModels(fileWith(example));
  expect(models['claude-opus-5-6'].prices).toMatchObject({ input: 3.5, output: 17.5, cacheRead: 0.2 });
  expect(models['my-model']).toMatchObject({ prices: { output: 5 }, contextTokens: 200_000 });
  const loose = example.replace('3.5', '"3.5"').replace('density: full', 'density: Full\n  premium:');
  expect(await loadModels(fileWith(loose))).toEqual(models);
  expect(await loadModels(fileWith(`\ufeff${example.replaceAll('\n', '\r\n')}`))).toEqual(models);
});

test('no text keeps a control character, and ordinary text is left alone', () => {
  const nasty = fc.constantFrom('\u001b', '[2J', ']0;title', '\u0007', '\u009b', '\r', '\b', '\u202e', 'a', '\n');
  fc.assert(
    fc.property(fc.string({ unit: nasty }), (text) => !/\p{Cc}|\u202e/u.test(plain(text).replaceAll('\n', ''))),
    { seed: 1 },
  );
  expect(plain('\u001b[31mCafé\u001b[0m 日本 👩‍💻\nnext')).toBe('Café 日本 👩‍💻\nnext');
});

test('a word in a printed command reaches the program as it was', () => {
  const words = ["it's here", '$HOME', '*', '', 'a;b', '~', 'plain/path'];
  const echoed = execFileSync('sh', ['-c', `printf '%s\\n' ${words.map(shellWord).join(' ')}`], { encoding: 'utf8' });
  expect(echoed).toBe(`${words.join('\n')}\n`);
});

test("a model's title names a folder here and nowhere else", () => {
  expect(folderNameFor({ id: 'build-1', title: '../../Café: Books!' })).toBe('café-books');
  expect(folderNameFor({ id: 'build-1', title: '../' })).toBe('build-1');
});

test('the exit status tells the outcome', () => {
  const outcomes = ['shipped PASS', 'shipped WARN', 'shipped FAIL', 'waiting', 'abandoned PASS', 'failed', 'running'];
  const statuses = outcomes
    .map((text) => text.split(' '))
    .map(([status, verdict]) => exitStatusOf({ status, verdict }));
  expect(statuses).toEqual([0, 0, 2, 3, 4, 5, 130]);
});

test('docs/configuration.md explains every variable of core/settings.ts', () => {
  const docs = readFileSync(packagePath('docs/configuration.md'), 'utf8');
  const names = readFileSync(packagePath('core/settings.ts'), 'utf8').match(/^ {2}[A-Z_]+(?=:)/gm);
  expect(names.length).toBeGreaterThan(20);
  expect(names.filter((name) => !docs.includes(`\`${name.trim()}\``))).toEqual([]);
});
