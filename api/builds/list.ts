import pLimit from 'p-limit';
import type { CatalogEntry } from '../../core/records/catalog.js';
import type { BuildFilter, BuildPage, BuildQuery, BuildRow, Caller } from '../schemas.js';
import type { Digest, Directory } from './directory.js';

const READS_AT_ONCE = 25;
/** A filter that matches little ends its page early, so that no page takes long. */
const MOST_READS_PER_PAGE = 500;

export const cursorOf = ({ createdAt, id }: CatalogEntry): string => `${Date.parse(createdAt)}.${id}`;

const matches = (row: BuildRow, { status, waitingFor, parent, q }: BuildFilter): boolean =>
  (!status || row.status === status) &&
  (!waitingFor || row.waitingFor === waitingFor) &&
  (!parent || row.parent === parent) &&
  (!q || row.title.toLowerCase().includes(q.trim().toLowerCase()));

/** Where the page after a cursor starts, also when the cursor's own build has been deleted. */
export function startAfter(entries: CatalogEntry[], cursor: string): number {
  const [time, id] = cursor.split('.');
  const moment = new Date(Number(time)).toISOString();
  const own = entries.findIndex((entry) => entry.id === id);
  return own < 0 ? entries.filter(({ createdAt }) => createdAt > moment).length : own + 1;
}

export async function listBuilds(directory: Directory, caller: Caller, query: BuildQuery): Promise<BuildPage> {
  const before = query.before && new Date(query.before).toISOString();
  const entries = (await directory.catalog(caller)).filter(
    ({ team, createdAt }) => (!query.team || team === query.team) && (!before || createdAt < before),
  );
  const builds: BuildRow[] = [];
  let at = query.cursor ? startAfter(entries, query.cursor) : 0;
  for (let reads = 0; at < entries.length && builds.length < query.limit && reads < MOST_READS_PER_PAGE;) {
    const batch = entries.slice(at, at + READS_AT_ONCE);
    reads += batch.filter(({ id }) => !directory.knownDigest(id)).length;
    for (const digest of await Promise.all(batch.map(({ id }) => directory.digest(id)))) {
      if (builds.length === query.limit) break;
      if (digest && matches(digest.row, query)) builds.push(digest.row);
      at += 1;
    }
  }
  const last = at < entries.length && entries[at - 1];
  return { builds, next: last ? cursorOf(last) : null };
}

export async function digestsOf(directory: Directory, entries: CatalogEntry[]): Promise<Digest[]> {
  const digests = await pLimit(READS_AT_ONCE).map(entries, ({ id }) => directory.digest(id));
  return digests.filter((digest) => digest !== undefined);
}
