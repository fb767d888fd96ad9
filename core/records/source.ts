import { GeneratorMemory } from '../domain/work.js';
import type { BuildRecords } from './build-records.js';

async function lastCheckpoint(records: BuildRecords): Promise<string | undefined> {
  for (const step of (await records.steps()).filter((key) => key.endsWith('-generate')).reverse()) {
    const journal = records.journal(step);
    for (let index = (await journal.length()) - 1; index >= 0; index--) {
      const entry = await journal.at(index).read();
      const checkpoint = 'memory' in entry && GeneratorMemory.safeParse(entry.memory).data?.checkpoint;
      if (checkpoint) return checkpoint;
    }
  }
  return undefined;
}

/** The shipped commit, else the best graded one, else the last checkpoint. */
export async function sourceOf(
  records: BuildRecords,
): Promise<{ commit: string } | { checkpoint: string } | undefined> {
  const state = await records.states.last();
  if (state?.shipped) return { commit: state.shipped.commit };
  if (state?.best) return { commit: (await records.round(state.best.number).read()).commit };
  const checkpoint = await lastCheckpoint(records);
  return checkpoint === undefined ? undefined : { checkpoint };
}
