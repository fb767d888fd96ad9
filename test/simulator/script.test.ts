import { expect, test } from 'vitest';
import { broken, emptyReply, httpError, promptTooLong, withRandomFaults } from '../../simulator/faults.js';
import { scriptedModel } from '../../simulator/script.js';
import { after, bash, say, submit, verdict } from '../../simulator/turns.js';
import { context, inputOf, simulate, tool } from './client.js';

const TOOLS = ['bash', 'write_handoff', 'submit_work'].map((name) => tool(name));
const opening = (key = '001-generate', tag = 'alpha') => `Step: ${key}\nBuild ${tag}.`;
const [a, b, c] = [bash('a'), bash('b'), bash('c')];

async function generating(...turns: Parameters<typeof after>[1][]) {
  const model = scriptedModel({ alpha: { generate: [turns] } });
  const { ask, simulator } = await simulate(model);
  return { model, ask, simulator, step: context(ask, opening(), TOOLS) };
}

test('a repeated request gets the same turn, and the last turn repeats', async () => {
  const { step, model, simulator } = await generating(a, submit({ start: 'x' }));
  expect((await step.peek()).content).toEqual((await step.peek()).content);
  expect(await step.turn('from a')).toEqual({ command: 'a' });
  expect(await step.turn()).toMatchObject({ run: { start: 'x' } });
  expect(await step.turn()).toMatchObject({ run: { start: 'x' } });
  expect(model.told[3]?.results).toEqual([{ tool: 'bash', text: 'from a', isError: false }]);
  expect(model.toldTo('alpha', 'generate', 1)).toContain('from a');
  expect(simulator.calls[0]).toMatchObject({ step: 'generate', key: '001-generate', delivered: true });
});

test('runs are counted by step key, for each tag', async () => {
  const { ask } = await simulate(scriptedModel({ b1: { generate: [[a], [b]] }, b10: { generate: [[c]] } }));
  const first = async (key: string, tag: string) => (await context(ask, opening(key, tag), TOOLS).turn())?.command;
  const seen = [await first('2', 'b1'), await first('2', 'b10'), await first('2', 'b1'), await first('4', 'b1')];
  expect([...seen, await first('6', 'b1')]).toEqual(['a', 'c', 'a', 'b', 'b']);
  await expect(first('2', 'other')).rejects.toThrow('No script has a tag');
});

test('faults play once and cost the script no turn', async () => {
  const { step } = await generating(httpError(529), a, broken('early-eof'), emptyReply(), say('Hm.'), b, c);
  await expect(step.turn()).rejects.toMatchObject({ status: 529 });
  expect(await step.turn()).toEqual({ command: 'a' });
  await expect(step.turn()).rejects.toThrow();
  expect((await step.peek()).content).toEqual([]);
  expect([await step.turn(), await step.turn(), await step.turn()]).toEqual([
    undefined,
    { command: 'b' },
    { command: 'c' },
  ]);
});

test('handoff notes carry the position into the next context', async () => {
  const { step, ask } = await generating(a, b, c);
  await step.turn('ok', 'Call write_handoff now.');
  const next = context(ask, `${opening()}\n${String((await step.turn())?.notes)}`, TOOLS);
  expect([await next.turn(), await next.turn()]).toEqual([{ command: 'b' }, { command: 'c' }]);
});

test('a compaction summary carries tag, key and position', async () => {
  const { step, ask } = await generating(a, b, c);
  const betas = ['compact-2026-09-04'];
  await step.turn();
  const { content } = await step.peek({ betas, compaction: { type: 'summarize' } });
  const next = context(ask, 'Go on.', TOOLS, { betas });
  next.messages.unshift({ role: 'assistant', content });
  expect([await next.turn(), await next.turn()]).toEqual([{ command: 'b' }, { command: 'c' }]);
});

test('the context after "prompt is too long" goes on where the last one stood', async () => {
  const { step, ask } = await generating(a, promptTooLong(), b, c);
  await step.turn();
  await expect(step.turn()).rejects.toThrow('prompt is too long');
  const fresh = context(ask, opening(), TOOLS);
  expect([inputOf(await fresh.peek()), await fresh.turn(), await fresh.turn()].map((input) => input?.command)).toEqual([
    'b',
    'b',
    'c',
  ]);
});

test('a hook runs once however often its turn is asked for', async () => {
  let runs = 0;
  const { step } = await generating(after(() => runs++, a));
  await step.peek();
  await step.peek();
  expect(runs).toBe(1);
});

test('a verdict scores the rubrics that the schema offers', async () => {
  const turn = verdict({ C1: 'pass', C2: 'It adds two.' }, { scores: { craft: 3 } });
  const { ask } = await simulate(scriptedModel({ alpha: { evaluate: [[turn]] } }));
  const offered = tool('submit_verdict', { properties: { scores: { properties: { craft: {}, depth: {} } } } });
  expect(await context(ask, opening(), [offered]).turn()).toMatchObject({
    criteria: [{ result: 'pass' }, { id: 'C2', result: 'fail', finding: 'It adds two.' }],
    scores: { craft: { score: 3 }, depth: { score: 9 } },
  });
});

test('random faults change nothing for a client that retries', async () => {
  const commands = Array.from({ length: 20 }, (_, index) => `echo ${index}`);
  const model = scriptedModel({ alpha: { generate: [commands.map(bash)] } }, { record: false });
  const { ask } = await simulate(withRandomFaults(model, { seed: 1, rate: 0.4 }));
  const step = context(ask, opening(), TOOLS);
  const seen = [];
  let failures = 0;
  while (seen.length < commands.length) {
    const input = await step.turn().catch(() => undefined);
    if (input) seen.push(input.command);
    else failures++;
  }
  expect(seen).toEqual(commands);
  expect(failures).toBeGreaterThan(3);
  expect(model.told).toEqual([]);
});
