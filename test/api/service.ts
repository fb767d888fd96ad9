import { afterEach } from 'vitest';
import { startApi } from '../../api/server.js';
import { createLogger } from '../../core/logger.js';
import { loadPolicy } from '../../core/policy.js';
import { BuildRecords } from '../../core/records/build-records.js';
import { readSettings } from '../../core/settings.js';
import { diskStore } from '../../core/store/disk.js';
import { tempFolder } from '../support/folders.js';
import { freePort } from '../support/ports.js';

export const TOKENS = { operator: 'operator-test-token', red: 'red-team-test-token', blue: 'blue-team-test-token' };

const running: { close(): Promise<void> }[] = [];
afterEach(() => Promise.all(running.splice(0).map((api) => api.close())));

/** An API on a store of its own, with no worker. It closes when the test ends. */
export async function serve(temporal, { env = {}, store = diskStore(tempFolder()) } = {}) {
  const settings = readSettings({
    AUTOBUILD_HOME: tempFolder(),
    AUTOBUILD_PORT: String(await freePort()),
    AUTOBUILD_TOKEN: TOKENS.operator,
    AUTOBUILD_TEAM_TOKENS: `red:${TOKENS.red},blue:${TOKENS.blue}`,
    AUTOBUILD_LOG_LEVEL: 'silent',
    ...env,
  });
  const policy = await loadPolicy(settings);
  const api = await startApi({ settings, store, policy, temporal, logger: createLogger(settings) });
  running.push(api);
  const call = (method, path, { body = undefined as unknown, token = api.token, headers = {} } = {}) =>
    fetch(api.url + path, {
      method,
      body: typeof body === 'object' ? JSON.stringify(body) : (body as string),
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
    });
  return { ...api, settings, store, policy, call, records: (id) => new BuildRecords(store, id) };
}
