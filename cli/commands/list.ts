import prettyMs from 'pretty-ms';
import { BuildFilter, type BuildRow } from '../../api/schemas.js';
import { whole } from '../../core/domain/whole.js';
import { dollars, oneLine } from '../../core/domain/text.js';
import { withService } from '../connection/link.js';
import { checkFlags } from '../flags.js';
import { statusText, tellOfStandstill } from '../following/summary.js';
import { printResult, table, tell } from '../terminal/output.js';

type ListFlags = Partial<Record<'status' | 'waitingFor' | 'team' | 'parent' | 'search' | 'limit', string>>;

const rowOf = (build: BuildRow): string[] => [
  build.id,
  statusText(build),
  build.verdict ?? '-',
  dollars(build.costUsd),
  prettyMs(Math.max(1000, Date.now() - Date.parse(build.createdAt)), { compact: true }),
  build.team,
  oneLine(build.title, 60),
];

export async function list({ json, search, ...flags }: ListFlags & { json?: boolean }): Promise<void> {
  const query = checkFlags(BuildFilter.extend({ limit: whole(1) }), { ...flags, q: search });
  const { builds, next, isPrivate } = await withService({ start: 'reader' }, async ({ api, isPrivate }) => ({
    ...(await api.list(query)),
    isPrivate,
  }));
  const heading = ['ID', 'STATUS', 'VERDICT', 'COST', 'AGE', 'TEAM', 'TITLE'];
  printResult({ json }, builds, builds.length ? table([heading, ...builds.map(rowOf)]) : 'No builds.');
  if (isPrivate) tellOfStandstill(builds);
  if (next) tell(`These are the newest ${builds.length}; raise --limit for older ones.`);
}
