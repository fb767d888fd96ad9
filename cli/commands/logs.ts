import { type NumberedEvent, Range } from '../../api/schemas.js';
import { withService } from '../connection/link.js';
import { checkFlags } from '../flags.js';
import { eventLine } from '../following/progress.js';
import { outputClosed, print, printJson } from '../terminal/output.js';

const PAGE = 1000;

export async function logs(id: string, flags: { follow?: boolean; tail?: string; json?: boolean }): Promise<void> {
  const { tail } = checkFlags(Range, { tail: flags.tail });
  const show = (event: NumberedEvent): void => (flags.json ? printJson(event, 0) : print(eventLine(event)));

  await withService({ start: 'reader' }, async ({ api, isPrivate }) => {
    // With no service running, no event is to come.
    if (flags.follow && !isPrivate) return api.follow(id, show, { tail, signal: outputClosed });
    const { total } = await api.events(id, { tail: 0 });
    for (let next = Math.max(0, total - (tail ?? total)); next < total && !outputClosed.aborted; next += PAGE) {
      (await api.events(id, { after: next - 1, limit: PAGE })).events.forEach(show);
    }
  });
}
