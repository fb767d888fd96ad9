import type { Client } from '@temporalio/client';
import type { Logger } from '../core/logger.js';
import type { Policy } from '../core/records/intake.js';
import type { Settings } from '../core/settings.js';
import type { Store } from '../core/store/store.js';
import type { DeletedBuilds } from './builds/deleted.js';
import type { Directory } from './builds/directory.js';
import type { Workflows } from './builds/workflows.js';
import type { Previews } from './preview/previews.js';

export interface ApiOptions {
  settings: Settings;
  store: Store;
  policy: Policy;
  temporal: Client;
  logger: Logger;
  temporalUiUrl?: string;
}

/** What every group of routes is given. */
export interface Services extends ApiOptions {
  workflows: Workflows;
  directory: Directory;
  deleted: DeletedBuilds;
  previews: Previews;
  /** Aborts when the API closes. */
  closing: AbortSignal;
}
