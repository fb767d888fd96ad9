// A private service works only on builds that a command follows. It pauses the rest, and `follow` resumes them.
import type { ApiClient } from '../../api/client.js';
import type { BuildRow } from '../../api/schemas.js';
import { batchOf } from '../../core/domain/batch.js';
import { UserError } from '../../core/domain/errors.js';
import type { BuildEvent } from '../../core/domain/events.js';
import { isConflict } from './link.js';

const PAUSER = 'autobuild, since no command follows it';

/** Waits for these two reasons can clear by themselves. Those that need a person refuse the pause. */
const MAY_GO_ON = [
  { status: 'queued' },
  { status: 'running' },
  { waitingFor: 'provider' },
  { waitingFor: 'error' },
] as const;

/** A queued build cannot be paused, and its batch would start it as soon as a paused one frees a slot. */
export async function refuseUnfinishedBatches(api: ApiClient): Promise<void> {
  const { builds } = await api.list({ status: 'queued', limit: Infinity });
  const batch = builds.map(batchOf).find(Boolean);
  if (!batch) return;
  throw new UserError(
    `${batch} has builds in its queue, which this command's own service would start unseen; run \`autobuild serve\` first, and abandon the batch if you no longer want it.`,
  );
}

/** Tells such a pause from a person's, which only a person ends. */
export const isPauseOfUnwatched = (event: BuildEvent): boolean =>
  event.type === 'decision' && event.decision === 'pause' && event.by.startsWith(PAUSER);

/** Pauses the builds that would go on by themselves, but for those to `spare`. Gives those that it paused. */
export async function pauseUnwatched(api: ApiClient, spare: (build: BuildRow) => boolean): Promise<BuildRow[]> {
  const pages = await Promise.all(MAY_GO_ON.map((filter) => api.list({ ...filter, limit: Infinity })));
  const found = new Map(pages.flatMap(({ builds }) => builds).map((build) => [build.id, build]));
  const paused = [...found.values()]
    .filter((build) => !spare(build))
    .map((build) =>
      api.decide(build.id, 'pause', { by: PAUSER }).then(
        () => [build],
        (error: unknown) => (isConflict(error) ? [] : Promise.reject(error)),
      ),
    );
  return (await Promise.all(paused)).flat();
}
