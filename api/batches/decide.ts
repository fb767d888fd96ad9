import { type Batch, type BatchAbandon, batchHasEnded, type BatchRaise, ruleOnRaise } from '../../core/domain/batch.js';
import { poll } from '../../core/poll.js';
import { signature } from '../builds/decide.js';
import { Problem } from '../problem.js';
import type { Caller } from '../schemas.js';
import type { Services } from '../services.js';
import { readBatch } from './read.js';

type Signal = ({ name: 'raise' } & BatchRaise) | ({ name: 'abandon' } & BatchAbandon);

/** Signals, and gives the batch once that shows or patience ends. With no worker, the signal keeps. */
async function deliver(services: Services, caller: Caller, id: string, signal: Signal): Promise<Batch> {
  const conflict = (objection: string): Problem => new Problem(409, `${signal.name} cannot apply: ${objection}.`);
  const batch = await readBatch(services, caller, id);
  if (batchHasEnded(batch.status)) throw conflict(`the batch has ended (${batch.status})`);
  const ruling = signal.name === 'raise' ? ruleOnRaise(batch.totalUsd, signal) : signal;
  if ('objection' in ruling) throw conflict(ruling.objection);
  if (!(await services.workflows.signal(id, signal))) throw conflict('the batch has ended');

  const shows = ({ status, totalUsd }: Batch): boolean =>
    batchHasEnded(status) || ('totalUsd' in signal && totalUsd >= signal.totalUsd);
  return poll(() => readBatch(services, caller, id), shows);
}

export const raiseBatch = (services: Services, caller: Caller, id: string, body: BatchRaise): Promise<Batch> =>
  deliver(services, caller, id, { ...body, name: 'raise' });

export const abandonBatch = (services: Services, caller: Caller, id: string, body: BatchAbandon): Promise<Batch> =>
  deliver(services, caller, id, { ...body, by: signature(caller, body.by), name: 'abandon' });
