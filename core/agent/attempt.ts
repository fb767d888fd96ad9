import type { Order } from '../domain/request.js';
import type { BuildState } from '../domain/state.js';
import type { BuildRecords } from '../records/build-records.js';
import type { Ledger } from './ledger.js';
import type { Provider } from './provider.js';

/** One worker's try at one step of a build. */
export interface Attempt {
  records: BuildRecords;
  order: Order;
  /** The build's state when the step was started. */
  state: BuildState;
  ledger: Ledger;
  provider: Provider;
  /** Start nothing new and end running tools, but let the model call in flight finish: it is paid for. */
  stopping: AbortSignal;
  /** Drop that call too. */
  aborted: AbortSignal;
  /** The build is waiting out an outage; this attempt only finds out whether it is over. */
  probing: boolean;
}
