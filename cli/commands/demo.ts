import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../core/domain/errors.js';
import { packagePath } from '../../core/package-root.js';
import { readSettings, type Settings } from '../../core/settings.js';
import { loadRecording, replayModel } from '../../simulator/recording.js';
import { startSimulator } from '../../simulator/server.js';
import { onFreePorts } from '../connection/free-ports.js';
import { withService } from '../connection/link.js';
import { type Following, seeThrough } from '../following/see-through.js';
import { catchInterruption } from '../interruption.js';
import { checkFolder } from '../repository.js';
import { print, tell } from '../terminal/output.js';

/** All of the user's settings but those that say how this machine can install and sandbox things. */
const NOT_FOR_A_DEMO = /^(ANTHROPIC_|TEMPORAL_|AUTOBUILD_(?!SANDBOX|TEMPORAL_MIRROR))/;

function demoSettings(simulatorUrl: string): Promise<Settings> {
  // Removed for good, since the SDKs read some of them on their own.
  for (const name of Object.keys(process.env)) if (NOT_FOR_A_DEMO.test(name)) delete process.env[name];
  const home = mkdtempSync(join(tmpdir(), 'autobuild-demo-'));
  process.on('exit', () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
  const own = { ANTHROPIC_API_KEY: 'no-key-for-a-replay', ANTHROPIC_BASE_URL: simulatorUrl, AUTOBUILD_HOME: home };
  return onFreePorts(readSettings({ ...process.env, ...own }));
}

export async function demo(words: string[], flags: Pick<Following, 'out' | 'json'>): Promise<void> {
  if (words.length > 0) {
    throw new UserError('The demo replays one recorded build and takes no prompt; `autobuild run "…"` builds yours.');
  }
  await checkFolder(flags.out);
  const recording = await loadRecording(packagePath('simulator/recordings/demo.yaml'));
  (flags.json ? tell : print)(
    'This is a replay of a model-written build: no model is called and no money is spent.\n' +
      'Everything else is real: the workflow, the sandbox, the browser and the verdict.\n',
  );

  const signal = catchInterruption();
  const simulator = await startSimulator({ model: replayModel(recording) });
  const settings = await demoSettings(simulator.url);
  await withService({ start: 'builder', settings, disposable: true, signal }, async (link) => {
    const build = await link.api.start({ ...recording.options, prompt: recording.prompt });
    await seeThrough(link, build, { ...flags, signal, replay: true });
  }).finally(() => simulator.close());
}
