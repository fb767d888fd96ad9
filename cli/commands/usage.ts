import { z } from 'zod';
import { type Usage, UsageFilter } from '../../api/schemas.js';
import { UserError } from '../../core/domain/errors.js';
import { cacheHitRate } from '../../core/domain/spend.js';
import { dollars, heldText, plural } from '../../core/domain/text.js';
import { withApi } from '../connection/link.js';
import { checkFlags, itemsOf } from '../flags.js';
import { print, printResult, table } from '../terminal/output.js';

const Column = z.enum(['team', 'role', 'model']);
type Column = z.infer<typeof Column>;
const UsageFlags = UsageFilter.extend({ by: z.array(Column).default(Column.options) });

export function usageText({ builds, costUsd, heldUsd, lines }: Usage, columns: Column[]): string {
  const groups = new Map<string, Usage['lines']>();
  for (const line of lines) {
    const key = columns.map((column) => line[column]).join('\n');
    groups.set(key, [...(groups.get(key) ?? []), line]);
  }
  const rows = [...groups].map(([key, group]) => [
    ...key.split('\n'),
    String(group.reduce((sum, line) => sum + line.calls, 0)),
    `${Math.round(100 * cacheHitRate(group))}%`,
    dollars(group.reduce((sum, line) => sum + line.costUsd, 0)),
  ]);
  const heading = [...columns, 'calls', 'cached', 'cost'].map((name) => name.toUpperCase());
  const total = `${dollars(costUsd)} for ${plural(builds, 'build')}${heldText(heldUsd)}.`;
  return rows.length ? `${table([heading, ...rows])}\n\n${total}` : total;
}

export async function usage(flags: UsageFilter & { by?: string; csv?: boolean; json?: boolean }): Promise<void> {
  const { csv, json, by: summed, ...rest } = flags;
  if ([csv, json, summed].filter(Boolean).length > 1) throw new UserError('Give only one of --by, --csv and --json.');
  const { by, ...filter } = checkFlags(UsageFlags, { ...rest, by: summed ? itemsOf([summed]) : undefined });
  if (csv) return print((await withApi((api) => api.usageCsv(filter))).trimEnd());
  const bill = await withApi((api) => api.usage(filter));
  printResult(flags, bill, usageText(bill, by));
}
