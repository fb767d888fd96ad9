import { ensurePrograms, testProgram } from '../../core/machine/install.js';
import { sandboxesFor } from '../../core/sandbox/from-settings.js';
import { readSettings } from '../../core/settings.js';

export async function setup(): Promise<void> {
  const settings = readSettings();
  const sandboxed = settings.AUTOBUILD_SANDBOX === 'bwrap';
  await ensurePrograms(sandboxed ? ['temporal', 'chromium', 'bwrap'] : ['temporal', 'chromium'], console.error);
  console.log(`Temporal works: ${await testProgram('temporal')}`);
  console.log(`Chromium works: ${await testProgram('chromium')}`);
  await (await sandboxesFor(settings)).close();
  console.log(sandboxed ? 'The sandbox works.' : 'The sandbox is switched off by AUTOBUILD_SANDBOX=none.');
}
