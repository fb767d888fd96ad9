import { randomUUID } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Order } from '../core/domain/request.js';
import type { Logger } from '../core/logger.js';
import { BuildRecords } from '../core/records/build-records.js';
import type { Sandboxes, Site } from '../core/sandbox/contract.js';
import type { Store } from '../core/store/store.js';

const SWEEP_MS = 2000;
/** After this long, the build has surely moved to another worker. */
const KEPT_MS = 2 * 3_600_000;

interface Place {
  turns: LimitFunction;
  records: BuildRecords;
  usedAt: number;
  site?: Site;
}

/**
 * The builds' folders on this worker. One outlives a step, so that the next round finds its dependencies installed, and goes
 * once its build stops running. It is only a cache: any worker can rebuild it from the store.
 */
export class Sites {
  private readonly places = new Map<string, Place>();
  /** Without isolation, all builds share one loopback and must take turns. */
  private readonly sharedTurns = pLimit(1);
  private readonly sweeper = setInterval(() => this.sweep(), SWEEP_MS).unref();

  constructor(
    private readonly sandboxes: Sandboxes,
    private readonly folder: string,
    private readonly store: Store,
    private readonly logger: Logger,
  ) {}

  /**
   * Two attempts of one build can meet on a worker after an outage; the later one waits until the earlier has let go.
   * `signal` ends only the wait.
   */
  use<T>(order: Order, signal: AbortSignal, work: (site: () => Site) => Promise<T>): Promise<T> {
    const place: Place = this.places.get(order.id) ?? {
      turns: pLimit(1),
      records: new BuildRecords(this.store, order.id),
      usedAt: 0,
    };
    this.places.set(order.id, place);
    const site = (): Site =>
      (place.site ??= this.sandboxes.site({
        folder: join(this.folder, randomUUID().slice(0, 8)),
        store: place.records.store,
        hosts: order.hosts,
      }));
    return new Promise<T>((resolve, reject) => {
      const giveUp = addAbortListener(signal, () => reject(signal.reason));
      const run = async (): Promise<T> => {
        giveUp[Symbol.dispose]();
        signal.throwIfAborted();
        return work(site).finally(() => (place.usedAt = Date.now()));
      };
      place.turns(() => (this.sandboxes.isolated ? run() : this.sharedTurns(run))).then(resolve, reject);
    });
  }

  private sweep(): void {
    for (const [id, place] of this.places) {
      if (place.turns.activeCount || place.turns.pendingCount) continue;
      if (place.site)
        this.removeIfDone(place).catch((error: unknown) =>
          this.logger.warn({ build: id, err: error }, 'A work folder could not be removed'),
        );
      else this.places.delete(id);
    }
  }

  private async removeIfDone(place: Place): Promise<void> {
    const { usedAt, site } = place;
    const state = await place.records.states.last();
    if (state?.status === 'running' && Date.now() - usedAt < KEPT_MS) return;
    if (place.turns.activeCount || place.usedAt !== usedAt || place.site !== site) return;
    place.site = undefined;
    await site?.remove();
  }

  async close(): Promise<void> {
    clearInterval(this.sweeper);
    await Promise.allSettled([...this.places.values()].flatMap(({ site }) => (site ? [site.remove()] : [])));
  }
}
