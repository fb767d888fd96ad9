import { describe, expect, test } from 'vitest';
import { lostToExpiry } from '../../bench/bill.js';
import { against, flat, ms, quantile, sum, tableRow } from '../../bench/figures.js';
import { movesOf, Player } from '../../bench/player.js';
import { trajectory } from '../../bench/trajectory.js';
import { bash } from '../../simulator/turns.js';

describe('a trajectory', () => {
  test('is the same for a seed, and only reordered by another', () => {
    const outputs = (seed) => trajectory(100, seed).map(({ outputTokens }) => outputTokens);
    const sorted = (seed) => outputs(seed).sort((a, b) => a - b);
    expect(trajectory(100, 1)).toEqual(trajectory(100, 1));
    expect(outputs(1)).not.toEqual(outputs(2));
    expect(sorted(1)).toEqual(sorted(2));
  });

  test("has the transcripts' means, to within a twentieth", () => {
    const shapes = trajectory(600, 1);
    const results = shapes.flatMap(({ resultBytes }) => resultBytes);
    expect(sum(shapes.map(({ outputTokens }) => outputTokens)) / 600 / 758).toBeCloseTo(1, 1);
    expect(sum(shapes.map(({ seconds }) => seconds)) / 600 / 35.8).toBeCloseTo(1, 1);
    expect(sum(results) / results.length / 454).toBeCloseTo(1, 1);
    expect(results.length / 600 / 1.126).toBeCloseTo(1, 1);
  });
});

describe('the player', () => {
  const hands = { shell: bash };
  const hearing = (text, more = {}) => ({
    news: [{ type: 'tool_result', content: [{ type: 'text', text }], ...more }],
  });
  async function afterOneMove() {
    const shape = { outputTokens: 100, resultBytes: [500], seconds: 400 };
    const player = new Player(hands, movesOf([shape, shape], hands, 'work'));
    await player.answer({ news: [] });
    return player;
  }

  test('moves the virtual clock on', async () => {
    expect((await afterOneMove()).clockMs).toBe(400_000);
  });

  test.each([
    ['was cut', hearing('x'.repeat(400))],
    ['is an error', hearing('x'.repeat(500), { is_error: true })],
  ])('voids a run in which a result %s', async (_how, request) => {
    await expect((await afterOneMove()).answer(request)).rejects.toThrow('went wrong');
  });

  test.each([
    ['autobuild', { ...hearing('x'.repeat(500)), wants: 'handoff' }],
    ['the peer', { news: [{ type: 'text', text: 'Your task is to create a detailed summary of the conversation' }] }],
  ])('makes %s pay for a summary and for reading again', async (_side, request) => {
    const player = await afterOneMove();
    expect(JSON.stringify(await player.answer(request)).length).toBeGreaterThan(12_000);
    await player.answer({ news: [] });
    expect(player.played.map(({ label }) => label)).toEqual(['work', 'summary', 'rereading']);
  });
});

test('only a pause of five minutes counts as expiry', () => {
  const call = (time, cacheWrite5m) => ({
    model: 'claude-opus-5-6',
    time,
    usage: { input: 0, cacheWrite5m, cacheWrite1h: 0, cacheRead: 0, output: 1 },
  });
  expect(lostToExpiry([call(0, 100_000), call(300_000, 101_000)])).toBeCloseTo(0.48);
  expect(lostToExpiry([call(0, 100_000), call(299_000, 101_000)])).toBe(0);
});

test('the table says which targets are missed', () => {
  expect(tableRow(against('Turn', ms, 10, 20, 0.5))).toBe('| Turn | 10.0 ms (0.50×) | 20.0 ms | ≤ 0.5× | yes |');
  expect(tableRow(against('Turn', ms, 11, 20, 0.5))).toContain('**no**');
  expect(flat('Page', ms, 10, NaN).target.met).toBe(false);
  expect([0.5, 0.99].map((share) => quantile([5, 1, 4, 2, 3], share))).toEqual([3, 5]);
  expect(() => quantile([], 0.5)).toThrow('Nothing was measured');
});
