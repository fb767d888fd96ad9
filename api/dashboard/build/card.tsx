import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Build } from '../../../core/domain/build.js';
import { Fold } from '../parts/fold.js';
import { Field } from '../parts/form.js';
import { Loaded } from '../parts/loaded.js';
import { useBrief, useSteps } from '../queries.js';
import { moment, WAIT_WORDS } from '../words.js';
import { Abandon } from './decision-parts.js';
import { PunchCard } from './punch-card.js';
import { type CardProps, RetryForm } from './retry-form.js';
import { Plan } from './tabs/spec.js';

/** On a phone, more would push the buttons far down. */
const FAILURES_IN_VIEW = 3;

const listOf = (failures: string[]): ReactNode => (
  <ul className="failures">
    {failures.map((failure, at) => (
      <li key={at}>
        <i className="punch fail" />
        {failure}
      </li>
    ))}
  </ul>
);

const PlanToApprove = ({ build }: { build: Build }): ReactNode => (
  <Loaded query={useBrief(build)} what="the plan">
    {({ spec }) => spec && <Plan spec={spec} />}
  </Loaded>
);

function ProposalLink({ build }: { build: Build }): ReactNode {
  const step = useSteps(build).data?.steps.findLast(({ phase }) => phase === 'propose');
  return step && <Link href={`/builds/${build.id}/transcripts?step=${step.key}`}>Read the last proposal</Link>;
}

/** Every button names the wait that the reader saw, so a stale tap answers no later one. */
export function Card({ build, card, decisions }: CardProps): ReactNode {
  const { wait, failures } = card;
  return (
    <section className="tag decision" aria-label="Decision">
      <div className="stack">
        <h2>{WAIT_WORDS[card.reason]}</h2>
        <p className="prose">{card.why}</p>
        {card.reason === 'approval' && <PlanToApprove build={build} />}
        {card.reason === 'contract' && (
          <>
            <ul>
              {card.proposed.map((line) => (
                <li key={line}>{line}</li>
              ))}
            </ul>
            <ProposalLink build={build} />
          </>
        )}
        {failures.length > 0 && listOf(failures.slice(0, FAILURES_IN_VIEW))}
        {failures.length > FAILURES_IN_VIEW && (
          <Fold summary="More that fails">{listOf(failures.slice(FAILURES_IN_VIEW))}</Fold>
        )}
        <PunchCard build={build} />
        <p className="quiet">
          Spent {card.spend} Waiting since {moment(card.since)}, which costs nothing.
        </p>
      </div>
      <div className="stack choices">
        <RetryForm build={build} card={card} decisions={decisions} />
        <p>
          <b>Or end it.</b> {card.ship ?? 'There is nothing to ship until a round has been graded.'}
        </p>
        <div className="fields">
          <button disabled={decisions.busy || !card.ship} onClick={() => decisions.send({ name: 'ship', wait })}>
            Ship
          </button>
          <Abandon decisions={decisions} wait={wait} />
        </div>
        <Field label="Your name" hint="Recorded with each decision that you make in this browser.">
          <input value={decisions.name} maxLength={150} onChange={({ target }) => decisions.setName(target.value)} />
        </Field>
      </div>
    </section>
  );
}
