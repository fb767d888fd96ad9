import { UserError } from '../domain/errors.js';
import { idsWith } from '../domain/round.js';
import { type BuildStatus, chosenRound, hasEnded } from '../domain/state.js';
import { PROOFS_FOLDER } from '../domain/work.js';
import { addCommit, copyCommit } from '../sandbox/git/repository.js';
import type { BuildRecords } from './build-records.js';
import type { Intake } from './intake.js';

/** A follow-up gets copies of the repository and of what was proven in it, so deleting the earlier build harms nothing. */
export async function followUpOrigin(earlier: BuildRecords, status: BuildStatus): Promise<Intake['origin']> {
  const facts = await earlier.facts();
  if (!facts) throw new UserError(`from: there is no build ${earlier.id}.`);
  const { order, state, spec, rounds } = facts;
  if (!hasEnded(status)) throw new UserError(`from: ${order.id} is still ${status}; ship or abandon it first.`);
  const round = rounds[chosenRound(state) - 1];
  if (!round)
    throw new UserError(`from: ${order.id} ended before any round was graded, so there is nothing to start from.`);

  const passed = idsWith(round, 'pass');
  const criteria = (await earlier.criteria(round.sprint)).filter(({ id }) => passed.includes(id));
  const checks = round.kept.checks.filter(({ criterion }) => passed.includes(criterion));
  return async (store) => {
    let commit = state.shipped?.commit ?? round.commit;
    await copyCommit(earlier.store, store, commit);
    if (state.shipped) {
      const message = 'Begin a follow-up\n\nThe proofs return, with new ones, when it ships.';
      commit = await addCommit(store, { parent: commit, files: {}, removeFolders: [PROOFS_FOLDER], message });
    }
    return { prompt: order.prompt, spec, commit, run: round.run, criteria, kept: { ...round.kept, checks } };
  };
}
