import { PruneRequest } from '../../api/schemas.js';
import { plural } from '../../core/domain/text.js';
import { withApi } from '../connection/link.js';
import { eachBuild } from '../each-build.js';
import { checkFlags } from '../flags.js';
import { printResult } from '../terminal/output.js';

export function deleteBuilds(ids: string[], flags: { json?: boolean }): Promise<void> {
  return withApi((api) => {
    const remove = (id: string): Promise<object> => api.delete(id).then(() => ({}));
    return eachBuild(ids, flags, remove, () => 'deleted.');
  });
}

export async function prune({ json, ...flags }: PruneRequest & { json?: boolean }): Promise<void> {
  const request = checkFlags(PruneRequest, flags);
  const pruned = await withApi((api) => api.prune(request));
  const total = `${pruned.dryRun ? 'Would delete' : 'Deleted'} ${plural(pruned.deleted.length, 'build')}.`;
  printResult({ json }, pruned, [...pruned.deleted, total].join('\n'));
}
