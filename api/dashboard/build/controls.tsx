import type { ReactNode } from 'react';
import type { Build } from '../../../core/domain/build.js';
import { Confirm } from '../parts/dialog.js';
import { onSubmit } from '../parts/form.js';
import { roundName } from '../words.js';
import { Abandon, GuidanceField } from './decision-parts.js';
import type { Decisions } from './use-decisions.js';

/** For a build that is under way. */
export function Controls({ build, decisions }: { build: Build; decisions: Decisions }): ReactNode {
  const { send, busy, guidance } = decisions;
  const best = build.rounds.find(({ number }) => number === build.bestRound);
  return (
    <section className="steering" aria-label="Controls">
      <form onSubmit={onSubmit(() => send({ name: 'steer', guidance }))}>
        <GuidanceField decisions={decisions} label="Guidance for the agent's next turn" />
        <button className="primary" disabled={busy || !guidance.trim()}>
          Steer
        </button>
      </form>
      <div className="row">
        <button disabled={busy} onClick={() => send({ name: 'pause' })}>
          Pause
        </button>
        {best && (
          <Confirm
            label="Ship now"
            question="End the build and ship?"
            disabled={busy}
            onConfirm={() => send({ name: 'ship' })}
          >
            The work under way is dropped, and the best graded round ships: {roundName(best)}, graded {best.verdict}.
          </Confirm>
        )}
        <Abandon decisions={decisions} />
      </div>
    </section>
  );
}
