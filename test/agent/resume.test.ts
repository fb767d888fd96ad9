import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { Backoff } from '../../core/agent/backoff.js';
import { Displaced } from '../../core/agent/stops.js';
import { TOKEN_CLASSES } from '../../core/domain/models.js';
import { cacheHitRate } from '../../core/domain/spend.js';
import { httpError } from '../../simulator/faults.js';
import { after, bash, together } from '../../simulator/turns.js';
import { gate } from '../support/service.js';
import { done, loopWith, parkedBy } from './support.js';

const never = new Promise(() => undefined);
const numbered = (count, turn = (at) => bash(`turn ${at}`)) => Array.from({ length: count }, (_, at) => turn(at));

describe('another attempt', () => {
  test('replays signed blocks byte for byte with the prompt that the step began with, and hits the cache', async () => {
    const hung = gate();
    const turns = [{ ...bash('a'), redactedThinking: true }, { ...bash('b'), thinking: '' }, bash('c'), done];
    let hangs = true;
    const loop = await loopWith(turns, {
      onCommand: (command) => (command === 'b' && hangs ? (hung.open(), never) : undefined),
    });
    void loop.run();
    await hung.opened;
    hangs = false;
    expect(await loop.run({ system: 'A newer prompt.' })).toBe('done');

    expect(loop.simulator.refusals).toEqual([]);
    expect(loop.simulator.calls).toHaveLength(4);
    expect(loop.ran).toEqual(['a', 'b', 'b', 'c']);
    expect(loop.told[2]).toMatchObject({ system: loop.told[0].system, text: 'ran b\nYou were resumed.' });
    expect(loop.simulator.calls.slice(1).every(({ usage }) => usage.cacheRead > 1000)).toBe(true);
    expect(cacheHitRate((await loop.records.spend()).lines)).toBeGreaterThan(0.65);
  });

  test('at a finished step gives its result without a call', async () => {
    const loop = await loopWith([done]);
    await loop.run();
    expect(await loop.run()).toBe('done');
    expect(loop.simulator.calls).toHaveLength(1);
  });

  test.each(['a tool', 'a model call'])('fences off one that was frozen in %s', async (where) => {
    const [frozen, thawed] = [gate(), gate()];
    let first = true;
    const freeze = async () => {
      if (first) await ((first = false), frozen.open(), thawed.opened);
    };
    const turns = [where === 'a tool' ? bash('a') : after(freeze, bash('a')), bash('b'), done];
    const loop = await loopWith(turns, { onCommand: where === 'a tool' ? freeze : undefined });
    const zombie = loop.run();
    await frozen.opened;
    await loop.run();
    const lengths = async () => [
      await loop.records.ledger.length(),
      await loop.records.journal('001-generate').length(),
      loop.told.length,
    ];
    const before = await lengths();
    thawed.open();
    await expect(zombie).rejects.toThrow(Displaced);
    expect(await lengths()).toEqual(before);
  });

  test('that was scheduled before the holder is refused', async () => {
    const loop = await loopWith([done]);
    await loop.attempt({ rank: 5 });
    await expect(loop.attempt({ rank: 4 })).rejects.toThrow(Displaced);
  });

  test('gives up on a turn that has killed three workers, and tells the model', async () => {
    let died = gate();
    const loop = await loopWith([bash('bomb'), done], { onCommand: () => (died.open(), never) });
    for (let worker = 0; worker < 3; worker++, died = gate()) await (void loop.run(), died.opened);
    expect(await parkedBy(loop.run())).toMatchObject({ reason: 'error' });
    await loop.run();
    expect(loop.ran).toHaveLength(3);
    expect(loop.heard()).toContain('started three times');
  });
});

