// Reads batches from the store, and lays Temporal's own status over them.
import pLimit from 'p-limit';
import { type Batch, batchHasEnded, BatchId } from '../../core/domain/batch.js';
import { BatchRecords } from '../../core/records/batch-records.js';
import { readCatalog } from '../../core/records/catalog.js';
import { sees } from '../auth.js';
import { isOver } from '../builds/directory.js';
import { cursorOf, startAfter } from '../builds/list.js';
import { Problem } from '../problem.js';
import type { BatchPage, BatchQuery, Caller } from '../schemas.js';
import type { Services } from '../services.js';

const FAILED =
  "The batch's workflow was terminated or is gone. Started builds go on within their caps; no other will start.";

async function describe({ store, workflows }: Services, id: string): Promise<Batch | undefined> {
  const records = new BatchRecords(store, id);
  const stored = await records.describe();
  if (!stored || batchHasEnded(stored.status) || !isOver(await workflows.standing(id), stored.createdAt)) return stored;
  // The workflow may have published its last state and closed since the first read.
  const latest = (await records.describe()) ?? stored;
  return batchHasEnded(latest.status)
    ? latest
    : { ...latest, status: 'failed', waitingFor: null, needsPerson: false, text: FAILED };
}

/** Another team's batch is missing just like one that never was. */
export async function readBatch(services: Services, caller: Caller, id: string): Promise<Batch> {
  const batch = BatchId.safeParse(id).success && (await describe(services, id));
  if (batch && sees(caller, batch)) return batch;
  throw new Problem(404, `There is no batch "${id}"; GET /v1/batches lists the ones that this token sees.`);
}

export async function listBatches(services: Services, caller: Caller, query: BatchQuery): Promise<BatchPage> {
  const entries = (await readCatalog(services.store, 'batch-catalog')).filter((entry) => sees(caller, entry));
  const rest = entries.slice(query.cursor ? startAfter(entries, query.cursor) : 0);
  const page = await pLimit(25).map(rest.slice(0, query.limit), ({ id }) => describe(services, id));
  const last = rest.length > query.limit && rest[query.limit - 1];
  return {
    batches: page.filter((batch) => batch !== undefined).map(({ builds: _builds, ...row }) => row),
    next: last ? cursorOf(last) : null,
  };
}
