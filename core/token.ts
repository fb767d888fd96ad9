import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { UserError } from './domain/errors.js';
import { type Settings, Token } from './settings.js';
import { diskStore } from './store/disk.js';

const FILE = 'token';

export const tokenPath = (settings: Settings): string => join(settings.AUTOBUILD_HOME, FILE);

/** The operator's token, or nothing if none is set and no service has started here yet. */
export async function readToken(settings: Settings): Promise<string | undefined> {
  return settings.AUTOBUILD_TOKEN ?? (await diskStore(settings.AUTOBUILD_HOME).get(FILE))?.toString().trim();
}

/** The operator's token, generated at the first start. Services that start at once agree on one. */
export async function ensureToken(settings: Settings): Promise<string> {
  if ((await readToken(settings)) === undefined) {
    await diskStore(settings.AUTOBUILD_HOME, 0o600).create(FILE, `${randomBytes(24).toString('hex')}\n`);
  }
  const token = (await readToken(settings)) ?? '';
  if (!Token.safeParse(token).success) {
    throw new UserError(
      `${tokenPath(settings)} must hold a token of at least 16 characters, without spaces; delete it to get a new one.`,
    );
  }
  return token;
}
