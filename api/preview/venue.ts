// What previews need of this machine. It is loaded with the first preview, so an API that shows none needs no sandbox.
import { once } from 'node:events';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { portOf } from '../../core/checks/app.js';
import { openPlayground } from '../../core/checks/playground.js';
import { messageOf, UserError } from '../../core/domain/errors.js';
import type { Order } from '../../core/domain/request.js';
import type { Round } from '../../core/domain/round.js';
import { oneLine } from '../../core/domain/text.js';
import { sandboxesFor } from '../../core/sandbox/from-settings.js';
import type { Settings } from '../../core/settings.js';
import type { Store } from '../../core/store/store.js';
import { claimWorkFolder } from '../../worker/work-folder.js';
import { listenError } from '../listen.js';
import { Problem } from '../problem.js';
import { createDoor, type Guest } from './door.js';

export interface Showing {
  store: Store;
  order: Order;
  round: Round;
  hostname: string;
}

export interface RunningApp {
  dial(): Promise<Duplex>;
  remove(): Promise<void>;
}

export interface Venue {
  run(showing: Showing, signal: AbortSignal): Promise<RunningApp>;
  close(): Promise<void>;
}

export async function openVenue(
  settings: Settings,
  port: number,
  lookup: (secret: string) => Guest | undefined,
): Promise<Venue> {
  const sandboxes = await sandboxesFor(settings).catch((error: unknown) => {
    throw error instanceof UserError
      ? new Problem(501, `Previews need a sandbox where the API runs. ${error.message}`)
      : error;
  });
  const door = createDoor(lookup);
  try {
    await once(door.listen(port, settings.AUTOBUILD_HOST), 'listening');
  } catch (error) {
    await sandboxes.close();
    throw new Problem(503, messageOf(listenError(error, settings.AUTOBUILD_HOST, port, 'AUTOBUILD_PREVIEW_PORT')));
  }
  const work = await claimWorkFolder(join(settings.AUTOBUILD_HOME, 'previews'));
  let count = 0;

  async function run({ store, order, round, hostname }: Showing, signal: AbortSignal): Promise<RunningApp> {
    const site = sandboxes.site({ folder: join(work.folder, String(++count)), store, hosts: order.hosts });
    try {
      const folder = await site.newFolder();
      await site.checkOut(round.commit, folder);
      // Vite refuses host names that it was not told of. With no gateway among the services, a preview spends nothing.
      const env = { ...order.settings, __VITE_ADDITIONAL_SERVER_ALLOWED_HOSTS: hostname };
      const playground = await openPlayground({ site, store, env, hosts: order.hosts, services: {}, signal }, folder);
      const boot = await playground.runApp(round.run, signal);
      if (!boot.ok) throw new Problem(409, `The app did not start: ${oneLine(boot.log, 1500)}`);
      return { dial: () => playground.sandbox.dial(portOf(round.run)), remove: () => site.remove() };
    } catch (error) {
      await site.remove();
      throw error;
    }
  }

  return {
    run,
    async close() {
      door.close();
      door.closeAllConnections();
      await sandboxes.close();
      await work.release();
    },
  };
}
