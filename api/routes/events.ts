import { setTimeout as sleep } from 'node:timers/promises';
import type { SSEReplyInterface } from '@fastify/sse';
import { z } from 'zod';
import type { BuildRecords } from '../../core/records/build-records.js';
import { whole } from '../../core/domain/whole.js';
import { readPage, startOf } from '../builds/page.js';
import { BuildParams, EventPage, Range } from '../schemas.js';
import type { Services } from '../services.js';
import { accepts, type Routes } from './route.js';

const POLL_MS = 200;
const PAGE = 200;

const EventHeaders = z.looseObject({ 'last-event-id': whole(-1).optional().describe('Resumes a stream.') });

const Events = {
  description: 'A stream of server-sent events whose last is named `end`; with `Accept: application/json`, a page.',
  content: { 'application/json': { schema: EventPage }, 'text/event-stream': { schema: z.unknown() } },
};

async function follow(
  { directory, closing }: Services,
  records: BuildRecords,
  from: number,
  stream: SSEReplyInterface,
) {
  const { createdAt } = await records.order.read();
  for (let after = from - 1; stream.isConnected && !closing.aborted;) {
    // Asked before the events are read: the last of them come after the last state.
    const complete = await directory.isComplete(records, createdAt);
    const { entries, total } = await readPage(records.events, { after }, PAGE);
    for (const event of entries) if (stream.isConnected) await stream.send({ id: String(event.id), data: event });
    after += entries.length;
    if (after + 1 < total) continue;
    if (complete && stream.isConnected) return stream.send({ event: 'end', data: { total } });
    await sleep(POLL_MS);
  }
}

export const eventRoutes: Routes = async (app, services) => {
  app.get(
    '/v1/builds/:id/events',
    {
      sse: 'manual',
      schema: {
        summary: "Follow or page through a build's events",
        params: BuildParams,
        querystring: Range,
        headers: EventHeaders,
        response: { 200: Events },
      },
    },
    async ({ caller, params, query, headers, log }, reply) => {
      const records = await services.directory.open(caller, params.id);
      if (accepts(headers, 'application/json') && !accepts(headers, 'text/event-stream')) {
        const { entries, total } = await readPage(records.events, query, PAGE);
        return { events: entries, total };
      }
      const resumed = headers['last-event-id'];
      const from = resumed === undefined ? startOf(query, await records.events.length()) : resumed + 1;
      reply.sse.sendHeaders();
      reply.raw.write('retry: 1000\n\n');
      // A stream that breaks off has no `end`, so its client comes back for the rest.
      await follow(services, records, from, reply.sse).catch((err: unknown) => log.warn({ err }, 'event stream broke'));
      reply.hijack();
      return undefined;
    },
  );
};
