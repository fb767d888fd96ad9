import { batchOf } from '../../core/domain/batch.js';
import type { Build } from '../../core/domain/build.js';
import { type Decision, type DecisionName, ruleOn } from '../../core/domain/decision.js';
import type { BuildState } from '../../core/domain/state.js';
import { shorten } from '../../core/domain/text.js';
import { poll } from '../../core/poll.js';
import type { BuildRecords } from '../../core/records/build-records.js';
import { Problem } from '../problem.js';
import type { Caller } from '../schemas.js';
import type { Services } from '../services.js';
import { noSuchBuild } from './directory.js';

/** The others mean the same at any moment. An `abandon` that lapsed with its wait would leave the build spending. */
const ANSWERS_A_WAIT: DecisionName[] = ['ship', 'retry', 'resume'];

/** The answer that is on its way to each waiting build. Another waits its turn, and so learns if it has lost. */
const underway = new Map<string, Promise<unknown>>();

export function signature({ operator, team }: Caller, name?: string): string {
  const holder = operator ? 'the operator' : `team ${team}`;
  return name ? `${shorten(name, 150)} (${holder})` : holder;
}

const conflict = ({ name }: Decision, objection: string): Problem =>
  new Problem(409, `${name} cannot apply: ${objection}.`);

async function stateAllowing(records: BuildRecords, decision: Decision): Promise<BuildState> {
  const state = await records.states.last();
  if (!state) throw noSuchBuild(records.id);
  const ruling = ruleOn(state, decision);
  if ('objection' in ruling) throw conflict(decision, ruling.objection);
  return state;
}

/** A build that is queued in a batch has no workflow yet, so the batch abandons it. */
async function tellBatch({ workflows }: Services, records: BuildRecords, decision: Decision): Promise<void> {
  const queued = (await records.states.last())?.status === 'queued';
  const batch = queued && batchOf(await records.order.read());
  if (batch && decision.name !== 'abandon') throw conflict(decision, 'the build is queued, and can only be abandoned');
  const told = batch && (await workflows.signal(batch, { ...decision, build: records.id }));
  if (!told) throw conflict(decision, 'the build has ended');
}

/** Signals, and watches the events for the workflow's word on it. With no worker there is none, and the signal keeps. */
async function deliver(services: Services, records: BuildRecords, decision: Decision): Promise<void> {
  const from = await records.events.length();
  await stateAllowing(records, decision);
  if (!(await services.workflows.signal(records.id, decision))) await tellBatch(services, records, decision);
  async function isTaken(): Promise<boolean> {
    const words = (await records.events.slice(from)).filter(
      (event) => 'decision' in event && event.decision === decision.name,
    );
    if (words.some((event) => event.type === 'decision' && event.by === decision.by)) return true;
    const refusal = words.find((event) => event.type === 'ignored' && event.by === decision.by);
    if (refusal) throw new Problem(409, refusal.text);
    // An ignored signal may be someone else's, so the state has to confirm it.
    if (words.length > 0) await stateAllowing(records, decision);
    return false;
  }
  await poll(isTaken, Boolean);
}

export async function decide(services: Services, caller: Caller, id: string, asked: Decision): Promise<Build> {
  const records = await services.directory.open(caller, id);
  const state = await stateAllowing(records, asked);
  const wait = asked.wait ?? (ANSWERS_A_WAIT.includes(asked.name) ? state.wait?.id : undefined);
  const send = (): Promise<void> => deliver(services, records, { ...asked, wait, by: signature(caller, asked.by) });

  if (wait === undefined) await send();
  else {
    const turn = (underway.get(id) ?? Promise.resolve()).then(send, send);
    underway.set(id, turn);
    await turn.finally(() => underway.get(id) === turn && underway.delete(id));
  }
  return services.directory.describe(records);
}
