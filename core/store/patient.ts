import { setTimeout as sleep } from 'node:timers/promises';
import { Outage } from '../domain/errors.js';
import type { Store } from './store.js';

export type Patiently = <T>(action: () => Promise<T>, mostMs?: number) => Promise<T>;

/**
 * Waits out a full disk or an unreachable server, until `signal` aborts, so that a reply which is paid for but not yet
 * stored outlives the outage. `onWait` is handed each pause.
 */
export const patience =
  (signal: AbortSignal, onWait: (pause: Promise<void>, outage: Outage) => Promise<void>): Patiently =>
  async (action, mostMs = Infinity) => {
    const end = Date.now() + mostMs;
    for (let pauseMs = 200; ; pauseMs = Math.min(2 * pauseMs, 5000)) {
      try {
        return await action();
      } catch (error) {
        if (!(error instanceof Outage) || signal.aborted || Date.now() > end) throw error;
        await onWait(sleep(pauseMs, undefined, { signal }), error);
      }
    }
  };

export const patientStore = (store: Store, patiently: Patiently): Store => ({
  get: (key) => patiently(() => store.get(key)),
  put: (key, data) => patiently(() => store.put(key, data)),
  create: (key, data) => patiently(() => store.create(key, data)),
  list: (folder) => patiently(() => store.list(folder)),
  remove: (key) => patiently(() => store.remove(key)),
});
