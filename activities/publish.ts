import { describeBuild } from '../core/domain/build.js';
import { cardText, quoteMarkdown } from '../core/domain/card.js';
import type { NewEvent } from '../core/domain/events.js';
import { type BuildState, hasEnded } from '../core/domain/state.js';
import { statusMessage } from '../core/domain/webhook.js';
import { BuildRecords } from '../core/records/build-records.js';
import { nudgeBatch } from './batch.js';
import type { Services } from './services.js';
import { announce, announceWarning } from './webhook.js';

export interface Publication {
  id: string;
  batch?: string;
  state: BuildState;
  events: NewEvent[];
  /** The newest pieces of guidance; the last is number `state.guidanceCount`. */
  guidance: string[];
}

export interface Published {
  costUsd: number;
  workedMs: number;
  /** The decision card in Markdown, while the build waits. */
  card?: string;
}

/** Further back than this, agents cannot have pushed a publication's events before it is tried again. */
const RECENT_EVENTS = 200;

/** A publication's events carry its time, by which a second try knows how far the first one got. */
async function unsent(records: BuildRecords, { state, events }: Publication): Promise<NewEvent[]> {
  if ((await records.states.length()) > state.version + 1) return [];
  const recent = await records.events.slice(
    Math.max(0, (await records.events.length()) - events.length - RECENT_EVENTS),
  );
  const sent = recent.filter(({ at, text }) => at === state.updatedAt && events.some((event) => event.text === text));
  return events.slice(sent.length);
}

/** Each version has a key of its own, so a late or repeated publication can never replace a newer one. */
export async function publish(services: Services, publication: Publication): Promise<Published> {
  const { id, batch, state, events, guidance } = publication;
  const records = new BuildRecords(services.store, id);
  const firstNew = state.guidanceCount - guidance.length;
  for (const [at, text] of guidance.entries()) await records.guidance.at(firstNew + at).create(text);
  const isRepeat = !!(await records.states.at(state.version).find());
  await records.states.at(state.version).create(state);

  const facts = state.wait || hasEnded(state.status) ? await records.facts(state) : undefined;
  const build = facts && describeBuild(facts);
  await announceWarning(services, records);
  if (events.some(({ type }) => type === 'status')) {
    if (build) await announce(services, (url) => statusMessage(build, url));
    // Its batch knows that it has started.
    if (batch && (build || state.waitCount)) await nudgeBatch(services, batch, id);
  }
  for (const event of isRepeat ? await unsent(records, publication) : events)
    await records.emit(event, state.updatedAt);
  if (build && hasEnded(build.status)) await records.summary.write(build);
  const { costUsd, workedMs } = facts?.spend ?? (await records.spend());
  return { costUsd, workedMs, card: build?.card ? cardText(build.card, quoteMarkdown) : undefined };
}
