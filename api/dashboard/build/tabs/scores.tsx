import { useQueries } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Build } from '../../../../core/domain/build.js';
import type { Round, Score } from '../../../../core/domain/round.js';
import { Loaded } from '../../parts/loaded.js';
import { Stamp, Table } from '../../parts/marks.js';
import { roundQuery } from '../../queries.js';
import { roundName } from '../../words.js';
import { RoundPicker } from './round-picker.js';

/** A round comes with all its checks, so only so many are read for a comparison. */
const ROUNDS_COMPARED = 15;

const figureOf = (given?: Score): ReactNode =>
  given && given.score < given.threshold ? <b className="fail">{given.score}, too low</b> : (given?.score ?? '–');

const Gauge = ({ score, threshold }: Score): ReactNode => (
  <svg
    className={`gauge ${score < threshold ? 'fail' : 'pass'}`}
    viewBox="0 0 100 8"
    preserveAspectRatio="none"
    aria-hidden
  >
    <rect className="track" y="2" width="100" height="4" />
    <rect y="2" width={score * 10} height="4" />
    <rect className="limit" x={threshold * 10 - 0.5} width="1" height="8" />
  </svg>
);

function Comparison({ rounds, chosen }: { rounds: Round[]; chosen: Round }): ReactNode {
  const rubrics = new Map(rounds.flatMap(({ scores }) => scores.map(({ id, name }) => [id, name] as const)));
  return (
    <Table label="Scores by round">
      <thead>
        <tr>
          <th>Round</th>
          <th>Verdict</th>
          {['Score', ...rubrics.values()].map((name, at) => (
            <th key={at} className="number">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rounds.map((round) => (
          <tr key={round.number} aria-current={round === chosen}>
            <th scope="row">{roundName(round)}</th>
            <td>
              <Stamp verdict={round.verdict} />
            </td>
            <td className="number">
              <b>{round.score}</b>
            </td>
            {[...rubrics.keys()].map((id) => (
              <td key={id} className="number">
                {figureOf(round.scores.find((score) => score.id === id))}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

function ScoresUpTo({ build, number }: { build: Build; number: number }): ReactNode {
  const compared = build.rounds.slice(0, Math.max(number, ROUNDS_COMPARED)).slice(-ROUNDS_COMPARED);
  const queries = useQueries({ queries: compared.map((round) => roundQuery(build.id, round.number)) });
  const chosen = queries[compared.findIndex((round) => round.number === number)];
  const awaited = queries.find(({ data }) => !data) ?? chosen;
  return (
    awaited && (
      <Loaded query={awaited} what="the scores">
        {(round) => (
          <>
            <Comparison rounds={queries.flatMap(({ data }) => data ?? [])} chosen={round} />
            {round.scores.length === 0 && <p>This round has no scores: its app did not start.</p>}
            {round.scores.map((given) => (
              <div key={given.id} className="critique">
                <div>
                  <h3>
                    {given.name}: {given.score}
                  </h3>
                  <Gauge {...given} />
                  <p className="quiet">
                    Needs {given.threshold}, weighs {given.weight}
                  </p>
                </div>
                <p className="prose">{given.reasoning}</p>
              </div>
            ))}
          </>
        )}
      </Loaded>
    )
  );
}

export const Scores = ({ build }: { build: Build }): ReactNode => (
  <RoundPicker build={build}>{(number) => <ScoresUpTo build={build} number={number} />}</RoundPicker>
);
