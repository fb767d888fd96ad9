import pLimit from 'p-limit';
import { BuildId } from '../../core/domain/request.js';
import { hasEnded } from '../../core/domain/state.js';
import { poll } from '../../core/poll.js';
import { removeFromCatalog } from '../../core/records/catalog.js';
import { sees } from '../auth.js';
import { Problem } from '../problem.js';
import type { Caller } from '../schemas.js';
import type { Services } from '../services.js';
import type { Bill } from './deleted.js';
import { digestsOf } from './list.js';

/** Writes down the bill of a build that may be deleted. */
async function settle({ directory, deleted, workflows }: Services, caller: Caller, id: string): Promise<Bill> {
  const records = await directory.open(caller, id);
  const build = await directory.describe(records);
  if (!hasEnded(build.status)) throw new Problem(409, `The build is ${build.status}; ship or abandon it first.`);
  // The workflow's last writes follow its last state, and would land in the emptied folder.
  const isComplete = await poll(() => directory.isComplete(records, build.createdAt), Boolean);
  await workflows.assertReachable();
  if (!isComplete) throw new Problem(409, 'A worker has yet to close the build; try again shortly.');
  await deleted.add(build);
  return build;
}

/** Once the bill is written, a deletion that broke off is finished by asking again or by the next pruning. */
export async function deleteBuild(services: Services, caller: Caller, id: string): Promise<void> {
  const { store, directory, deleted, workflows, previews, logger } = services;
  const begun = BuildId.safeParse(id).success && (await deleted.find(id));
  const bill = begun && sees(caller, begun) ? begun : await settle(services, caller, id);
  await Promise.all([workflows.deleteHistory(id), previews.stop(id)]);
  // Readers start from these two, so they find no build rather than half of one.
  await Promise.all(['order.json', 'summary.json'].map((name) => store.remove(`builds/${id}/${name}`)));
  await store.remove(`builds/${id}`);
  await removeFromCatalog(store, bill);
  directory.forget(id);
  logger.info({ build: id, team: caller.team }, 'build deleted');
}

/** Deletes the caller's builds that ended at least `ageMs` ago, and gives their ids. */
export async function prune(services: Services, caller: Caller, ageMs: number, dryRun: boolean): Promise<string[]> {
  const { directory, deleted } = services;
  const cutoff = new Date(Date.now() - ageMs).toISOString();
  const begun = new Set((await deleted.all()).map(({ id }) => id));
  const old = (await directory.catalog(caller)).filter(({ createdAt }) => createdAt <= cutoff);
  const whole = old.filter(({ id }) => !begun.has(id));
  const ended = (await digestsOf(directory, whole))
    .map(({ row }) => row)
    .filter(({ status, updatedAt }) => hasEnded(status) && updatedAt <= cutoff);
  const ids = [...ended, ...old.filter(({ id }) => begun.has(id))].map(({ id }) => id);
  if (dryRun) return ids;

  const outcomes = await pLimit(4).map(ids, (id) =>
    deleteBuild(services, caller, id).then(
      () => [id],
      // One build that cannot go yet does not hold up the rest.
      (error: unknown) => (error instanceof Problem && error.status < 500 ? [] : Promise.reject(error)),
    ),
  );
  return outcomes.flat();
}
