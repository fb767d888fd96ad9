// What the card of a waiting build and the controls of a running one share.
import { type ReactNode, useEffect, useRef } from 'react';
import { Confirm } from '../parts/dialog.js';
import { Field } from '../parts/form.js';
import { Problem } from '../parts/loaded.js';
import type { Decisions } from './use-decisions.js';

export const GuidanceField = ({ decisions, label }: { decisions: Decisions; label: string }): ReactNode => (
  <Field label={label}>
    <textarea rows={2} value={decisions.guidance} onChange={({ target }) => decisions.setGuidance(target.value)} />
  </Field>
);

export const Abandon = ({ decisions, wait }: { decisions: Decisions; wait?: number }): ReactNode => (
  <Confirm
    label="Abandon"
    question="Abandon this build?"
    disabled={decisions.busy}
    onConfirm={() => decisions.send({ name: 'abandon', wait })}
  >
    It ends for good and spends nothing more. Its records and source stay, and a follow-up can start from its best
    graded round.
  </Confirm>
);

/** The button that was pressed is usually gone by now, so eye and keyboard are brought to the answer. */
export function Outcome({ decisions: { outcome, error, busy } }: { decisions: Decisions }): ReactNode {
  const answer = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!busy) answer.current?.focus();
  }, [busy, outcome, error]);
  return (
    (outcome || error) && (
      <div ref={answer} tabIndex={-1} className="outcome">
        <Problem error={error} />
        <p role="status">{outcome}</p>
      </div>
    )
  );
}
