import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../core/package-root.js';
import { loadRecording, replayModel } from '../../simulator/recording.js';
import { startRelay, tellRelay } from '../../simulator/relay/serve.js';
import { tempFolder } from '../support/folders.js';
import { clientOf, context, image, simulate, tool } from './client.js';

const TOOLS = [tool('bash'), tool('submit_work')];
const BASH = 'calls:\n  - name: bash\n    input:\n      command: |\n        echo "a"\n        echo $b\n';

async function relaying() {
  const path = join(tempFolder(), 'build.yaml');
  const relay = await startRelay({ port: 0, record: { path, prompt: 'a clock', options: { density: 'minimal' } } });
  onTestFinished(() => relay.close());
  const port = Number(new URL(relay.url).port);
  const play = (more = {}) => tellRelay(port, { side: 'builder', player: '', timeoutMs: 20_000, ...more });
  const step = (key: string, ask = clientOf(relay.url).ask, prompt = 'a clock') =>
    context(ask, `Step: ${key}\nBuild ${prompt}.`, TOOLS, { system: 'You build apps.' });
  return { path, port, play, step };
}

test('a player sees only what is new, and the recording replays for its own prompt alone', async () => {
  const { path, port, play, step } = await relaying();
  const first = step('001-generate');
  const done = first.turn([{ type: 'text', text: 'it ran' }, await image(30, 30)]).then(() => first.turn());
  expect(await play()).toMatch(/You build apps[^]*submit_work[^]*Build a clock/);
  expect(await play({ side: 'evaluator', timeoutMs: 1 })).toContain('Nothing yet');
  await expect(play({ reply: 'calls: [{tool: bash}]' })).rejects.toThrow(/still waits[^]*calls\[0\]\.name/);

  const cli = [packagePath('dist/simulator/relay/main.js'), 'reply', '--side=builder', `--port=${port}`];
  const { stdout } = await execa(process.execPath, cli, { input: BASH });
  expect(stdout).toContain('result of bash ---\nit ran');
  expect(stdout).not.toContain('a clock');
  expect(readFileSync(/\[image: (.+)\]/.exec(stdout)![1]!).toString('latin1')).toContain('PNG');

  const second = done.then(() => step('003-generate').turn());
  expect(await play({ reply: 'calls: [{name: submit_work}]' })).toContain('(as in your last generate context)');
  const waiting = play({ reply: 'text: Done.' });
  await second;
  await tellRelay(port, { end: true });
  expect(await waiting).toBe('The build is over.');
  expect(await step('001-generate').turn()).toEqual({ command: 'echo "a"\necho $b\n' });

  expect(readFileSync(path, 'utf8')).toMatch(/command: \|\n +echo "a"\n/);
  const recording = await loadRecording(path);
  expect(recording.steps.map(({ turns }) => turns.length)).toEqual([2, 1]);
  const { ask } = await simulate(replayModel(recording));
  expect(await step('009-generate', ask).turn()).toEqual({ command: 'echo "a"\necho $b\n' });
  await expect(step('001-generate', ask, 'a shop').turn()).rejects.toThrow('only its own prompt');
  writeFileSync(path, readFileSync(path, 'utf8').replace('format: 1', 'format: 2'));
  await expect(loadRecording(path)).rejects.toThrow('reads format 1');
});

test('a player keeps their conversation while another one waits', async () => {
  const { play, step } = await relaying();
  const mine = step('001-generate');
  const turns = [mine.turn('mine ran').then(() => mine.turn())];
  await play();
  turns.push(step('002-generate').turn());
  expect(await play({ reply: BASH })).toContain('mine ran');
  expect(await play({ player: 'other' })).toContain('002-generate');
  for (const player of ['', 'other']) await play({ player, reply: 'text: Done.', timeoutMs: 1 });
  await Promise.all(turns);
});
