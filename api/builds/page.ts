import type { Log } from '../../core/records/log.js';
import type { Range } from '../schemas.js';

/** Where a range begins in a log of `total` entries. */
export const startOf = ({ after = -1, tail }: Range, total: number): number =>
  Math.max(after + 1, tail === undefined ? 0 : total - tail);

/** A page of a log with each entry's id. It reads only the entries that it gives. */
export async function readPage<T>(
  log: Log<T>,
  range: Range,
  usualLimit: number,
): Promise<{ entries: (T & { id: number })[]; total: number }> {
  const total = await log.length();
  const limit = range.limit ?? Math.min(range.tail ?? usualLimit, 1000);
  const end = Math.min(range.before ?? total, total);
  const backwards = range.after === undefined && (range.before !== undefined || range.tail !== undefined);
  const from = Math.max(startOf(range, end), backwards ? end - limit : 0);
  const entries = await log.slice(from, Math.min(end, from + limit));
  return { entries: entries.map((entry, at) => ({ id: from + at, ...entry })), total };
}
