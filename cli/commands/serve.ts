import { createLogger } from '../../core/logger.js';
import { readSettings, type Settings } from '../../core/settings.js';
import { tokenPath } from '../../core/token.js';
import { signedIn } from '../connection/link.js';
import { aborted, catchStopSignals } from '../interruption.js';
import { type Parts, type Service, startService } from '../service.js';
import { isTerminal, print, table } from '../terminal/output.js';

function whereThingsAre(settings: Settings, { api, temporalUiUrl }: Service): string {
  if (!api) return 'The worker is ready.';
  const rows = [
    // Output that is not a terminal tends to end up in a log, where a token must not.
    ['Dashboard and API', isTerminal(process.stdout) ? signedIn(`${api.url}/`, api.token) : api.url],
    ...(temporalUiUrl ? [['Temporal UI', temporalUiUrl]] : []),
    ['Token', `in ${settings.AUTOBUILD_TOKEN ? 'AUTOBUILD_TOKEN' : tokenPath(settings)}`],
  ];
  return `autobuild is ready.\n${table(rows)}`;
}

export async function serve(parts: Parts): Promise<void> {
  const settings = readSettings();
  const logger = createLogger(settings);
  const stopping = catchStopSignals();
  const service = await startService(settings, parts, logger);
  print(whereThingsAre(settings, service));
  try {
    await Promise.race([aborted(stopping), service.failed]);
    logger.info('Stopping once the model calls in flight are in; a second signal stops at once');
  } finally {
    await service.stop();
  }
}
