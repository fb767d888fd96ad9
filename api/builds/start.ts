import type { Build } from '../../core/domain/build.js';
import type { BuildRequest } from '../../core/domain/request.js';
import { BuildRecords } from '../../core/records/build-records.js';
import { followUpOrigin } from '../../core/records/follow-up.js';
import { acceptBuild, buildIdFor, type Intake } from '../../core/records/intake.js';
import { Problem } from '../problem.js';
import type { Caller } from '../schemas.js';
import type { Services } from '../services.js';

export async function originOf({ directory }: Services, caller: Caller, id: string): Promise<Intake['origin']> {
  const earlier = await directory.find(caller, id);
  if (!earlier) throw new Problem(400, `from: there is no build ${id}; name one of yours that has ended.`);
  return followUpOrigin(earlier, (await directory.describe(earlier)).status);
}

/** Stores a build and starts its workflow. With the same `key` it may be called again, to finish what a crash left. */
export async function startBuild(
  services: Services,
  caller: Caller,
  request: BuildRequest,
  key?: string,
): Promise<Build> {
  const { store, policy, workflows, directory, deleted, logger } = services;
  const id = buildIdFor(caller.team, key);
  if (key && (await deleted.find(id))) {
    throw new Problem(410, `Idempotency-Key: it started ${id}, which has been deleted; send a new key to build again.`);
  }
  const records = new BuildRecords(store, id);
  const versions = await records.states.length();
  // Asking first means that an outage leaves nothing behind.
  if (versions === 0) await workflows.assertReachable();
  // A stored follow-up has its own copy, and the build that it came from may be gone by now.
  const origin = versions === 0 && request.from ? await originOf(services, caller, request.from) : undefined;
  const order = await acceptBuild(store, request, policy, { id, team: caller.team, origin });
  // Temporal forgets a workflow after its retention; a second state shows for good that there was one.
  if (versions <= 1) await workflows.start(order);
  directory.forget(id);
  logger.info({ build: id, team: caller.team }, 'build accepted');
  return directory.describe(records);
}
