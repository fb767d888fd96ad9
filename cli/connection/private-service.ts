// A service inside a command's own process, for when none is running.
import { join } from 'node:path';
import { ApiClient } from '../../api/client.js';
import type { RunningApi } from '../../api/server.js';
import { createLogger } from '../../core/logger.js';
import type { Settings } from '../../core/settings.js';
import { startService } from '../service.js';
import { commandLine, tell } from '../terminal/output.js';
import { onFreePorts } from './free-ports.js';
import type { Need } from './link.js';
import { takePrivateLock } from './private-lock.js';
import { pauseUnwatched, refuseUnfinishedBatches } from './unwatched.js';

export interface PrivateService extends Pick<RunningApi, 'url' | 'token'> {
  assertSound(): void;
  stop(): Promise<void>;
}

async function start(settings: Settings, need: Need): Promise<PrivateService> {
  const { start: role, worksOn = () => false, disposable } = need;
  const worker = role !== 'reader';
  // Builds on someone else's Temporal have other workers, and are not ours to pause.
  const pauses = worker && !disposable && !settings.TEMPORAL_ADDRESS;
  const beforeWork = async ({ url, token }: RunningApi): Promise<void> => {
    if (!pauses) return;
    const api = new ApiClient(url, token);
    await refuseUnfinishedBatches(api);
    for (const { id } of await pauseUnwatched(api, worksOn)) {
      tell(`Paused the unfinished ${id}, so that it spends nothing unseen. To go on: ${commandLine('follow', id)}`);
    }
  };
  const logger = createLogger(settings, join(settings.AUTOBUILD_HOME, 'private-service.log'));
  // Without a worker it is of no use to other commands, so it listens where they do not look.
  const where = worker ? settings : await onFreePorts(settings);
  const service = await startService(where, { api: true, worker, beforeWork }, logger);
  const { url, token } = service.api as RunningApi;

  let failure: { error: unknown } | undefined;
  service.failed.catch((error: unknown) => (failure = { error }));
  return {
    url,
    token,
    assertSound() {
      if (failure) throw failure.error;
    },
    async stop() {
      // What cannot be paused now is paused when the next private service starts.
      const pausing = pauses && !failure ? pauseUnwatched(new ApiClient(url, token), () => false) : undefined;
      const paused = (await pausing?.catch(() => undefined)) ?? [];
      // A command that follows builds has said itself how to go on with them.
      for (const { id } of paused.filter((build) => !(need.signal && worksOn(build)))) {
        tell(`Paused ${id}, since this command's service stops with it. To go on: ${commandLine('follow', id)}`);
      }
      if (paused.length)
        tell('Stopping once any model call in flight is in; Ctrl-C stops at once and loses only that call.');
      await service.stop();
    },
  };
}

/** Nothing if another command has the home's private service. */
export async function startPrivateService(settings: Settings, need: Need): Promise<PrivateService | undefined> {
  const lock = await takePrivateLock(settings);
  if (!lock) return undefined;
  try {
    await need.beforeStart?.();
    const service = await start(settings, need);
    return { ...service, stop: () => service.stop().finally(() => lock.close()) };
  } catch (error) {
    await lock.close();
    throw error;
  }
}
