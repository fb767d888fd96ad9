import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

function changedAt(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  return Math.max(stats.mtimeMs, ...readdirSync(path).map((name) => changedAt(join(path, name))));
}

/** Whether `target` is missing or older than anything in `sources`. */
export function isStale(target, sources) {
  const builtAt = changedAt(join(root, target));
  return !builtAt || sources.some((source) => changedAt(join(root, source)) > builtAt);
}
