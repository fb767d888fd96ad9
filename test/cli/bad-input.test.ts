import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { scriptedModel } from '../../simulator/script.js';
import { startSimulator } from '../../simulator/server.js';
import { tempFolder } from '../support/folders.js';
import { API_KEY } from '../support/service.js';
import { aloneWith, autobuild } from './support.js';

const simulator = await startSimulator({ model: scriptedModel(), apiKey: API_KEY });
const squatter = createServer((_request, response) => response.end('Another program')).listen(0, '127.0.0.1');
await once(squatter, 'listening');
const taken = String(squatter.address().port);
afterAll(() => Promise.all([simulator.close(), once(squatter.close(), 'close')]));

const NPM_START = { npm_lifecycle_event: 'start', npm_package_name: 'autobuild' };

test.each([
  ['no key', ['run', 'An app'], { ANTHROPIC_API_KEY: '', ...NPM_START }, /KEY is not set.*`npm start -- demo`/],
  ['a wrong key', ['run', 'An app'], { ANTHROPIC_API_KEY: 'dummy-wrong-key' }, /401.*ANTHROPIC_API_KEY/],
  ['an unknown model', ['run', 'An app', '--planner-model', 'gpt'], {}, /^--planner-model: "gpt" has no price/],
  ['a full folder', ['run', 'An app', '--out', '.'], {}, /is not empty; name a new or empty folder/],
  ['a file in the way', ['run', 'An app', '--out', 'mine.txt/app'], {}, /mine.txt is not a folder/],
  ['a taken port', ['run', 'An app'], { AUTOBUILD_PORT: taken }, /is in use.*AUTOBUILD_PORT/],
  ['no service', ['list'], {}, /^No autobuild service answers.*`autobuild serve`/],
  ['a prompt for the demo', ['demo', 'My own app'], {}, /takes no prompt/],
  ['an empty filter', ['abandon', '--waiting-for', 'rounds', '--parent', ''], {}, /^--parent: is empty/],
  ['no build to decide', ['ship'], {}, /by their ids or with --waiting-for/],
])('%s gets one sentence and changes nothing', async (_name, args, env, sentence) => {
  const cwd = tempFolder();
  writeFileSync(join(cwd, 'mine.txt'), 'mine');
  const { code, stdout, stderr } = await autobuild({ ...(await aloneWith(simulator)), ...env }, args, { cwd });
  expect(stderr.trim().split('\n')).toEqual([expect.stringMatching(sentence)]);
  expect({ code, stdout, calls: simulator.calls }).toEqual({ code: 1, stdout: '', calls: [] });
  expect(readdirSync(cwd)).toEqual(['mine.txt']);
  expect(readFileSync(join(cwd, 'mine.txt'), 'utf8')).toBe('mine');
});
