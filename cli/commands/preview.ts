import { readSettings } from '../../core/settings.js';
import { withApi, withService } from '../connection/link.js';
import { aborted, catchStopSignals } from '../interruption.js';
import { indented, printResult, tell } from '../terminal/output.js';

export async function preview(id: string, flags: { stop?: boolean; json?: boolean }): Promise<void> {
  if (flags.stop) {
    await withApi((api) => api.stopPreview(id));
    return printResult(flags, { id, stopped: true }, 'The preview is stopped.');
  }
  // It may stay for long, and only a service with a worker can be shared with other commands meanwhile.
  await withService({ start: readSettings().ANTHROPIC_API_KEY ? 'worker' : 'reader' }, async ({ api, isPrivate }) => {
    await api.build(id);
    tell('Installing and starting the app…');
    const opened = await api.preview(id);
    const logins = opened.accounts && `\nTest logins:\n${indented(opened.accounts)}`;
    printResult(flags, opened, `Round ${opened.round} is at ${opened.url}${logins}`);
    if (!isPrivate) return tell('It stops by itself when idle.');
    tell('It runs until you press Ctrl-C.');
    await aborted(catchStopSignals());
  });
}
