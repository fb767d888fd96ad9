import { join } from 'node:path';
import type { RunningApi } from '../api/server.js';
import { UserError } from '../core/domain/errors.js';
import type { Logger } from '../core/logger.js';
import { assertChromiumLoads, ensurePrograms } from '../core/machine/install.js';
import { loadPolicy } from '../core/policy.js';
import { requireApiKey, type Settings, storeLocation } from '../core/settings.js';
import { openStore } from '../core/store/open.js';
import { connectClient } from '../worker/temporal/connect.js';
import { startEmbeddedTemporal } from '../worker/temporal/embedded.js';
import { ensureSearchAttributes } from '../worker/temporal/search-attributes.js';
import { claimTempFolder } from '../worker/work-folder.js';
import { tell } from './terminal/output.js';

export interface Parts {
  api: boolean;
  worker: boolean;
  /** Runs once the API listens, before the worker takes up any build. */
  beforeWork?: (api: RunningApi) => Promise<void>;
}

export interface Service {
  api?: RunningApi;
  temporalUiUrl?: string;
  /** Rejects if a part fails; otherwise it stays pending. */
  failed: Promise<never>;
  stop(): Promise<void>;
}

/** Starts the parts of autobuild in this process. If one cannot start, those before it are stopped again. */
export async function startService(settings: Settings, parts: Parts, logger: Logger): Promise<Service> {
  const embeds = parts.api && !settings.TEMPORAL_ADDRESS;
  const sandboxed = settings.AUTOBUILD_SANDBOX === 'bwrap';
  if (parts.worker) requireApiKey(settings);
  const programs = { temporal: embeds, chromium: parts.worker, bwrap: parts.worker && sandboxed };
  await ensurePrograms(
    (['temporal', 'chromium', 'bwrap'] as const).filter((name) => programs[name]),
    tell,
  );
  const [store, policy] = await Promise.all([
    openStore(storeLocation(settings)),
    loadPolicy(settings),
    parts.worker && assertChromiumLoads(),
  ]);

  const stops: (() => Promise<void>)[] = [];
  const failures: Promise<never>[] = [];
  async function stop(): Promise<void> {
    for (const stopPart of stops.splice(0).reverse()) await stopPart();
  }

  try {
    stops.push(await claimTempFolder(join(settings.AUTOBUILD_HOME, 'tmp')));
    // Temporal starts while the other parts' modules load.
    const [temporal, apiModule, workerModule] = await Promise.all([
      embeds
        ? startEmbeddedTemporal({
            folder: join(settings.AUTOBUILD_HOME, 'temporal'),
            port: settings.AUTOBUILD_TEMPORAL_PORT,
            uiPort: settings.AUTOBUILD_TEMPORAL_UI_PORT,
          })
        : undefined,
      parts.api ? import('../api/server.js') : undefined,
      parts.worker ? import('../worker/worker.js') : undefined,
    ]);
    if (temporal) {
      stops.push(() => temporal.stop());
      failures.push(temporal.crashed.then((why) => Promise.reject(new UserError(why))));
    }
    const client = await connectClient(temporal?.address);
    stops.push(() => client.connection.close());
    if (!temporal) await ensureSearchAttributes(client);

    const temporalUiUrl = temporal?.uiUrl;
    const api = await apiModule?.startApi({ settings, store, policy, temporal: client, logger, temporalUiUrl });
    if (api) stops.push(() => api.close());
    if (api) await parts.beforeWork?.(api);

    const worker = await workerModule?.startWorker({ settings, store, policy, logger, address: temporal?.address });
    if (worker) {
      stops.push(() => worker.stop());
      failures.push(worker.stopped.then(() => new Promise<never>(() => undefined)));
    }
    const failed = Promise.race(failures);
    failed.catch(() => undefined);
    return { api, temporalUiUrl, failed, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
