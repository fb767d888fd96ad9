// Temporal, the API and two workers, each a process of its own, and the ways in which they are made to fail.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startEmbeddedTemporal } from '../../worker/temporal/embedded.js';
import { startFleet } from '../durability/support.js';
import { tempFolder } from '../support/folders.js';
import { temporalOptions } from '../support/temporal.js';

/** The processes whose command line or working folder lies in one of `folders`. */
export function processesIn(...folders) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const [command, cwd] = [readFileSync(`/proc/${pid}/cmdline`, 'utf8'), readlinkSync(`/proc/${pid}/cwd`)];
      const isOurs = folders.some((folder) => command.includes(folder) || cwd.startsWith(folder));
      return isOurs && Number(pid) ? [{ pid: Number(pid), command }] : [];
    } catch {
      return [];
    }
  });
}

export async function startCluster(wrapModel) {
  const [options, temp] = [await temporalOptions(), tempFolder()];
  let temporal = await startEmbeddedTemporal(options);
  const fleet = await startFleet({ wrapModel, env: { TEMPORAL_ADDRESS: temporal.address, TMPDIR: temp } });
  const workers = await Promise.all([fleet.readyWorker(), fleet.readyWorker()]);

  async function freeze(pid, ms, struck) {
    process.kill(pid, 'SIGSTOP');
    await Promise.all([struck(), sleep(ms)]).finally(() => process.kill(pid, 'SIGCONT'));
  }
  const replaceWorker =
    (signal) =>
    async ({ worker, struck }) => {
      const old = workers[worker];
      old.signal(signal);
      // A worker that is told to stop has no excuse for a repeated call.
      if (signal === 'SIGKILL') await struck(old.child.pid);
      [workers[worker]] = await Promise.all([fleet.readyWorker(), old.exited]);
    };

  /** Each ends with the victim back at work. It calls `struck` with the worker that it hit, or without for all. */
  const faults = {
    'worker killed': replaceWorker('SIGKILL'),
    'worker stopped': replaceWorker('SIGTERM'),
    'worker frozen': ({ worker, ms, struck }) => {
      const { pid } = workers[worker].child;
      return freeze(pid, ms, () => struck(pid));
    },
    'API killed': () => fleet.server.stop('SIGKILL').then(() => fleet.serve()),
    'API frozen': ({ ms }) => freeze(fleet.server.child.pid, ms / 4, () => undefined),
    async 'Temporal killed'({ ms, struck }) {
      // This is a SIGKILL.
      await temporal.stop();
      await Promise.all([struck(), sleep(ms)]);
      temporal = await startEmbeddedTemporal(options);
    },
    'Temporal frozen': ({ ms, struck }) => {
      const server = processesIn(options.folder).find(({ command }) => !command.startsWith('/bin/sh'));
      return freeze(server.pid, ms, struck);
    },
  };

  return {
    fleet,
    faults,
    temp,
    folders: [fleet.home, temp, options.folder],
    diedByThemselves: () =>
      [...workers, fleet.server].filter(({ child }) => (child.exitCode ?? child.signalCode) !== null),
    stop: () => fleet.stop({ graceMs: 120_000 }).finally(() => temporal.stop()),
  };
}
