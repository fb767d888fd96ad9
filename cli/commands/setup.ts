import { ensurePrograms, testProgram } from '../../core/machine/install.js';
import { sandboxesFor } from '../../core/sandbox/from-settings.js';
import { readSettings } from '../../core/settings.js';
import { print, tell } from '../terminal/output.js';

export async function setup(): Promise<void> {
  const settings = readSettings();
  const sandboxed = settings.AUTOBUILD_SANDBOX === 'bwrap';
  await ensurePrograms(sandboxed ? ['temporal', 'chromium', 'bwrap'] : ['temporal', 'chromium'], tell);
  print(`Temporal works: ${await testProgram('temporal')}`);
  print(`Chromium works: ${await testProgram('chromium')}`);
  await (await sandboxesFor(settings)).close();
  print(sandboxed ? 'The sandbox works.' : 'The sandbox is switched off by AUTOBUILD_SANDBOX=none.');
}
