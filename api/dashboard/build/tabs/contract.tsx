import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Build } from '../../../../core/domain/build.js';
import type { Criterion } from '../../../../core/domain/contract.js';
import type { CriterionResult, Round } from '../../../../core/domain/round.js';
import { RESULT_WORDS } from '../../../../core/report/wording.js';
import { Screenshots } from '../../parts/files.js';
import { Fold } from '../../parts/fold.js';
import { Loaded } from '../../parts/loaded.js';
import { roundQuery, useBrief } from '../../queries.js';
import { Checks } from './checks.js';
import { RoundPicker } from './round-picker.js';

const WORST_FIRST: CriterionResult[] = ['fail', 'unproven', 'waived', 'pass'];

interface LineProps extends Pick<Criterion, 'id' | 'behavior'> {
  result?: CriterionResult;
  verify?: string;
  startsOpen?: boolean;
  children?: ReactNode;
}

const Line = ({ id, behavior, result, verify, startsOpen, children }: LineProps): ReactNode => (
  <Fold
    className="criterion"
    startsOpen={startsOpen}
    summary={
      <>
        <i className={`punch ${result ?? 'ungraded'}`} />
        <b>{id}</b>
        <span>{behavior}</span>
        <span className={result ?? 'ungraded'}>{result ? RESULT_WORDS[result] : 'Not graded'}</span>
      </>
    }
  >
    {verify && <p className="prose quiet">To verify: {verify}</p>}
    {children}
  </Fold>
);

function Results({ id, round, agreed }: { id: string; round: Round; agreed: Criterion[] }): ReactNode {
  const criteria = round.criteria.toSorted((a, b) => WORST_FIRST.indexOf(a.result) - WORST_FIRST.indexOf(b.result));
  return (
    <>
      {round.bootFailure !== undefined && (
        <div className="stack">
          <h3 className="fail">The app does not start from a clean checkout</h3>
          <pre>{round.bootFailure}</pre>
        </div>
      )}

      <div>
        {criteria.map(({ finding, ...criterion }, at) => (
          <Line
            key={criterion.id}
            {...criterion}
            verify={agreed.find((known) => known.id === criterion.id)?.verify}
            startsOpen={at === 0 && criterion.result === 'fail'}
          >
            {finding && <p className="prose">{finding}</p>}
            <Checks id={id} round={round} label={criterion.id} />
          </Line>
        ))}
      </div>
      {round.bugs.length > 0 && <h3>Bugs outside the contract</h3>}
      {round.bugs.map(({ severity, finding, check }, at) => (
        <div key={at} className="stack">
          <p className="prose">
            <b>{severity === 'major' ? 'Major.' : 'Minor.'}</b> {finding}
          </p>
          {check && <Checks id={id} round={round} label={check} />}
        </div>
      ))}
    </>
  );
}

const GradedRound = ({ id, number, agreed }: { id: string; number: number; agreed: Criterion[] }): ReactNode => (
  <Loaded query={useQuery(roundQuery(id, number))} what="the round">
    {(round) => (
      <div className="results">
        <div className="stack roomy">
          <Results id={id} round={round} agreed={agreed} />
        </div>
        <Screenshots id={id} paths={round.screenshots} of="the app" />
      </div>
    )}
  </Loaded>
);

export function Contract({ build }: { build: Build }): ReactNode {
  const brief = useBrief(build);
  const agreed = brief.data?.contracts.flatMap(({ criteria }) => criteria) ?? [];
  const graded = new Set(build.rounds.flatMap(({ criteria }) => criteria.map(({ id }) => id)));
  const ahead = agreed.filter(({ id }) => !graded.has(id));
  return (
    <>
      <RoundPicker build={build}>
        {(number) => <GradedRound id={build.id} number={number} agreed={agreed} />}
      </RoundPicker>
      <Loaded query={brief} what="the contract">
        {() =>
          ahead.length > 0 && (
            <div className="stack">
              <h3>Agreed, and not graded yet</h3>
              <div>
                {ahead.map((criterion) => (
                  <Line key={criterion.id} {...criterion} />
                ))}
              </div>
            </div>
          )
        }
      </Loaded>
    </>
  );
}
