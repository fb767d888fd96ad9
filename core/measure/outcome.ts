import type { BuildEvent } from '../domain/events.js';
import type { ChildOutcome, Cutoff } from '../domain/measurement.js';
import type { ScaffoldPart } from '../domain/request.js';
import { hasEnded } from '../domain/state.js';
import type { BuildRecords } from '../records/build-records.js';

/** The wait in which the build was told to end; `stopped` if it was running then. */
function cutoffIn(events: BuildEvent[]): Cutoff {
  const decided = events.findLastIndex(({ type }) => type === 'decision');
  return events.slice(0, decided).findLast((event) => event.type === 'status')?.waitingFor ?? 'stopped';
}

export async function outcomeOf(child: BuildRecords): Promise<ChildOutcome | undefined> {
  const state = await child.states.last();
  if (!state) return undefined;
  const ended = hasEnded(state.status);
  const { costUsd, workedMs } = await child.spend();
  const cutShort = ended && state.ending && (!state.shipped || state.sprint <= state.sprints);
  return {
    id: child.id,
    ended,
    costUsd,
    workedMs,
    cutoff: cutShort ? cutoffIn(await child.events.slice()) : undefined,
    round: state.shipped ? await child.round(state.shipped.round).read() : undefined,
  };
}

/** The parts that a build had no occasion to use. The planner, the contract and the examples always act. */
export async function idlePartsOf(child: BuildRecords): Promise<ScaffoldPart[]> {
  const state = await child.states.last();
  const acted = {
    sprints: (state?.sprints ?? 1) > 1,
    feedback: (await child.steps()).filter((key) => key.endsWith('-generate')).length > 1,
    resets: (await child.events.slice()).some((event) => event.type === 'notice' && event.freshContext),
  };
  return (['sprints', 'feedback', 'resets'] as const).filter((part) => !acted[part]);
}
