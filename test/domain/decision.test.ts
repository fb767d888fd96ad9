import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cardText, decisionCard, quoteMarkdown } from '../../core/domain/card.js';
import { DECISION_NAMES, readDecision, ruleOn } from '../../core/domain/decision.js';
import { better } from '../../core/domain/round.js';
import { NOTHING_SPENT } from '../../core/domain/spend.js';
import { afterRound, initialState, reachedPlateau } from '../../core/domain/state.js';

const order = {
  createdAt: '',
  budgetUsd: 100,
  timeLimit: '4h',
  maxRounds: 3,
  density: 'full',
  mode: 'app',
  without: [],
  task: 'build',
};
const round = (rest = {}) => ({
  number: 1,
  sprint: 1,
  verdict: 'FAIL',
  score: 7,
  starts: true,
  passed: 1,
  failed: ['C2'],
  unproven: [],
  failsOtherwise: false,
  ...rest,
});
const running = { ...initialState(order), status: 'running' };
const waiting = (reason, rest = {}) => ({
  ...running,
  status: 'waiting',
  round: 3,
  last: round(),
  best: round(),
  wait: { id: 2, reason, detail: 'why', since: '' },
  ...rest,
});

describe('a signal', () => {
  test('takes nothing, a string or an object', () => {
    expect(readDecision('retry', undefined)).toEqual({ name: 'retry' });
    expect(readDecision('retry', ' use blue ')).toEqual({ name: 'retry', guidance: 'use blue' });
    expect(readDecision('ship', 'good enough')).toEqual({ name: 'ship', note: 'good enough' });
    expect(readDecision('retry', { budgetUsd: 'plenty' }).objection).toContain('budgetUsd');
    expect(readDecision('steer', undefined).objection).toContain('guidance');
  });

  test('never throws, since that would hang the workflow', () => {
    const property = fc.property(fc.constantFrom(...DECISION_NAMES), fc.jsonValue(), (name, payload) => {
      const decision = readDecision(name, payload);
      expect('objection' in decision ? decision : ruleOn(waiting('rounds'), decision)).toBeTypeOf('object');
    });
    fc.assert(property, { seed: 2, numRuns: 500 });
  });
});

describe('retry', () => {
  const retry = (state, body = {}) => ruleOn(state, { name: 'retry', ...body });

  test('grants a quarter more of the limit that was reached, or what is given', () => {
    expect(retry(waiting('budget')).limits).toEqual({ budgetUsd: 125, timeLimitMs: 4 * 3_600_000 });
    expect(retry(waiting('time')).limits).toEqual({ budgetUsd: 100, timeLimitMs: 5 * 3_600_000 });
    expect(retry(waiting('budget'), { budgetUsd: 300 }).limits.budgetUsd).toBe(300);
    expect(retry(waiting('budget'), { budgetUsd: 50 }).objection).toContain('more than $100.00');
  });

  test('grants more rounds, and needs no new code when all that failed is waived', () => {
    expect(retry(waiting('rounds'))).toMatchObject({ roundsAllowed: 6, next: 'generate' });
    expect(retry(waiting('rounds'), { waive: ['C2'] })).toMatchObject({ next: 'evaluate', waived: ['C2'] });
    expect(retry(waiting('rounds'), { waive: ['C9'] }).objection).toContain('C2');
  });

  test('does nothing to a running build or to another wait', () => {
    expect(retry(running).objection).toContain('not waiting');
    expect(retry(waiting('rounds'), { wait: 1 }).objection).toContain('at wait 2');
  });
});

test('ship needs a graded round', () => {
  expect(ruleOn(running, { name: 'ship' }).objection).toContain('nothing to ship');
  expect(ruleOn(waiting('budget'), { name: 'ship' })).toMatchObject({ ending: 'ship' });
});

test('the best round starts, then is furthest, then passes most, then scores most', () => {
  const ranked = [
    round({ starts: false, sprint: 3 }),
    round({ score: 9 }),
    round({ passed: 2, score: 1 }),
    round({ passed: 2, score: 2 }),
    round({ sprint: 2, passed: 0 }),
  ];
  const property = fc.property(fc.shuffledSubarray(ranked, { minLength: 1 }), (rounds) => {
    expect(rounds.reduce(better)).toBe(ranked.findLast((candidate) => rounds.includes(candidate)));
  });
  fc.assert(property, { seed: 3 });
});

test.each([
  [[5, 5, 5, 5, 5, 5, 5], 5],
  [[5, 6, 7, 8, 7, 8.1, 6, 9], 7],
])('design scores %j reach their plateau in round %d', (scores, expected) => {
  let state = running;
  for (const score of scores) if (!reachedPlateau(state)) state = { ...state, ...afterRound(state, round({ score })) };
  expect(state.round).toBe(expected);
});

test("a model's words stay text on the Markdown card", () => {
  const state = waiting('stuck', { last: null, best: null });
  state.wait.detail = '![x](http://example.test/a.png)\n# <b>';
  expect(
    cardText(decisionCard({ order: {}, state, rounds: [], spec: null, spend: NOTHING_SPENT }), quoteMarkdown),
  ).toContain('\\!\\[x\\]\\(http\\:\\/\\/example\\.test\\/a\\.png\\) \\# \\<b\\>');
});
