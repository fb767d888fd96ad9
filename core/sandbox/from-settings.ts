import type { Settings } from '../settings.js';
import type { Sandboxes } from './contract.js';
import { createSandboxes } from './sandboxes.js';

export function sandboxesFor(settings: Settings): Promise<Sandboxes> {
  const limits = {
    memoryMb: settings.AUTOBUILD_SANDBOX_MEMORY_MB,
    processes: settings.AUTOBUILD_SANDBOX_PROCESSES,
    diskMb: settings.AUTOBUILD_SANDBOX_DISK_MB,
  };
  const given = Object.entries(limits).filter(([, value]) => value !== undefined);
  return createSandboxes({ isolation: settings.AUTOBUILD_SANDBOX, limits: Object.fromEntries(given) });
}
