// A private service works only on builds that a command follows. It pauses the rest, and `follow` resumes them.
import type { ApiClient } from '../../api/client.js';
import type { BuildRow } from '../../api/schemas.js';
import type { BuildEvent } from '../../core/domain/events.js';
import { isConflict } from './link.js';

const PAUSER = 'autobuild, since no command follows it';

/** Tells such a pause from a person's, which only a person ends. */
export const isPauseOfUnwatched = (event: BuildEvent): boolean =>
  event.type === 'decision' && event.decision === 'pause' && event.by.startsWith(PAUSER);

/** Pauses the builds that would go on by themselves, but for those to `spare`. Gives the ids. */
export async function pauseUnwatched(api: ApiClient, spare: (build: BuildRow) => boolean): Promise<string[]> {
  const filters = [{ status: 'queued' }, { status: 'running' }, { waitingFor: 'provider' }] as const;
  const pages = await Promise.all(filters.map((filter) => api.list({ ...filter, limit: Infinity })));
  const ids = new Set(pages.flatMap(({ builds }) => builds.filter((build) => !spare(build)).map(({ id }) => id)));
  const paused = [...ids].map((id) =>
    api.decide(id, 'pause', { by: PAUSER }).then(
      () => [id],
      (error: unknown) => (isConflict(error) ? [] : Promise.reject(error)),
    ),
  );
  return (await Promise.all(paused)).flat();
}
