import { createLogger } from '../../core/logger.js';
import { readSettings } from '../../core/settings.js';
import { type Parts, startService } from '../service.js';

export async function serve(parts: Parts): Promise<void> {
  const settings = readSettings();
  const logger = createLogger(settings);
  // A second signal finds no listener and ends the process at once.
  const signalled = new Promise((resolve) => ['SIGINT', 'SIGTERM'].forEach((name) => process.once(name, resolve)));
  const service = await startService(settings, parts, logger);
  if (service.api) console.log(`autobuild is at ${service.api.url}`);
  try {
    await Promise.race([signalled, service.failed]);
  } finally {
    await service.stop();
  }
}
