// Which checks a report shows, and under what.
import { type Bug, type Check, idsWith, type Round } from '../domain/round.js';
import { standing } from '../domain/verdict.js';

/** Under one label. Failed checks that a pass overrode are listed apart, and never cut. */
const MOST_CHECKS = 4;

interface Evidence {
  checks: Check[];
  checksLeftOut: number;
}

interface Findings {
  criteria: (Round['criteria'][number] & Evidence)[];
  bugs: (Bug & Evidence)[];
  overrides: { round: Pick<Round, 'sprint' | 'round'>; id: string; behavior: string; finding: string; check: Check }[];
}

function evidenceOf(checks: Check[], label: string | undefined): Evidence {
  const own = standing(checks.filter(({ criterion }) => criterion === label));
  return { checks: own.slice(-MOST_CHECKS), checksLeftOut: Math.max(0, own.length - MOST_CHECKS) };
}

const overridesIn = ({ sprint, round, criteria, checks }: Round): Findings['overrides'] =>
  criteria
    .filter(({ result }) => result === 'pass')
    .flatMap(({ id, behavior, finding }) =>
      checks
        .filter(({ criterion, outcome }) => criterion === id && outcome === 'failed')
        .map((check) => ({ round: { sprint, round }, id, behavior, finding, check })),
    );

/** An overridden check is not replayed, so a later round would hide it: those of earlier rounds are shown too. */
export function findingsOf(round: Round, rounds: Round[]): Findings {
  const passed = idsWith(round, 'pass');
  const notOverridden = round.checks.filter(
    ({ criterion, outcome }) => outcome !== 'failed' || !passed.includes(criterion),
  );
  return {
    criteria: round.criteria.map((criterion) => ({ ...criterion, ...evidenceOf(notOverridden, criterion.id) })),
    bugs: round.bugs.map((bug) => ({ ...bug, ...evidenceOf(round.checks, bug.check) })),
    overrides: rounds.slice(0, round.number).flatMap(overridesIn),
  };
}
