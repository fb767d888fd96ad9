import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Build } from '../../../../core/domain/build.js';
import { grouped } from '../../../../core/report/wording.js';
import type { EventPage, NumberedEvent } from '../../../schemas.js';
import { Loaded } from '../../parts/loaded.js';
import { pollingFor } from '../../queries.js';
import { api, queryClient } from '../../session.js';
import { clock, moment } from '../../words.js';

const PAGE = 100;
/** A build's last events are written just after it has ended. */
const AFTER_THE_END_MS = 5000;

/** Asks only for what is new. A stream for each open tab would use up the browser's six connections to a host. */
async function latestEvents(id: string, known: NumberedEvent[] = []): Promise<EventPage> {
  const { events, total } = await api().events(id, { after: known.at(-1)?.id, tail: PAGE });
  return { events: [...known, ...events].slice(-PAGE), total };
}

function linkOf(event: NumberedEvent): string | undefined {
  if (event.type === 'round') return `contract?round=${event.number}`;
  return event.type === 'step' && event.phase !== 'ship' ? `transcripts?step=${event.step}` : undefined;
}

function Event({ id, event }: { id: string; event: NumberedEvent }): ReactNode {
  const link = linkOf(event);
  return (
    <li className={`event-${event.type}`}>
      <time className="quiet" dateTime={event.at} title={moment(event.at)}>
        {clock(event.at)}
      </time>
      <span>
        {event.type === 'check' && <i className={`punch ${event.outcome}`} />}
        {link ? <Link href={`/builds/${id}/${link}`}>{event.text}</Link> : event.text}
      </span>
    </li>
  );
}

export function Activity({ build }: { build: Build }): ReactNode {
  const [before, setBefore] = useState<number>();
  const live = before === undefined;
  const page = useQuery({
    queryKey: ['events', build.id, before],
    queryFn: ({ queryKey }): Promise<EventPage> =>
      live
        ? latestEvents(build.id, queryClient.getQueryData<EventPage>(queryKey)?.events)
        : api().events(build.id, { before, limit: PAGE }),
    placeholderData: (earlier) => earlier,
    refetchInterval: live && (pollingFor(build, 1000) || AFTER_THE_END_MS),
  });
  return (
    <Loaded query={page} what="the activity">
      {({ events, total }) => {
        const first = events[0]?.id ?? 0;
        const end = first + events.length;
        if (total === 0) return <p>Nothing has happened yet. A build begins when a worker is free.</p>;
        return (
          <>
            <div className="row spread">
              <p className="quiet">
                {grouped(first + 1)} to {grouped(end)} of {grouped(total)} events, newest first.
              </p>
              {total > PAGE && (
                <div className="row">
                  <button disabled={live} onClick={() => setBefore(undefined)}>
                    Newest
                  </button>
                  <button disabled={live} onClick={() => setBefore(end + PAGE < total ? end + PAGE : undefined)}>
                    Newer
                  </button>
                  <button disabled={first === 0} onClick={() => setBefore(first)}>
                    Older
                  </button>
                  <button disabled={first === 0} onClick={() => setBefore(PAGE)}>
                    Oldest
                  </button>
                </div>
              )}
            </div>
            <ol className="events" aria-busy={page.isPlaceholderData}>
              {events.toReversed().map((event) => (
                <Event key={event.id} id={build.id} event={event} />
              ))}
            </ol>
          </>
        );
      }}
    </Loaded>
  );
}
