import { expect, onTestFinished, test } from 'vitest';
import { scriptedModel } from '../../simulator/script.js';
import { startSimulator } from '../../simulator/server.js';
import { after, bash, verdict } from '../../simulator/turns.js';
import { aloneWith, autobuild, launch } from '../cli/support.js';
import { API_KEY, gate } from '../support/service.js';

test('with no service running, Ctrl-C loses nothing and --resume finishes', async () => {
  const [reached, held] = [gate(), gate()];
  const firstTurn = after(() => (reached.open(), held.opened), bash('ls'));
  const model = scriptedModel({
    '': { evaluate: [[firstTurn, verdict({ C1: 'No.', C2: 'No.', C3: 'No.', C4: 'No.' })]] },
  });
  const simulator = await startSimulator({ model, apiKey: API_KEY });
  onTestFinished(() => simulator.close());
  const env = await aloneWith(simulator);

  const { child, ended } = launch(env, ['calibrate', 'setlist/intact', '--yes']);
  child.stderr.on('data', (text) => text.includes('Stopping once') && held.open());
  await reached.opened;
  child.kill('SIGINT');
  const { code, stderr } = await ended;
  expect(code, stderr).toBe(130);

  const [, id] = /calibrate --resume (\S+)/.exec(stderr);
  const result = JSON.parse((await autobuild(env, ['calibrate', '--resume', id, '--json'])).stdout);
  expect(result).toMatchObject({ status: 'finished', calibration: { working: { total: 4, wrong: 4 } } });
  expect(simulator.calls).toHaveLength(2);
});