describe('the budget', () => {
  const wordy = (at) => ({ ...bash(`turn ${at}`), text: 'word '.repeat(3000) });

  test.each([0.45, 0.8, 1.3])('of $%d is never passed, and a raise continues from that turn', async (budgetUsd) => {
    const loop = await loopWith([...numbered(12, wordy), done]);
    expect(await parkedBy(loop.run({ budgetUsd }))).toMatchObject({ reason: 'budget' });
    expect(loop.simulator.billUsd).toBeGreaterThan(0);
    expect(loop.simulator.billUsd).toBeLessThanOrEqual(budgetUsd);
    await loop.run();
    expect(loop.simulator.calls).toHaveLength(13);
    const [line] = (await loop.records.spend()).lines;
    for (const name of TOKEN_CLASSES)
      expect(line.tokens[name], name).toBe(loop.simulator.calls.reduce((sum, { usage }) => sum + usage[name], 0));
  });

  test('parks the build when lowering max_tokens has cut a reply', async () => {
    const loop = await loopWith([{ ...bash('a'), text: 'word '.repeat(18_000) }, done]);
    expect(await parkedBy(loop.run({ budgetUsd: 0.5 }))).toMatchObject({ reason: 'budget' });
    expect(loop.ran).toEqual([]);
    expect(loop.simulator.billUsd).toBeLessThanOrEqual(0.5);
  });

  test('at 85% asks for a submission once, and takes that back when it is raised', async () => {
    const loop = await loopWith([...numbered(70, wordy), done]);
    await parkedBy(loop.run({ budgetUsd: 8 }));
    expect(loop.told.filter(({ text }) => text.includes('Submit now.'))).toHaveLength(1);
    await loop.run();
    expect(loop.heard()).toContain('raised the limits');
  });
});

describe('a long run', () => {
  const onCommand = () => ({ text: 'output '.repeat(2000) });
  const peak = ({ calls }) => Math.max(...calls.map(({ usage }) => usage.input + usage.cacheRead + usage.cacheWrite5m));

  test.each([
    ['reset', 'claude-opus-5-6', '<notes>'],
    ['compact', 'claude-opus-5-6', 'The summary above'],
    ['compact', 'claude-haiku-5-5', '<notes>'],
  ])('with context "%s" on %s goes on in fresh contexts', async (context, model, sign) => {
    const loop = await loopWith([...numbered(45), done], { model, onCommand, order: { context } });
    await loop.run();
    expect(loop.simulator.refusals).toEqual([]);
    expect(loop.ran).toHaveLength(45);
    expect(loop.heard()).toContain(sign);
    expect(peak(loop.simulator)).toBeLessThan(95_000);
    expect((await loop.records.spend()).costUsd).toBeCloseTo(loop.simulator.billUsd, 8);
  });

  test('whose compaction block is refused goes on from the same summary as text', async () => {
    const unlessCompacted = (turn) => (request) =>
      request.body.messages[0].content[0].type === 'compaction'
        ? httpError(400, { message: 'The compaction block has an invalid signature.' })
        : turn;
    const turns = [...numbered(45), done].map(unlessCompacted);
    const loop = await loopWith(turns, { onCommand, order: { context: 'compact' } });
    expect(await loop.run()).toBe('done');
    expect(loop.heard()).toMatch(/The summary above[^]*<notes>/);
  });

  test('with 150 screenshots, one of them very tall, stays within every image limit', async () => {
    const picture = (width, height) =>
      sharp({ create: { width, height, channels: 3, background: 'teal' } })
        .png()
        .toBuffer();
    const [small, tall] = await Promise.all([picture(60, 40), picture(600, 12_000)]);
    const turns = numbered(15, (turn) => together(...numbered(10, (at) => bash(`shot ${turn} ${at}`))));
    const shoot = (command) => ({ text: 'shot', images: [command === 'shot 3 3' ? tall : small] });
    const loop = await loopWith([...turns, done], { model: 'claude-haiku-4-5', onCommand: shoot });
    await loop.run();
    expect(loop.simulator.refusals).toEqual([]);
    expect(loop.told.reduce((sum, { images }) => sum + images, 0)).toBe(150);
  });
});

test('after a rate limit, waiting builds come back one by one', async () => {
  const backoff = new Backoff();
  const startedAt = Date.now() - 1;
  for (let build = 0; build < 20; build++) backoff.failed(startedAt);
  const { signal } = new AbortController();
  const turns = await Promise.all(
    Array.from({ length: 20 }, () => backoff.turn(Date.now() + 1800, AbortSignal.any([signal]))),
  );
  expect(turns.filter(Boolean).length).toBeGreaterThanOrEqual(1);
  expect(turns.filter(Boolean).length).toBeLessThanOrEqual(4);
});
