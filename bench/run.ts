// Prints the table, row by row. A missed target is a result; only a row that could not be measured fails the run.
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { messageOf } from '../core/domain/errors.js';
import { TABLE_HEAD, tableRow } from './figures.js';
import { timeOf } from './meters.js';
import { ROWS } from './rows/index.js';

const names = process.argv.slice(2);
const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(
  `${machine}, Node ${process.versions.node}. The model is scripted; no real one is called.\n\n${TABLE_HEAD}`,
);

let failed = false;
for (const [name, row] of Object.entries(ROWS)) {
  if (names.length && !names.includes(name)) continue;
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
