import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checksToKeep, judge } from '../../core/domain/verdict.js';

const rubric = (id, weight) => ({ id, name: id, weight, threshold: 5, text: 'x', examples: '' });
const preset = { id: 'p', target: 7, rubrics: [rubric('a', 3), rubric('b', 1)] };
const criterion = (id) => ({ id, feature: 'F1', behavior: `does ${id}`, verify: 'look' });
const evidence = { screenshots: [], output: '' };
let made = 0;
const check = (label, outcome, rest = {}) => ({
  criterion: label,
  code: `code ${made++}`,
  outcome,
  reason: '',
  evidence,
  replayed: false,
  controlled: outcome === 'proof',
  ...rest,
});
const scores = (a, b) => ({ a: { score: a, reasoning: '' }, b: { score: b, reasoning: '' } });
const says = (results, rest = {}) => ({
  criteria: Object.entries(results).map(([id, result]) => ({ id, result, finding: '' })),
  bugs: [],
  scores: scores(8, 8),
  ...rest,
});
const facts = (checks, rest = {}) => ({
  criteria: [criterion('C1')],
  waived: [],
  passedBefore: [],
  bugsBefore: [],
  checks,
  preset,
  ...rest,
});
const resultOf = (claims, known) => judge(claims, known).criteria[0].result;
const replayed = { replayed: true, controlled: true };

describe('a criterion', () => {
  test.each([
    [['proof'], 'pass'],
    [['failed', 'proof'], 'pass'],
    [['proof', 'weak'], 'pass'],
    [[], 'unproven'],
    [['weak'], 'unproven'],
    [['proof', 'failed'], 'unproven'],
    [['proof', 'failed', 'weak'], 'unproven'],
  ])('marked pass after the checks %j is %s', (outcomes, result) => {
    expect(resultOf(says({ C1: 'pass' }), facts(outcomes.map((outcome) => check('C1', outcome))))).toBe(result);
  });

  test('may be left out only if it passed before and its proofs still hold', () => {
    const holds = [check('C1', 'proof', replayed)];
    expect(resultOf(says({}), facts(holds, { passedBefore: ['C1'] }))).toBe('pass');
    expect(resultOf(says({}), facts(holds))).toBe('unproven');
  });

  test('is not carried by one replay while another fails, until it is proven anew', () => {
    const replays = [check('C1', 'failed', replayed), check('C1', 'proof', replayed)];
    expect(resultOf(says({}), facts(replays, { passedBefore: ['C1'] }))).toBe('unproven');
    expect(resultOf(says({ C1: 'pass' }), facts([...replays, check('C1', 'proof')]))).toBe('pass');
  });

  test.each([true, false])(
    'is not carried past a new failure by a rerun of an older proof (replayed: %s)',
    (replayed) => {
      const [proof, failure] = [check('C1', 'proof', { replayed }), check('C1', 'failed')];
      const rerun = { ...proof, rerun: true };
      expect(resultOf(says({ C1: 'pass' }), facts([proof, failure, rerun]))).toBe('unproven');
      expect(resultOf(says({ C1: 'pass' }), facts([failure, proof, rerun]))).toBe('pass');
    },
  );

  test('is not carried by an older proof when a rerun newly fails', () => {
    const [first, second] = [check('C1', 'proof'), check('C1', 'proof')];
    const rerun = { ...first, outcome: 'failed', rerun: true };
    expect(resultOf(says({ C1: 'pass' }), facts([first, second, rerun]))).toBe('unproven');
  });

  test('passes once a failed replay holds with mended helpers', () => {
    const broken = check('C1', 'failed', replayed);
    expect(resultOf(says({}), facts([broken, { ...broken, outcome: 'proof' }], { passedBefore: ['C1'] }))).toBe('pass');
  });
});

describe('a round', () => {
  const proven = [check('C1', 'proof')];
  const major = { severity: 'major', finding: 'loses data' };

  test.each([
    [8, 8, 'PASS', 8],
    [6, 9, 'WARN', 6.75],
    [10, 4.9, 'FAIL', 8.73],
  ])('with scores %d and %d is %s', (a, b, verdict, score) => {
    expect(judge(says({ C1: 'pass' }, { scores: scores(a, b) }), facts(proven))).toMatchObject({ verdict, score });
  });

  test('fails for a major bug only when a failing check shows it', () => {
    const claims = says({ C1: 'pass' }, { bugs: [major] });
    expect(judge(claims, facts([...proven, check('B1', 'failed')]))).toMatchObject({
      verdict: 'FAIL',
      gaps: [],
      bugs: [{ check: 'B1' }],
    });
    const unshown = judge(claims, facts(proven));
    expect(unshown).toMatchObject({ verdict: 'WARN', bugs: [{ severity: 'minor' }] });
    expect(unshown.gaps[0]).toContain('no failing check');
  });

  test('keeps an earlier bug whose check still fails, even if the evaluator forgets it', () => {
    const bugsBefore = [{ ...major, check: 'B1' }];
    const still = judge(says({ C1: 'pass' }), facts([check('B1', 'failed', replayed), ...proven], { bugsBefore }));
    expect(still).toMatchObject({ verdict: 'FAIL', bugs: bugsBefore });
    expect(
      judge(says({ C1: 'pass' }), facts([check('B1', 'proof', replayed), ...proven], { bugsBefore })).verdict,
    ).toBe('PASS');
  });

  test('with a waived criterion is a WARN at best', () => {
    expect(judge(says({ C1: 'fail' }), facts([], { waived: ['C1'] }))).toMatchObject({
      verdict: 'WARN',
      criteria: [{ result: 'waived' }],
    });
  });

  test('keeps proofs and the check that shows a failure, but no failure that a pass overrode', () => {
    const checks = [
      check('C1', 'failed'),
      check('C1', 'proof'),
      check('C2', 'failed'),
      check('C2', 'weak'),
      check('C2', 'failed'),
    ];
    const round = judge(says({ C1: 'pass', C2: 'fail' }), facts(checks, { criteria: ['C1', 'C2'].map(criterion) }));
    expect(checksToKeep({ ...round, checks }).map(({ code }) => code)).toEqual([checks[1].code, checks[4].code]);
  });

  test('never passes a criterion without proof, whatever the evaluator claims', () => {
    const id = fc.constantFrom('C1', 'C2', 'C3');
    const anyCheck = fc
      .tuple(id, fc.constantFrom('proof', 'weak', 'failed'))
      .map(([label, outcome]) => check(label, outcome));
    const anyClaims = fc.dictionary(id, fc.constantFrom('pass', 'fail'));
    const property = fc.property(
      fc.array(anyCheck),
      anyClaims,
      fc.subarray(['C1', 'C2']),
      (checks, results, passedBefore) => {
        const round = judge(says(results), facts(checks, { criteria: ['C1', 'C2'].map(criterion), passedBefore }));
        for (const { id: label } of round.criteria.filter(({ result }) => result === 'pass')) {
          expect(checks.findLast((run) => run.criterion === label && run.outcome !== 'weak')?.outcome).toBe('proof');
          expect(results[label]).not.toBe('fail');
        }
        expect(round.verdict !== 'FAIL').toBe(round.criteria.every(({ result }) => result === 'pass'));
      },
    );
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
