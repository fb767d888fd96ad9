// The verdict is computed here, from checks that the harness ran. What the evaluator says can only lower it.
import type { Criterion } from './contract.js';
import { type Bug, type Check, failsOtherwise, type Kept, type Round, type Score, type Verdict } from './round.js';
import type { Preset } from './rubric.js';
import { repeated } from './spec.js';

/** What the evaluator says. */
export interface Claims {
  criteria: { id: string; result: 'pass' | 'fail'; finding: string }[];
  bugs: Bug[];
  scores: Record<string, { score: number; reasoning: string }>;
}

/** What the harness knows. */
export interface Facts {
  criteria: Criterion[];
  waived: string[];
  /** Criteria that passed when they were last graded. */
  passedBefore: string[];
  bugsBefore: Bug[];
  /** This round's runs in order, replays first. */
  checks: Check[];
  preset: Preset;
}

export type Judgement = Pick<Round, 'criteria' | 'bugs' | 'scores' | 'score' | 'target' | 'verdict'> & {
  /** What the evaluator claimed without support, or left out. */
  gaps: string[];
};

/**
 * The last run of each distinct check. A rerun takes the place of the run before, so it answers no later failure, unless
 * it is a new failure itself, which no older proof may answer.
 */
export function standing(checks: Check[]): Check[] {
  const latest = new Map<string, Check>();
  for (const check of checks) {
    const key = `${check.criterion} ${check.code}`;
    if (!check.rerun || (check.outcome === 'failed' && latest.get(key)?.outcome !== 'failed')) latest.delete(key);
    latest.set(key, check);
  }
  return [...latest.values()];
}

/** Why the checks under one label do not support a pass, if they do not. */
export function missingProof(label: string, checks: Check[]): string | undefined {
  const own = standing(checks.filter(({ criterion }) => criterion === label));
  if (!own.length) return 'it has no check';
  // Only new proof answers a failure. A weak check does not, and neither does another replay.
  const failedAt = own.findLastIndex(({ outcome }) => outcome === 'failed');
  const replayFailed = own.some(({ outcome, replayed }) => outcome === 'failed' && replayed);
  const answers = own
    .slice(failedAt + 1)
    .filter(({ outcome, replayed }) => outcome === 'proof' && !(replayed && replayFailed));
  if (answers.length) return undefined;
  return failedAt >= 0 ? 'a check of it failed and no proof has followed' : 'none of its checks counts as proof';
}

const stillFails = (label: string, checks: Check[]): boolean =>
  standing(checks).some(({ criterion, outcome }) => criterion === label && outcome === 'failed') &&
  !!missingProof(label, checks);

function judgeCriteria(claims: Claims, facts: Facts, gaps: string[]): Round['criteria'] {
  return facts.criteria.map(({ id, behavior }) => {
    if (facts.waived.includes(id)) return { id, behavior, result: 'waived', finding: '' };
    const said = claims.criteria.filter((claim) => claim.id === id);
    const claim = said.find(({ result }) => result === 'fail') ?? said[0];
    const finding = claim?.finding ?? '';
    if (claim?.result === 'fail') return { id, behavior, result: 'fail', finding };

    const missing = missingProof(id, facts.checks);
    if (!missing && (claim || facts.passedBefore.includes(id))) return { id, behavior, result: 'pass', finding };
    gaps.push(
      claim
        ? `${id} is marked pass, but ${missing}.`
        : `${id} is missing from the verdict${missing ? `, and ${missing}` : ''}.`,
    );
    return { id, behavior, result: 'unproven', finding };
  });
}

function judgeBugs(claims: Claims, { checks, criteria, bugsBefore }: Facts, gaps: string[]): Bug[] {
  const failedLabels = [
    ...new Set(
      standing(checks)
        .filter(({ outcome }) => outcome === 'failed')
        .map(({ criterion }) => criterion),
    ),
  ];
  const outside = failedLabels.filter((label) => !criteria.some(({ id }) => id === label) && stillFails(label, checks));
  const unclaimed = outside.filter((label) => !claims.bugs.some(({ check }) => check === label));

  const bugs = claims.bugs.map((bug): Bug => {
    const check = bug.check ?? (bug.severity === 'major' ? unclaimed.shift() : undefined);
    if (bug.severity === 'minor' || (check && failedLabels.includes(check))) return { ...bug, check };
    gaps.push(
      'A major bug has no failing check. Run one under a label such as B1, and give that label as the bug\'s "check".',
    );
    return { ...bug, severity: 'minor' };
  });

  const forgotten = bugsBefore.filter(({ check }) => check && unclaimed.includes(check));
  for (const { check } of forgotten) {
    gaps.push(
      `${check}, the check of an earlier bug, still fails. List the bug again, or prove it fixed with a new check labelled ${check}.`,
    );
  }
  return [...bugs, ...forgotten];
}

function weightedMean(scores: Score[]): number {
  const weights = scores.reduce((sum, { weight }) => sum + weight, 0);
  return (
    weights && Math.round((100 * scores.reduce((sum, { score, weight }) => sum + score * weight, 0)) / weights) / 100
  );
}

function verdictOf(round: Omit<Judgement, 'verdict' | 'gaps'>): Verdict {
  const results = round.criteria.map(({ result }) => result);
  if (results.includes('fail') || results.includes('unproven') || failsOtherwise(round)) return 'FAIL';
  return round.score < round.target || round.bugs.length > 0 || results.includes('waived') ? 'WARN' : 'PASS';
}

export function judge(claims: Claims, facts: Facts): Judgement {
  const claimed = claims.criteria.map(({ id }) => id);
  const gaps = [
    ...repeated(claimed).map((id) => `${id} is listed twice.`),
    ...claimed
      .filter((id) => !facts.criteria.some((criterion) => criterion.id === id))
      .map((id) => `${id} is not a criterion; report a problem outside the contract under "bugs".`),
  ];
  const scores = facts.preset.rubrics.map(({ id, name, weight, threshold }) => ({
    id,
    name,
    weight,
    threshold,
    ...(claims.scores[id] ?? { score: 0, reasoning: 'Not scored.' }),
  }));
  const round = {
    criteria: judgeCriteria(claims, facts, gaps),
    bugs: judgeBugs(claims, facts, gaps),
    scores,
    score: weightedMean(scores),
    target: facts.preset.target,
  };
  return { ...round, verdict: verdictOf(round), gaps };
}

/** Every proof, and the checks that show what is still wrong. A failure that a pass overrode is dropped. */
export function checksToKeep(round: Pick<Round, 'criteria' | 'bugs' | 'checks'>): Kept['checks'] {
  const checks = standing(round.checks);
  const resultOf = (label: string): string | undefined => round.criteria.find(({ id }) => id === label)?.result;
  const showsBug = (check: Check): boolean => {
    const open =
      ['fail', 'unproven'].includes(resultOf(check.criterion) ?? '') ||
      round.bugs.some((bug) => bug.check === check.criterion);
    // Of several new failures the last is the evaluator's considered one; those before are often miswritten.
    const last = checks.findLast(({ criterion, outcome }) => criterion === check.criterion && outcome === 'failed');
    return open && check.outcome === 'failed' && (check === last || check.controlled);
  };
  return checks
    .filter((check) => resultOf(check.criterion) !== 'waived' && (check.outcome === 'proof' || showsBug(check)))
    .map(({ criterion, code, controlled }) => ({ criterion, code, controlled }));
}
