import { describeBuild } from '../core/domain/build.js';
import { cardText, quoteMarkdown } from '../core/domain/card.js';
import type { NewEvent } from '../core/domain/events.js';
import { type BuildState, hasEnded } from '../core/domain/state.js';
import { BuildRecords } from '../core/records/build-records.js';
import type { Services } from './services.js';

export interface Publication {
  id: string;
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
export async function publish({ store }: Services, { id, state, events, guidance }: Publication): Promise<Published> {
  const records = new BuildRecords(store, id);
  const firstNew = state.guidanceCount - guidance.length;
  for (const [at, text] of guidance.entries()) await records.guidance.at(firstNew + at).create(text);
  await records.states.at(state.version).create(state);
  for (const event of events) await records.emit(event);

  const facts = state.wait || hasEnded(state.status) ? await records.facts(state) : undefined;
  const build = facts && describeBuild(facts);
  if (build && hasEnded(build.status)) await records.summary.write(build);
  const { costUsd, workedMs } = facts?.spend ?? (await records.spend());
  return { costUsd, workedMs, card: build?.card ? cardText(build.card, quoteMarkdown) : undefined };
}
