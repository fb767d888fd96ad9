import { setTimeout as sleep } from 'node:timers/promises';
import { type Batch, type BatchAbandon, batchHasEnded, type BatchRaise, ruleOnRaise } from '../../core/domain/batch.js';
import { PATIENCE_MS, POLL_MS, signature } from '../builds/decide.js';
import { Problem } from '../problem.js';
import type { Caller } from '../schemas.js';
import type { Services } from '../services.js';
import { readBatch } from './read.js';

type Signal = ({ name: 'raise' } & BatchRaise) | ({ name: 'abandon' } & BatchAbandon);

/** Signals, and gives the batch once that shows or patience ends. With no worker, the signal keeps. */
async function deliver(services: Services, caller: Caller, id: string, signal: Signal): Promise<Batch> {
  const conflict = (objection: string): Problem => new Problem(409, `${signal.name} cannot apply: ${objection}.`);
  let batch = await readBatch(services, caller, id);
  if (batchHasEnded(batch.status)) throw conflict(`the batch has ended (${batch.status})`);
  const ruling = signal.name === 'raise' ? ruleOnRaise(batch.totalUsd, signal) : signal;
  if ('objection' in ruling) throw conflict(ruling.objection);
  if (!(await services.workflows.signal(id, signal))) throw conflict('the batch has ended');

  const shows = (): boolean =>
    batchHasEnded(batch.status) || ('totalUsd' in signal && batch.totalUsd >= signal.totalUsd);
  for (const end = Date.now() + PATIENCE_MS; !shows() && Date.now() < end; await sleep(POLL_MS)) {
    batch = await readBatch(services, caller, id);
  }
  return batch;
}

export const raiseBatch = (services: Services, caller: Caller, id: string, body: BatchRaise): Promise<Batch> =>
  deliver(services, caller, id, { ...body, name: 'raise' });

export const abandonBatch = (services: Services, caller: Caller, id: string, body: BatchAbandon): Promise<Batch> =>
  deliver(services, caller, id, { ...body, by: signature(caller, body.by), name: 'abandon' });
