import type { Criterion } from '../../core/domain/contract.js';
import { idsWith, type Kept, NOTHING_KEPT, type Round } from '../../core/domain/round.js';
import type { Spec } from '../../core/domain/spec.js';
import type { Work } from '../../core/domain/work.js';
import type { Job } from '../services.js';

/** All that an evaluation starts from. Of the generator's submission it holds the commit and how to run it, never a word. */
export interface Dossier {
  work: Pick<Work, 'commit' | 'run' | 'bootFailure' | 'approach'>;
  spec: Spec | null;
  criteria: Criterion[];
  /** The last round in which the app ran. */
  previous?: Round;
  /** The commit that was last graded, here or in the build that this one follows. */
  previousCommit?: string;
  passedBefore: string[];
  kept: Kept;
}

export async function openDossier({ records, state }: Job): Promise<Dossier> {
  const origin = await records.origin.find();
  const submitted: Dossier['work'] | undefined = state.work ? await records.work(state.work).read() : origin;
  if (!submitted) throw new Error('There is nothing to evaluate.');
  const { commit, run, bootFailure, approach } = submitted;

  let previous: Round | undefined;
  for (let number = state.last?.number ?? 0; number > 0 && !previous; number--) {
    const round = await records.round(number).read();
    if (round.bootFailure === undefined) previous = round;
  }
  const criteria = await records.criteria(state.sprint);
  const inherited = origin?.criteria.map(({ id }) => id) ?? [];
  // Checks of criteria that were waived or replaced are of no more use.
  const dropped = [...state.waived, ...inherited.filter((id) => !criteria.some((criterion) => criterion.id === id))];
  const { helpers, checks } = previous?.kept ?? origin?.kept ?? NOTHING_KEPT;
  return {
    work: { commit, run, bootFailure, approach },
    spec: (await records.spec(state)) ?? (state.work ? null : (origin?.spec ?? null)),
    criteria,
    previous,
    previousCommit: previous?.commit ?? (state.work ? origin?.commit : undefined),
    passedBefore: previous
      ? idsWith(previous, 'pass')
      : inherited.filter((id) => checks.some(({ criterion }) => criterion === id)),
    kept: { helpers, checks: checks.filter(({ criterion }) => !dropped.includes(criterion)) },
  };
}
