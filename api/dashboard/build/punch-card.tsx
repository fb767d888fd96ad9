import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Build } from '../../../core/domain/build.js';
import { plural } from '../../../core/domain/text.js';
import { RESULT_WORDS } from '../../../core/report/wording.js';
import { Stamp } from '../parts/marks.js';
import { roundName } from '../words.js';

const MOST_ROUNDS = 5;
const FINE_ABOVE_CRITERIA = 40;

/** A row for each round and a column for each criterion, so a fix or a regression shows as a change down a column. */
export function PunchCard({ build: { id, rounds } }: { build: Build }): ReactNode {
  if (rounds.length === 0) return null;
  const fine = rounds.some(({ criteria }) => criteria.length > FINE_ABOVE_CRITERIA);
  return (
    <nav className={fine ? 'punch-card fine' : 'punch-card'} aria-label="Rounds">
      {rounds.length > MOST_ROUNDS && (
        <Link href={`/builds/${id}/scores`} className="quiet">
          {plural(rounds.length - MOST_ROUNDS, 'earlier round')}
        </Link>
      )}
      {rounds.slice(-MOST_ROUNDS).map((round) => (
        <Link key={round.number} href={`/builds/${id}/contract?round=${round.number}`} className="round">
          <span className="name">{roundName(round)}</span>
          <span className="punches" aria-hidden>
            {round.criteria.map(({ id: criterion, result }) => (
              <i key={criterion} className={`punch ${result}`} title={`${criterion}: ${RESULT_WORDS[result]}`} />
            ))}
          </span>
          <span className="quiet number">
            {round.criteria.filter(({ result }) => result === 'pass').length} of {round.criteria.length}, score{' '}
            {round.score.toFixed(1)}
          </span>
          <Stamp verdict={round.verdict} />
        </Link>
      ))}
    </nav>
  );
}
