import pino, { type Logger } from 'pino';
import type { Settings } from './settings.js';

export type { Logger };

/** JSON lines on standard error, or in a file. Secrets are blanked wherever in a line they appear. */
export function createLogger(settings: Settings, file?: string): Logger {
  const secrets = [
    settings.ANTHROPIC_API_KEY,
    settings.AUTOBUILD_TOKEN,
    settings.AUTOBUILD_WEBHOOK_URL,
    settings.AUTOBUILD_WEBHOOK_SECRET?.replace('whsec_', ''),
    ...settings.AUTOBUILD_TEAM_TOKENS.map(({ token }) => token),
  ];
  const streamWrite = (line: string): string =>
    secrets.reduce<string>(
      (text, secret) => (secret && secret.length >= 8 ? text.replaceAll(secret, '[secret]') : text),
      line,
    );
  const destination = pino.destination({ dest: file ?? 2, mkdir: true, sync: true });
  // A log that cannot be written, say on a full disk, must not stop a build.
  destination.on('error', () => undefined);
  return pino(
    {
      level: settings.AUTOBUILD_LOG_LEVEL,
      base: { pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      hooks: { streamWrite },
    },
    destination,
  );
}
