import { ApiError, type ApiClient } from '../../api/client.js';
import { BatchQuery } from '../../api/schemas.js';
import { type Batch, BatchAbandon, BatchRaise, BatchRequest, batchHasEnded } from '../../core/domain/batch.js';
import { UserError } from '../../core/domain/errors.js';
import { progressText } from '../../core/domain/pool.js';
import { readUserText } from '../../core/user-file.js';
import { withApi, withService } from '../connection/link.js';
import type { SharedFlags } from '../definitions/building.js';
import { checkFlags, numberOf } from '../flags.js';
import { seeBatchThrough } from '../following/batch.js';
import { statusText } from '../following/summary.js';
import { sharedFields } from '../request.js';
import { indented, printResult, table, tell } from '../terminal/output.js';
import { userName } from '../user-name.js';

interface Json {
  json?: boolean;
}

type StartFlags = SharedFlags &
  Json & { total: string; concurrency?: string; team?: string; key?: string; detach?: boolean };

/** A batch outlives any one command, so none runs it in a service of its own. */
const withRunningService = <T>(use: (api: ApiClient) => Promise<T>): Promise<T> =>
  withService({ start: 'nothing' }, ({ api }) => use(api));

function refuseByFile(file: string, error: unknown): never {
  if (!(error instanceof ApiError)) throw error;
  if (error.errors)
    throw new UserError(`Nothing was started. Mend this in ${file}:\n${indented(error.errors.join('\n'))}`);
  throw new ApiError(
    error.status,
    error.message.replace(/^(builds|body):/, () => `${file}:`),
  );
}

export async function start(file: string, flags: StartFlags): Promise<void> {
  const request = checkFlags(BatchRequest, {
    builds: await readUserText(file),
    defaults: checkFlags(BatchRequest.shape.defaults, { ...sharedFields(flags), team: flags.team }),
    totalUsd: numberOf(flags.total),
    concurrency: numberOf(flags.concurrency),
  });
  await withRunningService(async (api) => {
    const batch = await api.startBatch(request, flags.key).catch((error: unknown) => refuseByFile(file, error));
    if (flags.detach) printResult(flags, batch, batch.id);
    else await seeBatchThrough(api, batch, flags);
  });
}

export const follow = (id: string, flags: Json): Promise<void> =>
  withRunningService(async (api) => seeBatchThrough(api, await api.batch(id), flags));

export async function list({ json, ...flags }: Json & { limit?: string }): Promise<void> {
  const { batches, next } = await withApi((api) => api.batches(checkFlags(BatchQuery, flags)));
  const rows = batches.map((batch) => [batch.id, statusText(batch), batch.team, progressText(batch)]);
  printResult({ json }, batches, rows.length ? table([['ID', 'STATUS', 'TEAM', 'BUILDS'], ...rows]) : 'No batches.');
  if (next) tell(`These are the newest ${batches.length}; raise --limit for older ones.`);
}

function printAnswer(flags: Json, batch: Batch, isDone: boolean): void {
  const standing = isDone ? batch.text : 'The batch has been told, and follows as soon as a worker runs.';
  printResult(flags, batch, `${standing}\n${progressText(batch)}`);
}

export async function raise(id: string, flags: Json & { total: string }): Promise<void> {
  const { totalUsd } = checkFlags(BatchRaise, { totalUsd: numberOf(flags.total) });
  const batch = await withRunningService((api) => api.raiseBatch(id, totalUsd));
  printAnswer(flags, batch, batch.totalUsd >= totalUsd);
}

export async function abandon(id: string, flags: Json & { note?: string }): Promise<void> {
  const answer = checkFlags(BatchAbandon, { by: userName(), note: flags.note });
  const batch = await withApi((api) => api.abandonBatch(id, answer));
  printAnswer(flags, batch, batchHasEnded(batch.status));
}
