import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import type { Build } from '../../../../core/domain/build.js';
import { Field } from '../../parts/form.js';
import { useChosenRound } from '../../queries.js';
import { roundName } from '../../words.js';

/** Shows `children` for the chosen round, once there is one. */
export function RoundPicker({ build, children }: { build: Build; children: (number: number) => ReactNode }): ReactNode {
  const [, setSearch] = useSearchParams();
  const chosen = useChosenRound(build);
  if (!chosen) return <p>No round has been graded.</p>;
  const best = build.shippedCommit ? ', shipped' : ', the best';
  return (
    <>
      <div className="picker">
        <Field label="Round">
          <select value={chosen} onChange={({ target }) => setSearch({ round: target.value })}>
            {build.rounds.map((round) => (
              <option key={round.number} value={round.number}>
                {roundName(round)}: {round.verdict}
                {round.number === build.bestRound && best}
              </option>
            ))}
          </select>
        </Field>
      </div>
      <div key={chosen} className="stack roomy">
        {children(chosen)}
      </div>
    </>
  );
}
