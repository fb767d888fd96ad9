// Prints the table, row by row. A missed target is a result; only a row that could not be measured fails the run.
import { loadavg } from 'node:os';
import { messageOf } from '../core/domain/errors.js';
import { tableRow } from './figures.js';
import { timeOf } from './meters.js';
import { ROWS } from './rows/index.js';

const names = process.argv.slice(2);

let failed = false;
for (const [name, row] of Object.entries(ROWS)) {
  if (!names.includes(name)) continue;
  const load = loadavg()[0]?.toFixed(1);
  const tookMs = await timeOf(async () => {
    try {
      for (const figure of await row()) console.log(tableRow(figure));
    } catch (error) {
      failed = true;
      console.error(`${name} could not be measured: ${messageOf(error)}`);
    }
  });
  console.error(`(${name} took ${Math.round(tookMs / 1000)} s, from a load average of ${load})`);
}
process.exit(Number(failed));
