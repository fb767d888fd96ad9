import type { Client } from '@temporalio/client';
import type { Attempt } from '../core/agent/attempt.js';
import type { Provider } from '../core/agent/provider.js';
import type { Logger } from '../core/logger.js';
import type { Site, Toolchain } from '../core/sandbox/contract.js';
import type { WebhookSettings } from '../core/settings.js';
import type { Patiently } from '../core/store/patient.js';
import type { Store } from '../core/store/store.js';
import type { Sites } from './sites.js';

/** What a worker gives its activities. */
export interface Services {
  store: Store;
  provider: Provider;
  sites: Sites;
  toolchain: Toolchain;
  logger: Logger;
  temporal: Client;
  webhook?: WebhookSettings;
}

/** What a role is given to do its step. */
export interface Job extends Attempt {
  key: string;
  toolchain: Toolchain;
  /** The build's place on this worker, made on first use. */
  site(): Site;
  /** Waits out an outage of the store or the disk, as `records` does by itself. */
  patiently: Patiently;
}
