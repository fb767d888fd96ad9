import { randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { ApiClient } from '../../api/client.js';
import { startApi } from '../../api/server.js';
import { createLogger } from '../../core/logger.js';
import { loadPolicy } from '../../core/policy.js';
import { BuildRecords } from '../../core/records/build-records.js';
import { readSettings } from '../../core/settings.js';
import { diskStore } from '../../core/store/disk.js';
import { tempFolder } from '../support/folders.js';
import { freePort } from '../support/ports.js';
import { startTestTemporal } from '../support/temporal.js';

export const TOKENS = { operator: 'operator-test-token', red: 'red-team-test-token', blue: 'blue-team-test-token' };

/** One real Temporal for the test file, with no worker. */
export let temporal: Awaited<ReturnType<typeof startTestTemporal>>;
beforeAll(async () => {
  temporal = await startTestTemporal();
});
afterAll(() => temporal.stop());

const running: { close(): Promise<void> }[] = [];
afterEach(() => Promise.all(running.splice(0).map((api) => api.close())));

/** An API, by default on a store of its own. It closes when the test ends. */
export async function serve({ env = {}, store = diskStore(tempFolder()), client = temporal.client } = {}) {
  const settings = readSettings({
    AUTOBUILD_HOME: tempFolder(),
    AUTOBUILD_PORT: String(await freePort()),
    AUTOBUILD_TOKEN: TOKENS.operator,
    AUTOBUILD_TEAM_TOKENS: `red:${TOKENS.red},blue:${TOKENS.blue}`,
    AUTOBUILD_LOG_LEVEL: 'debug',
    ...env,
  });
  const policy = await loadPolicy(settings);
  const logFile = `${tempFolder()}/log`;
  const api = await startApi({ settings, store, policy, temporal: client, logger: createLogger(settings, logFile) });
  running.push(api);
  const call = (method, path, { body = undefined as unknown, headers = {} } = {}) =>
    fetch(api.url + path, {
      method,
      body: typeof body === 'object' ? JSON.stringify(body) : (body as string),
      headers: { authorization: `Bearer ${api.token}`, 'content-type': 'application/json', ...headers },
    });
  const [operator, red, blue] = [api.token, TOKENS.red, TOKENS.blue].map((token) => new ApiClient(api.url, token));
  return {
    ...api,
    settings,
    store,
    policy,
    logFile,
    call,
    operator,
    red,
    blue,
    records: (id) => new BuildRecords(store, id),
  };
}

export const newKey = () => randomUUID();

/** What a call was refused with. */
export const refusal = (call: Promise<unknown>) =>
  call.then(
    () => 'no refusal',
    (error) => `${error.status} ${error.message}`,
  );
