import { ensureToken } from '../core/token.js';
import { buildApp } from './app.js';
import { listenError, localUrl } from './listen.js';
import type { ApiOptions } from './services.js';

export interface RunningApi {
  /** Where this machine reaches it. */
  url: string;
  /** The operator's. */
  token: string;
  /** Ends open connections and previews. The store and the Temporal client stay the caller's to close. */
  close(): Promise<void>;
}

export async function startApi(options: ApiOptions): Promise<RunningApi> {
  const { AUTOBUILD_HOST: host, AUTOBUILD_PORT: port } = options.settings;
  const token = await ensureToken(options.settings);
  const app = await buildApp(options, token);
  await app.ready();
  try {
    await app.listen({ host, port });
  } catch (error) {
    await app.close();
    throw listenError(error, host, port, 'AUTOBUILD_PORT');
  }
  return { url: localUrl(host, port), token, close: () => app.close() };
}
