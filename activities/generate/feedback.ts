// All that the generator learns from a graded round: findings with their screenshots, bugs, and scores with their critique.
import { idsWith, type Round } from '../../core/domain/round.js';
import type { UserBlock } from '../../core/domain/transcript.js';
import type { Store } from '../../core/store/store.js';
import { captioned, looksOf } from '../shared/screenshots.js';

const MOST_FAILURE_SCREENSHOTS = 6;

export function feedbackFrom(round: Round) {
  return {
    number: round.number,
    sprint: round.sprint,
    verdict: round.verdict,
    bootFailure: round.bootFailure ?? null,
    failed: round.criteria.filter(({ result }) => result === 'fail').map(({ id, finding }) => ({ id, finding })),
    unproven: idsWith(round, 'unproven'),
    bugs: round.bugs,
    scores: round.scores,
    score: round.score,
    target: round.target,
  };
}

export function feedbackScreenshots(store: Store, round: Round): Promise<UserBlock[]> {
  const labels = [...feedbackFrom(round).failed.map(({ id }) => id), ...round.bugs.flatMap(({ check }) => check ?? [])];
  const failures = labels.flatMap((label) => {
    const check = round.checks.findLast(({ criterion, outcome }) => criterion === label && outcome === 'failed');
    const key = check?.evidence.screenshots[0];
    return key ? [{ caption: `The page when ${label} failed:`, key }] : [];
  });
  return captioned(store, [...failures.slice(0, MOST_FAILURE_SCREENSHOTS), ...looksOf(round)]);
}
