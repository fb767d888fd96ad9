import type { BuildRequest } from '../../core/domain/request.js';
import { hasEnded } from '../../core/domain/state.js';
import { readSettings, requireApiKey, type Settings } from '../../core/settings.js';
import { type Need, withService } from '../connection/link.js';
import type { RequestFlags } from '../definitions/building.js';
import { EXIT } from '../exit-status.js';
import { refuseByFlag } from '../flags.js';
import { type Following, seeThrough } from '../following/see-through.js';
import { catchInterruption } from '../interruption.js';
import { checkFolder } from '../repository.js';
import { requestOf } from '../request.js';
import { printResult, tell } from '../terminal/output.js';

type OutputFlags = Pick<Following, 'out' | 'json'>;

/** What would otherwise show only after a service has started and a build is stored. Costs nothing. */
async function checkLocally(settings: Settings, request: BuildRequest): Promise<void> {
  requireApiKey(settings);
  const [{ loadPolicy }, { checkRequest }, { Provider }] = await Promise.all([
    import('../../core/policy.js'),
    import('../../core/records/intake.js'),
    import('../../core/agent/provider.js'),
  ]);
  const policy = await loadPolicy(settings);
  await checkRequest(request, policy).catch(refuseByFlag);
  const { planner = request.model, generator = request.model, evaluator = request.model } = request.models;
  const provider = new Provider(settings, policy.models);
  const models = new Set([planner, generator, evaluator, request.strongerModel ?? generator]);
  await Promise.all([...models].map((model) => provider.verify(model)));
}

export async function run(words: string[], flags: RequestFlags & OutputFlags): Promise<void> {
  const settings = readSettings();
  const request = await requestOf(words, flags);
  await checkFolder(flags.out);
  const signal = catchInterruption();
  let id: string | undefined;
  const need: Need = {
    start: 'builder',
    worksOn: (build) => build.id === id,
    beforeStart: () => checkLocally(settings, request),
    signal,
  };
  await withService(need, async (link) => {
    if (signal.aborted) {
      process.exitCode = EXIT.interrupted;
      return tell('Interrupted before the build began; nothing was spent.');
    }
    const build = await link.api.start(request).catch(refuseByFlag);
    id = build.id;
    await seeThrough(link, build, { ...flags, signal });
  });
}

export async function submit(words: string[], flags: RequestFlags & { key?: string; json?: boolean }): Promise<void> {
  const request = await requestOf(words, flags);
  const build = await withService({ start: 'nothing' }, ({ api }) => api.start(request, flags.key).catch(refuseByFlag));
  printResult(flags, build, build.id);
}

export async function follow(id: string, flags: OutputFlags): Promise<void> {
  const settings = readSettings();
  await checkFolder(flags.out);
  const signal = catchInterruption();
  // Without a key, a build that has ended can still be fetched.
  const start = settings.ANTHROPIC_API_KEY ? 'worker' : 'reader';
  // Taking over from another command's service in the middle of a build needs a worker.
  let following = false;
  const beforeStart = async (): Promise<void> => {
    if (following) requireApiKey(settings);
  };
  await withService({ start, worksOn: (build) => build.id === id, beforeStart, signal }, async (link) => {
    const build = await link.api.build(id);
    if (link.isPrivate && !hasEnded(build.status)) requireApiKey(settings);
    following = true;
    await seeThrough(link, build, { ...flags, signal });
  });
}
