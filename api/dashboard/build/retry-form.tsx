import type { ReactNode } from 'react';
import type { Build } from '../../../core/domain/build.js';
import type { DecisionCard } from '../../../core/domain/card.js';
import { durationText } from '../../../core/domain/duration.js';
import { dollars } from '../../../core/domain/text.js';
import { DOLLARS, Field, onSubmit } from '../parts/form.js';
import { GuidanceField } from './decision-parts.js';
import type { Decisions } from './use-decisions.js';

export interface CardProps {
  build: Build;
  card: DecisionCard;
  decisions: Decisions;
}

function labelOf({ reason }: DecisionCard, guided: boolean): string {
  if (reason === 'approval') return guided ? 'Plan again' : 'Approve the plan';
  if (reason === 'contract') return guided ? 'Negotiate again' : 'Accept the contract';
  return reason === 'paused' ? 'Resume' : 'Retry';
}

export function RetryForm({ build, card, decisions }: CardProps): ReactNode {
  const guidance = decisions.guidance.trim() || undefined;
  const submit = onSubmit(({ text, number, all }) =>
    decisions.send({
      name: 'retry',
      wait: card.wait,
      guidance,
      budgetUsd: number('budgetUsd'),
      timeLimit: text('timeLimit'),
      waive: all('waive'),
    }),
  );
  return (
    <form className="stack" onSubmit={submit}>
      <p>
        <b>Go on.</b> {card.retry}
      </p>
      <GuidanceField decisions={decisions} label="Guidance (optional)" />
      <details className="fold" open={card.reason === 'budget' || card.reason === 'time'}>
        <summary>{card.waivable.length > 0 ? 'Waive criteria or change limits' : 'Change limits'}</summary>
        <div className="stack">
          {card.waivable.length > 0 && (
            <fieldset className="row">
              <legend>Go on without</legend>
              {card.waivable.map((id) => (
                <label key={id} className="choice">
                  <input type="checkbox" name="waive" value={id} /> {id}
                </label>
              ))}
            </fieldset>
          )}
          <div className="fields">
            <Field label="New cap in dollars" hint={`Now ${dollars(build.budgetUsd)} in all`}>
              <input name="budgetUsd" {...DOLLARS} />
            </Field>
            <Field label="New working time" hint={`Now ${durationText(build.timeLimitMs)} in all`}>
              <input name="timeLimit" autoCapitalize="none" />
            </Field>
          </div>
        </div>
      </details>
      <button className="primary" disabled={decisions.busy}>
        {labelOf(card, !!guidance)}
      </button>
    </form>
  );
}
