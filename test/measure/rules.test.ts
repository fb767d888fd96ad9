import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { adviceOn, AuditRequest, slotsOf, tabulateAudit } from '../../core/domain/audit.js';
import { scoreCalibration } from '../../core/domain/calibration.js';
import { divideBudget } from '../../core/domain/measurement.js';
import { intervalOf } from '../../core/domain/statistics.js';

const seeded = { seed: 4 };
const run = (variant, repeat, changes = {}) => ({
  variant,
  prompt: 0,
  repeat,
  status: 'graded',
  why: null,
  build: 'b',
  grading: 'g',
  idleParts: [],
  score: 8,
  passed: 1,
  costUsd: 10,
  workedMs: 1000,
  ...changes,
});
/** A pair of runs for each entry, which says how the one without resets differs. */
const pairs = (withouts, full = {}) =>
  withouts.flatMap((changes, at) => [run('everything', at, full), run('resets', at, changes)]);
const times = (count, changes) => Array(count).fill(changes);
const scores = (...values) => values.map((score) => ({ score }));
const FAILED = { status: 'failed', score: 0, passed: 0 };

describe('keep or prune', () => {
  test.each([
    ['a clear loss of score', pairs(scores(6, 6.2, 5.8)), 'keep', 'lose 2.0 points'],
    ['a clear loss of criteria', pairs(times(3, { passed: 0.5 })), 'keep', 'lose 50% of the criteria'],
    ['builds that leave nothing', pairs(times(3, FAILED)), 'keep', 'lose 8.0 points'],
    ['no loss, but a higher cost', pairs(times(5, { costUsd: 14 })), 'keep', '$4.00 more'],
    ['no loss', pairs(scores(8, 8.1, 7.9, 8, 8.2)), 'prune', 'as good'],
    ['a gain', pairs(times(4, { score: 9 })), 'prune', 'as good'],
    ['a sure loss too small to matter', pairs(times(20, { score: 7.8 })), 'prune', 'as good'],
    ['two pairs', pairs(times(2, FAILED)), 'cannot tell', 'at least 3'],
    ['three ties', pairs(times(3, {})), 'cannot tell', 'add repeats'],
    ['noise', pairs(scores(5, 10, 7, 9, 6)), 'cannot tell', 'add repeats'],
    ['failure on both sides', pairs(times(9, FAILED), FAILED), 'cannot tell', '0 pairs'],
    ['runs lost to an outage', pairs(times(9, { ...FAILED, status: 'unmeasured' })), 'cannot tell', '0 pairs'],
    ['a part that never acted', pairs(times(9, {}), { idleParts: ['resets'] }), 'cannot tell', 'never came into play'],
  ])('%s', (_name, runs, advice, reason) => {
    expect(adviceOn(runs, 'resets')).toEqual({ advice, reason: expect.stringContaining(reason) });
  });

  test('a hard prompt does not drown a steady loss', () => {
    const runs = [2, 5, 9].flatMap((score, prompt) => [
      run('everything', 0, { prompt, score }),
      run('resets', 0, { prompt, score: score - 1 }),
    ]);
    expect(adviceOn(runs, 'resets').advice).toBe('keep');
  });

  test('a part is never pruned when apps lose half a point or more on average', () => {
    const lower = fc.array(fc.double({ min: 0, max: 10, noNaN: true }), { minLength: 1, maxLength: 30 });
    const property = fc.property(lower, (values) => {
      fc.pre(values.reduce((sum, value) => sum + value) / values.length <= 7.5);
      expect(adviceOn(pairs(scores(...values)), 'resets').advice).not.toBe('prune');
    });
    fc.assert(property, seeded);
  });
});

test('a failed run lowers the mean, and an unmeasured one is counted apart', () => {
  const { rows } = tabulateAudit({ variants: ['resets'] }, pairs([{}, FAILED, { status: 'unmeasured' }]));
  expect(rows[1]).toMatchObject({ runs: 2, failed: 1, unmeasured: 1, score: { mean: 4, deviation: Math.sqrt(32) } });
});

test("the interval is Student's", () => {
  const { low, high } = intervalOf([1, 2, 3, 4, 5], 0);
  expect([low, high]).toEqual([expect.closeTo(1.037), expect.closeTo(4.963)]);
});

test('variants take turns, once each however they are listed, and verification is not one', () => {
  const request = { type: 'audit', prompts: ['a'], repeats: 2, variants: ['solo', 'solo'] };
  const variants = slotsOf(AuditRequest.parse(request)).map(({ variant }) => variant);
  expect(variants).toEqual(['everything', 'solo', 'everything', 'solo']);
  expect(AuditRequest.safeParse({ ...request, variants: ['verification'] }).success).toBe(false);
  expect(AuditRequest.safeParse({ ...request, repeats: 51 }).success).toBe(false);
});

test('the shares never add up to more than the cap', () => {
  const counts = fc.record({ contract: fc.nat(50), build: fc.nat(400), grade: fc.integer({ min: 1, max: 400 }) });
  const property = fc.property(counts, fc.integer({ min: 1, max: 1e8 }), (count, cents) => {
    const { sharesUsd } = divideBudget(count, cents / 100);
    const shared = Object.keys(count).reduce((sum, task) => sum + count[task] * Math.round(sharesUsd[task] * 100), 0);
    expect(shared).toBeLessThanOrEqual(cents);
  });
  fc.assert(property, seeded);
});

test('a planted app that does not start is not a bug found', () => {
  const truth = { name: 'app/bug', bug: 'A bug.', criteria: [{ id: 'C1', works: false }] };
  const round = { bootFailure: 'No memory.', criteria: [{ id: 'C1', result: 'fail' }], checks: [] };
  expect(scoreCalibration([truth], [{ id: 'b', ended: true, costUsd: 0, round }], true)).toMatchObject({
    broken: { right: 0, ungraded: 1 },
    cases: [{ status: 'unfinished', why: 'the app did not start' }],
  });
});
