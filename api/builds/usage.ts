import { stringify } from 'csv-stringify/sync';
import { sumOf, TOKEN_CLASSES } from '../../core/domain/models.js';
import { costOf, mergeLines } from '../../core/domain/spend.js';
import { sees } from '../auth.js';
import type { Caller, Usage, UsageFilter } from '../schemas.js';
import type { Services } from '../services.js';
import type { Bill } from './deleted.js';
import { digestsOf } from './list.js';

/** A build counts whole in the period in which it was created, also after it has been deleted. */
export async function usageOf({ directory, deleted }: Services, caller: Caller, filter: UsageFilter): Promise<Usage> {
  const wanted = ({ team, createdAt }: Pick<Bill, 'team' | 'createdAt'>): boolean =>
    sees(caller, { team }) &&
    (!filter.team || team === filter.team) &&
    (!filter.from || Date.parse(createdAt) >= Date.parse(filter.from)) &&
    (!filter.to || Date.parse(createdAt) < Date.parse(filter.to));

  // Deleted builds are read second, so one that is deleted meanwhile is in one list or in both.
  const present = await digestsOf(directory, (await directory.catalog(caller)).filter(wanted));
  const all = [...present.map(({ row, usage }) => ({ ...row, usage })), ...(await deleted.all()).filter(wanted)];
  const bills = [...new Map<string, Bill>(all.map((bill) => [bill.id, bill])).values()].filter(
    ({ parent }) => !filter.parent || parent === filter.parent,
  );

  const teams = [...new Set(bills.map(({ team }) => team))].sort();
  const lines = teams.flatMap((team) =>
    mergeLines(bills.filter((bill) => bill.team === team).flatMap(({ usage }) => usage))
      .sort((a, b) => a.role.localeCompare(b.role) || a.model.localeCompare(b.model))
      .map((line) => ({ team, ...line, costUsd: sumOf(line.usd) })),
  );
  const heldUsd = bills.reduce((sum, bill) => sum + bill.heldUsd, 0);
  return { builds: bills.length, costUsd: costOf(lines), heldUsd, lines };
}

export function usageCsv({ lines }: Usage): string {
  const usd = (amount: number): string => amount.toFixed(6);
  const perClass = (unit: string): string[] => TOKEN_CLASSES.map((name) => name + unit);
  const rows = lines.map((line) => [
    line.team,
    line.role,
    line.model,
    line.calls,
    usd(line.costUsd),
    ...TOKEN_CLASSES.map((name) => line.tokens[name]),
    ...TOKEN_CLASSES.map((name) => usd(line.usd[name])),
  ]);
  const header = ['team', 'role', 'model', 'calls', 'costUsd', ...perClass('Tokens'), ...perClass('Usd')];
  return stringify([header, ...rows], { escape_formulas: true });
}
