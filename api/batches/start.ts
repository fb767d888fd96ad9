import { hash } from 'node:crypto';
import pLimit from 'p-limit';
import { type Entry, listProblems, readEntries } from '../../core/domain/batch-file.js';
import type { Batch, BatchOrder, BatchRequest } from '../../core/domain/batch.js';
import { UserError } from '../../core/domain/errors.js';
import { newPool, Pool } from '../../core/domain/pool.js';
import type { BuildRequest } from '../../core/domain/request.js';
import { dollars } from '../../core/domain/text.js';
import { BatchRecords } from '../../core/records/batch-records.js';
import { addToCatalog } from '../../core/records/catalog.js';
import { acceptBuild, buildIdFor, checkRequest, idFor, type Intake, KeyReused } from '../../core/records/intake.js';
import { sees } from '../auth.js';
import { originOf } from '../builds/start.js';
import { ManyProblems } from '../problem.js';
import type { Caller } from '../schemas.js';
import type { Services } from '../services.js';
import { readBatch } from './read.js';

const AT_ONCE = 16;

type Checked = Pick<Intake, 'team' | 'origin'> & { request: BuildRequest };

async function checkEntry(
  services: Services,
  caller: Caller,
  totalUsd: number,
  entry: Entry,
): Promise<Checked | Extract<Entry, { problem: string }>> {
  if ('problem' in entry) return entry;
  const { team = caller.team, ...request } = entry.request;
  const known = [caller, ...services.settings.AUTOBUILD_TEAM_TOKENS].filter((holder) => sees(caller, holder));
  const teams = [...new Set(known.map((holder) => holder.team))];
  try {
    if (!teams.includes(team)) throw new UserError(`team: this token can start builds for ${teams.join(', ')} only`);
    await checkRequest(request, services.policy);
    if (request.budgetUsd > totalUsd) {
      throw new UserError(
        `budgetUsd: a cap of ${dollars(request.budgetUsd)} can never fit in the total of ${dollars(totalUsd)}; lower the cap or raise the total`,
      );
    }
    return { team, request, origin: request.from ? await originOf(services, caller, request.from) : undefined };
  } catch (error) {
    if (error instanceof UserError) return { number: entry.number, problem: error.message };
    throw error;
  }
}

/** Every build, or a refusal that names all that is wrong. */
async function checkAll(services: Services, caller: Caller, batch: BatchRequest, entries: Entry[]): Promise<Checked[]> {
  const results = await pLimit(AT_ONCE).map(entries, (entry) => checkEntry(services, caller, batch.totalUsd, entry));
  const refused = results.filter((result) => 'problem' in result);
  if (refused.length)
    throw new ManyProblems(listProblems(refused, typeof batch.builds === 'string' ? 'line' : 'build'));
  return results.filter((result) => 'request' in result);
}

/** Stores a batch and its builds, and starts its workflow. With the same `key` it finishes what a crash left. */
export async function startBatch(
  services: Services,
  caller: Caller,
  batch: BatchRequest,
  key?: string,
): Promise<Batch> {
  const { store, policy, workflows, directory, logger } = services;
  const { totalUsd, concurrency } = batch;
  const id = idFor('batch', caller.team, key);
  const records = new BatchRecords(store, id);
  const entries = readEntries(batch);
  // Line numbers are left out, so a file that differs only in blank lines or line ends is the same request.
  const fingerprint = hash(
    'sha256',
    JSON.stringify([totalUsd, concurrency, entries.map(({ number: _number, ...entry }) => entry)]),
  );
  const versions = await records.states.length();

  if (versions === 0) {
    const checked = await checkAll(services, caller, batch, entries);
    // Asking first means that an outage leaves nothing behind.
    await workflows.assertReachable();
    // No header can hold a line break, so no idempotency key gives one of these ids.
    const builds = checked.map((build, at) => ({ ...build, id: buildIdFor(build.team, `${id}\n${at}`), parent: id }));
    const members = builds.map((build) => ({ id: build.id, team: build.team, capUsd: build.request.budgetUsd }));
    const createdAt = new Date().toISOString();
    const wanted: BatchOrder = { id, team: caller.team, createdAt, fingerprint, totalUsd, concurrency, members };
    const order = (await records.order.create(wanted)) ? wanted : await records.order.read();
    if (order.fingerprint !== fingerprint) throw new KeyReused(id);
    await pLimit(AT_ONCE).map(builds, ({ request, ...intake }) => acceptBuild(store, request, policy, intake));
    await addToCatalog(store, order, 'batch-catalog');
    const text = 'The batch waits for a worker.';
    await records.states.at(0).create({ ...new Pool(newPool(order)).state, status: 'queued', text });
  }

  const order = await records.order.read();
  if (order.fingerprint !== fingerprint) throw new KeyReused(id);
  // Temporal forgets a workflow after its retention; a second state shows for good that there was one.
  if (versions <= 1) await workflows.startBatch(order);
  for (const member of order.members) directory.forget(member.id);
  logger.info({ batch: id, team: caller.team, builds: order.members.length }, 'batch accepted');
  return readBatch(services, caller, id);
}
