// What earlier releases left in Temporal and in the store. `npm run fixtures` records those of this one.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { packagePath } from '../../core/package-root.js';
import { bash } from '../../simulator/turns.js';
import { workingAnswer } from '../support/answer.js';

export const HISTORIES = packagePath('test/histories');
export const STORES = packagePath('test/stored');

export const readFixtures = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.json.gz'))
    .map((name) => ({ name, content: JSON.parse(gunzipSync(readFileSync(join(folder, name))).toString()) }));

export const PARKED_TAG = 'parked-mid-step';

/** The stored build that is parked was paused at `second`, the turn that follows its first. */
export const parkedScript = (second = bash('echo two >> log.txt')) =>
  workingAnswer(bash('echo one >> log.txt'), second);
