import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scriptedModel } from '../../simulator/script.js';
import { startSimulator } from '../../simulator/server.js';
import { after, bash, verdict } from '../../simulator/turns.js';
import { tempFolder } from '../support/folders.js';
import { freePort } from '../support/ports.js';
import { API_KEY, gate } from '../support/service.js';
import { autobuild } from './support.js';

test('with no service running, Ctrl-C loses nothing and --resume finishes', async () => {
  const [reached, held] = [gate(), gate()];
  const firstTurn = after(() => (reached.open(), held.opened), bash('ls'));
  const model = scriptedModel({
    '': { evaluate: [[firstTurn, verdict({ C1: 'No.', C2: 'No.', C3: 'No.', C4: 'No.' })]] },
  });
  const simulator = await startSimulator({ model, apiKey: API_KEY });
  onTestFinished(() => simulator.close());
  const env = {
    ANTHROPIC_API_KEY: API_KEY,
    ANTHROPIC_BASE_URL: simulator.url,
    AUTOBUILD_HOME: join(tempFolder(), 'home'),
    AUTOBUILD_PORT: String(await freePort()),
    AUTOBUILD_TEMPORAL_PORT: String(await freePort()),
    AUTOBUILD_TEMPORAL_UI_PORT: String(await freePort()),
  };

  const first = autobuild(env, 'calibrate', 'setlist/intact', '--yes');
  first.stderr.on('data', (text) => String(text).includes('Paused') && held.open());
  await reached.opened;
  first.kill('SIGINT');
  const { exitCode, stderr } = await first;
  expect(exitCode, stderr).toBe(130);

  const [, id] = /calibrate --resume (\S+)/.exec(stderr);
  const result = JSON.parse((await autobuild(env, 'calibrate', '--resume', id, '--json')).stdout);
  expect(result).toMatchObject({ status: 'finished', calibration: { working: { total: 4, wrong: 4 } } });
  expect(simulator.calls).toHaveLength(2);
});
