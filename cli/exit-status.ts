import type { Build } from '../core/domain/build.js';

/** docs/cli.md lists these; scripts rely on them. */
export const EXIT = { ok: 0, error: 1, shippedFailing: 2, waiting: 3, abandoned: 4, failed: 5, interrupted: 130 };

export function exitStatusOf({ status, verdict }: Pick<Build, 'status' | 'verdict'>): number {
  if (status === 'shipped') return verdict === 'FAIL' ? EXIT.shippedFailing : EXIT.ok;
  return status === 'queued' || status === 'running' ? EXIT.interrupted : EXIT[status];
}
