import type { ReactNode } from 'react';
import type { Check, Round } from '../../../../core/domain/round.js';
import { OUTCOME_WORDS } from '../../../../core/report/wording.js';
import { Download, Screenshots } from '../../parts/files.js';
import { Fold } from '../../parts/fold.js';
import { api } from '../../session.js';

function Evidence({
  id,
  check: { criterion, code, outcome, reason, evidence },
}: {
  id: string;
  check: Check;
}): ReactNode {
  const { trace, otherTraces = [], screenshots, output } = evidence;
  return (
    <>
      {outcome === 'weak' && <p className="prose">{reason}</p>}
      <Screenshots id={id} paths={screenshots} of={`the check of ${criterion}`} />
      <pre>{code}</pre>
      {(output || reason) && (
        <pre className="output" tabIndex={0}>
          {output || reason}
        </pre>
      )}
      {trace && (
        <div className="row">
          <Download name={`${criterion}-trace.zip`} get={() => api().file(id, trace)}>
            Save the trace
          </Download>
          {otherTraces.map((path, at) => (
            <Download key={path} name={`${criterion}-user-${at + 2}-trace.zip`} get={() => api().file(id, path)}>
              {`Save user ${at + 2}'s trace`}
            </Download>
          ))}
          <span className="quiet">
            Step through it with <code>npx playwright show-trace FILE</code>.
          </span>
        </div>
      )}
    </>
  );
}

/** Every run under one label in a round, in order, with the last one open. */
export function Checks({ id, round, label }: { id: string; round: Round; label: string }): ReactNode {
  const checks = round.checks.filter(({ criterion }) => criterion === label);
  const passed = round.criteria.some((criterion) => criterion.id === label && criterion.result === 'pass');
  if (checks.length === 0) return <p className="quiet">No check was run for it in this round.</p>;
  return checks.map((check, at) => (
    <Fold
      key={at}
      startsOpen={at === checks.length - 1}
      summary={
        <>
          {check.replayed ? 'Replayed check' : 'Check'}: <b className={check.outcome}>{OUTCOME_WORDS[check.outcome]}</b>
          {passed && check.outcome === 'failed' && ', and the pass overrode it'}
        </>
      }
    >
      <Evidence id={id} check={check} />
    </Fold>
  ));
}
