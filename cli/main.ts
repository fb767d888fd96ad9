#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command } from '@commander-js/extra-typings';
import { packagePath } from '../core/package-root.js';
import { defineBatching } from './definitions/batching.js';
import { defineBuilding } from './definitions/building.js';
import { defineDeciding } from './definitions/deciding.js';
import { defineMeasuring } from './definitions/measuring.js';
import { defineOperating } from './definitions/operating.js';
import { defineReading } from './definitions/reading.js';
import { EXIT } from './exit-status.js';
import { outputFlushed, withInvocation } from './terminal/output.js';

const { version, description } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as Record<
  string,
  string
>;

const program = new Command('autobuild')
  .description(String(description))
  .version(String(version))
  .helpCommand(false)
  .showHelpAfterError(withInvocation('`autobuild COMMAND --help` shows what a command takes.'));

// A definition imports its command only when that runs, so that `--help` is quick.
for (const define of [defineBuilding, defineBatching, defineDeciding, defineReading, defineMeasuring, defineOperating])
  define(program);

try {
  await program.parseAsync();
} catch (error) {
  (await import('./terminal/failure.js')).reportFailure(error);
  process.exitCode = EXIT.error;
}
await outputFlushed();
process.exit();
