import { type Batch, BatchOrder, BatchState, describeBatch } from '../domain/batch.js';
import { type Store, within } from '../store/store.js';
import { Document } from './document.js';
import { Log } from './log.js';

/** What is stored about one batch, besides its builds. */
export class BatchRecords {
  readonly order: Document<BatchOrder>;
  /** Entry n is the workflow's publication n. The first is written once all builds are stored: with it, the batch exists. */
  readonly states: Log<BatchState>;

  constructor(root: Store, id: string) {
    const store = within(root, `batches/${id}`);
    this.order = new Document(store, 'order.json', BatchOrder);
    this.states = new Log(store, 'states', BatchState);
  }

  async describe(): Promise<Batch | undefined> {
    const [order, state] = await Promise.all([this.order.find(), this.states.last()]);
    return order && state && describeBatch(order, state);
  }
}
