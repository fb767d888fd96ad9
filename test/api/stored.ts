// Puts builds into the store as a worker leaves them.
import { perClass } from '../../core/domain/models.js';
import { BuildRequest } from '../../core/domain/request.js';
import { NOTHING_KEPT, summarize } from '../../core/domain/round.js';
import { afterRound } from '../../core/domain/state.js';
import { acceptBuild, buildIdFor } from '../../core/records/intake.js';
import { addCommit } from '../../core/sandbox/git/repository.js';

/** Stores a build and starts no workflow. */
export async function stored(api, request = {}, intake = {}) {
  const full = BuildRequest.parse({ prompt: 'A timer', ...request });
  const order = await acceptBuild(api.store, full, api.policy, { id: buildIdFor('red'), team: 'red', ...intake });
  return api.records(order.id);
}

export async function publish(records, change) {
  const state = await records.states.last();
  await records.states.append({ ...state, version: state.version + 1, updatedAt: new Date().toISOString(), ...change });
}

export async function end(records, change = {}) {
  await publish(records, { status: 'abandoned', wait: null, ...change });
  await records.summary.write(await records.describe());
  return records;
}

export const waiting = (reason, id = 1) => ({
  status: 'waiting',
  waitCount: id,
  wait: { id, reason, detail: 'It needs you.', since: new Date(Date.now() - 60_000).toISOString() },
});

/** One generator call whose output cost `usd`. */
export function spend(records, usd, model = 'claude-opus-5-6') {
  const only = (amount) => perClass((name) => (name === 'output' ? amount : 0));
  const lines = [{ role: 'generator', model, calls: 1, tokens: only(1000), usd: only(usd) }];
  const at = new Date().toISOString();
  return records.ledger.append({
    costUsd: usd,
    heldUsd: 0,
    reservedUsd: 0,
    workedMs: 0,
    lines,
    at,
    holder: 'w',
    rank: 1,
  });
}

/** Adds a graded round whose commit holds `files`. */
export async function grade(records, files, run = {}) {
  const state = await records.states.last();
  const before = (await records.rounds(state)).at(-1);
  const commit = await addCommit(records.store, { parent: before?.commit ?? null, files, message: 'Work' });
  const number = (before?.number ?? 0) + 1;
  const round = {
    number,
    sprint: 1,
    round: number,
    commit,
    run,
    kind: 'frontend',
    verdict: 'PASS',
    criteria: [{ id: 'C1', behavior: 'It counts.', result: 'pass', finding: '' }],
    bugs: [],
    scores: [],
    score: 8,
    target: 7,
    checks: [],
    screenshots: [],
    kept: NOTHING_KEPT,
  } as const;
  await records.round(number).write(round);
  await publish(records, { status: 'running', ...afterRound(state, summarize(round)) });
  return commit;
}
