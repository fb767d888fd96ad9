import type { Criterion } from './contract.js';
import type { Order } from './request.js';
import type { Round } from './round.js';
import type { Spec } from './spec.js';
import type { Spend } from './spend.js';
import type { BuildState } from './state.js';

/** The stored records from which a build and its card are described. */
export interface BuildFacts {
  order: Order;
  state: BuildState;
  spec: Spec | null;
  rounds: Round[];
  spend: Spend;
  /** The last proposal, while the build waits for a contract. */
  disputed?: Criterion[];
}
