import { UserError } from '../domain/errors.js';
import { programPath } from '../machine/programs.js';
import { confineWith, unconfined } from './bwrap.js';
import type { Confine, Sandboxes, SandboxLimits } from './contract.js';
import { Egress, type Network, realNetwork } from './egress.js';
import { readOperatorSettings } from './operator.js';
import { selfTest } from './self-test.js';
import { createSite, type SiteParts } from './site.js';
import { Watchdog } from './watchdog.js';

export interface SandboxesOptions {
  isolation: 'bwrap' | 'none';
  limits?: Partial<SandboxLimits>;
  /** Hosts or URLs that every build may reach, besides this machine's npm registry and PyPI. They may be private. */
  registries?: string[];
  network?: Network;
}

/** Proves that a sandbox works on this machine, or throws a `UserError` that says how to make it work. */
export async function createSandboxes(options: SandboxesOptions): Promise<Sandboxes> {
  if (process.platform !== 'linux') {
    throw new UserError('Builds run only on Linux; on this system, use the container: `docker compose up`.');
  }
  const bwrap = options.isolation === 'none' ? undefined : programPath('bwrap');
  const confineIn = (folder: string): Confine => (bwrap ? confineWith(bwrap, folder) : unconfined);
  const [programs, operator] = await Promise.all([
    selfTest(confineIn, bwrap),
    readOperatorSettings(options.registries ?? []),
  ]);

  const { memoryMb = 4096, processes = 1024, diskMb = 8192 } = options.limits ?? {};
  const limits = { memoryMb, processes, diskMb };
  const parts: SiteParts = {
    isolated: bwrap !== undefined,
    limits,
    operator,
    confineIn,
    egress: new Egress(operator, options.network ?? realNetwork),
    watchdog: new Watchdog(limits),
    closers: new Set(),
  };
  return {
    toolchain: { programs, limits, registries: [...new Set(operator.registries.map(({ host }) => host))] },
    isolated: parts.isolated,
    site: (site) => createSite(site, parts),
    async close() {
      parts.watchdog.close();
      await Promise.all([...parts.closers].map((close) => close()));
    },
  };
}
