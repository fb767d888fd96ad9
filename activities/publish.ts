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

/** Each version has a key of its own, so a late or repeated publication can never replace a newer one. */
export async function publish(
  services: Services,
  { id, batch, state, events, guidance }: Publication,
): Promise<Published> {
  const records = new BuildRecords(services.store, id);
  const firstNew = state.guidanceCount - guidance.length;
  for (const [at, text] of guidance.entries()) await records.guidance.at(firstNew + at).create(text);
  await records.states.at(state.version).create(state);

  const facts = state.wait || hasEnded(state.status) ? await records.facts(state) : undefined;
  const build = facts && describeBuild(facts);
  // Others are told first: that can be done twice, and emitting the events cannot.
  await announceWarning(services, records);
  if (events.some(({ type }) => type === 'status')) {
    if (build) await announce(services, (url) => statusMessage(build, url));
    // Its batch knows that it has started.
    if (batch && (build || state.waitCount)) await nudgeBatch(services, batch, id);
  }
  for (const event of events) await records.emit(event);
  if (build && hasEnded(build.status)) await records.summary.write(build);
  const { costUsd, workedMs } = facts?.spend ?? (await records.spend());
  return { costUsd, workedMs, card: build?.card ? cardText(build.card, quoteMarkdown) : undefined };
}
