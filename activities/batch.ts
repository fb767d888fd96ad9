// What a batch does to its builds, and what they ask of it. Each may run twice.
import { Context } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
import pLimit from 'p-limit';
import { Ledger } from '../core/agent/ledger.js';
import { type BatchAbandon, batchHasEnded, type BatchState, describeBatch } from '../core/domain/batch.js';
import { describeBuild } from '../core/domain/build.js';
import { decisionEvent, ruleFor } from '../core/domain/decision.js';
import type { NewEvent } from '../core/domain/events.js';
import type { Member, MemberReport } from '../core/domain/pool.js';
import { type BuildState, hasEnded } from '../core/domain/state.js';
import { batchMessage, statusMessage } from '../core/domain/webhook.js';
import { BATCH_MESSAGES, type BuildStart, buildStart, type CapRequest } from '../core/domain/workflow-names.js';
import { BatchRecords } from '../core/records/batch-records.js';
import { BuildRecords } from '../core/records/build-records.js';
import type { Services } from './services.js';
import { askTemporal } from './temporal.js';
import { announce } from './webhook.js';

const AT_ONCE = 10;

const each = <Item, Result>(items: Item[], work: (item: Item) => Promise<Result>): Promise<Result[]> =>
  pLimit(AT_ONCE).map(items, work);

const signal = (services: Services, id: string, name: string, payload: unknown): Promise<unknown> =>
  askTemporal(services, WorkflowNotFoundError, ({ workflow }) => workflow.getHandle(id).signal(name, payload));

async function isOpen(services: Services, id: string): Promise<boolean> {
  const found = await askTemporal(services, WorkflowNotFoundError, ({ workflow }) => workflow.getHandle(id).describe());
  return !!found && !found.closeTime;
}

/** Writes the end of a build that has no workflow to do so. */
async function writeEnd(records: BuildRecords, status: 'abandoned' | 'failed', cause: NewEvent): Promise<void> {
  const facts = await records.facts();
  if (!facts) return;
  let { state } = facts;
  if (!hasEnded(state.status)) {
    const moment = { version: state.version + 1, updatedAt: new Date().toISOString() };
    // `ending` stops a step that has outlived its workflow.
    state = { ...state, ...moment, status, ending: 'abandon', phase: null, wait: null, halt: null };
    await records.states.append(state);
    await records.emit(cause);
    await records.emit({ type: 'status', status, waitingFor: null, text: `The build is ${status}.` });
  }
  await records.summary.write(describeBuild({ ...facts, state }));
}

const statusInBatch = ({ status, wait }: BuildState): MemberReport['status'] =>
  status === 'queued' || (status === 'waiting' && wait?.retryInMs !== undefined) ? 'running' : status;

async function inspect(services: Services, { id, capUsd }: Pick<Member, 'id' | 'capUsd'>): Promise<MemberReport> {
  const records = new BuildRecords(services.store, id);
  // Temporal is asked first: a workflow that closes in good order has published its end before.
  const open = await isOpen(services, id);
  const state = await records.states.last();
  // It ended and was deleted before the batch looked, so only its cap is known.
  if (!state) return { id, status: 'failed', costUsd: 0, heldUsd: capUsd };
  if (open && !hasEnded(state.status)) {
    const { costUsd, heldUsd } = await records.spend();
    const ruled = !!state.wait && !!ruleFor(await records.order.read(), state.wait);
    return { id, status: statusInBatch(state), costUsd, heldUsd, ruled };
  }

  // No attempt outranks this claim, so neither a zombie nor a reset can spend what goes back to the pool.
  const ledger = await Ledger.claim(records, { rank: Number.MAX_SAFE_INTEGER, budgetUsd: 0, warnUsd: Infinity });
  await ledger.close();
  const { spend } = ledger;
  const status = hasEnded(state.status) ? statusInBatch(state) : 'failed';
  if (status === 'failed') {
    await writeEnd(records, status, { type: 'notice', text: 'Its workflow was terminated or failed in Temporal.' });
    const build = await records.summary.read();
    await announce(services, (url) => statusMessage(build, url));
  }
  return { id, status, costUsd: spend.costUsd, heldUsd: spend.heldUsd };
}

export interface BatchPublication {
  id: string;
  version: number;
  state: BatchState;
}

async function publishBatch(services: Services, { id, version, state }: BatchPublication): Promise<void> {
  const { order, states } = new BatchRecords(services.store, id);
  await states.at(version).create(state);
  const ranDry = state.waitingFor === 'budget' && (await states.at(version - 1).read()).waitingFor !== 'budget';
  if (!ranDry && !batchHasEnded(state.status)) return;
  const batch = describeBatch(await order.read(), state);
  await announce(services, (url) => batchMessage(batch, version, url));
}

/** Tells a batch to look at one of its builds. */
export async function nudgeBatch(services: Services, batch: string, build: string): Promise<void> {
  await signal(services, batch, BATCH_MESSAGES.changed, build);
}

export function batchActivities(services: Services) {
  const recordsOf = (id: string): BuildRecords => new BuildRecords(services.store, id);
  return {
    publishBatch: (publication: BatchPublication) => publishBatch(services, publication),

    prepareMembers: (ids: string[]): Promise<BuildStart[]> =>
      each(ids, async (id) => buildStart(await recordsOf(id).order.read())),

    inspectMembers: (members: Pick<Member, 'id' | 'capUsd'>[]): Promise<MemberReport[]> =>
      each(members, (member) => inspect(services, member)),

    async abandonMembers(members: Pick<Member, 'id' | 'status'>[], answer: BatchAbandon): Promise<void> {
      const cause = decisionEvent({ ...answer, name: 'abandon' });
      await each(members, async ({ id, status }) => {
        if (status === 'queued') await writeEnd(recordsOf(id), 'abandoned', cause);
        else await signal(services, id, 'abandon', answer);
      });
    },

    /** Run by a build's workflow. Says why not, or nothing once the batch has set the money aside. */
    async askForCap(batch: string, request: CapRequest): Promise<string | undefined> {
      const { workflowExecution, activityId } = Context.current().info;
      const updateId = `${workflowExecution?.runId}-${activityId}`;
      const answer = await askTemporal(services, WorkflowNotFoundError, ({ workflow }) =>
        workflow
          .getHandle(batch)
          .executeUpdate<{ objection?: string }, [CapRequest]>(BATCH_MESSAGES.raiseCap, { args: [request], updateId }),
      );
      return answer ? answer.objection : 'its batch has ended, so its cap cannot be raised';
    },
  };
}
