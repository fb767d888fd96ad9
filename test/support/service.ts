// The real product in processes of its own, against a scripted model. Nothing else is faked.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiClient } from '../../api/client.js';
import { packagePath } from '../../core/package-root.js';
import { scriptedModel } from '../../simulator/script.js';
import { startSimulator } from '../../simulator/server.js';
import { connectClient } from '../../worker/temporal/connect.js';
import { tempFolder } from './folders.js';
import { freePort } from './ports.js';

export const API_KEY = 'dummy-key-for-tests';
export const TOKEN = 'dummy-token-for-tests-0123456789';

const PATIENCE_MS = 480_000;

/** Polls until `probe` gives something truthy, and gives that. Ever more slowly, or the polling would fill a core. */
export async function until(what, probe) {
  const startedAt = Date.now();
  const waitedMs = () => Date.now() - startedAt;
  for (; waitedMs() < PATIENCE_MS; await sleep(Math.min(50 + waitedMs() / 8, 1000))) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`Waited ${PATIENCE_MS / 1000} s for ${what}.`);
}

/** A promise with its `resolve`, to hold a scripted turn until the test is ready. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

const RESTING = ['waiting', 'shipped', 'abandoned', 'failed'];

/** `autobuild serve` with an embedded Temporal. `under` is a command that runs it. Call `stop` when done. */
export async function startService({
  env: more = {},
  args = [],
  under = [],
  model = scriptedModel(),
  wrapModel = (given) => given,
} = {}) {
  const simulator = await startSimulator({ model: wrapModel(model), apiKey: API_KEY });
  const root = tempFolder();
  const [port, temporalPort, uiPort] = [await freePort(), await freePort(), await freePort()];
  const env = {
    ...process.env,
    ANTHROPIC_API_KEY: API_KEY,
    ANTHROPIC_BASE_URL: simulator.url,
    AUTOBUILD_HOME: join(root, 'home'),
    AUTOBUILD_TOKEN: TOKEN,
    AUTOBUILD_PORT: String(port),
    AUTOBUILD_TEMPORAL_PORT: String(temporalPort),
    AUTOBUILD_TEMPORAL_UI_PORT: String(uiPort),
    ...more,
  };
  const logFile = join(root, 'log');
  const logFd = openSync(logFile, 'a');
  const api = new ApiClient(`http://127.0.0.1:${port}`, TOKEN);
  const temporalAddress = more.TEMPORAL_ADDRESS ?? `127.0.0.1:${temporalPort}`;
  const processes = [];
  let temporal;

  function launch(command, extraEnv = {}) {
    const [program, ...rest] = [...under, process.execPath, packagePath('dist/cli/main.js'), ...command];
    const child = spawn(program, rest, {
      env: { ...env, ...extraEnv },
      stdio: ['ignore', logFd, logFd],
    });
    const exited = once(child, 'exit');
    const handle = {
      child,
      exited,
      signal: (name) => child.kill(name),
      stop: (name = 'SIGTERM') => (child.kill(name), exited),
    };
    processes.push(handle);
    return handle;
  }

  const service = {
    api,
    model,
    simulator,
    env,
    home: env.AUTOBUILD_HOME,
    temporalAddress,
    temporalUiUrl: `http://127.0.0.1:${uiPort}`,
    server: undefined,
    launch,
    log: () => readFileSync(logFile, 'utf8'),
    temporal: () => (temporal ??= connectClient(temporalAddress)),

    async serve() {
      const server = (service.server = launch(['serve', ...args]));
      await until('the service', async () => {
        if (server.child.exitCode !== null) throw new Error(`The service did not start:\n${service.log()}`);
        return api.ready().then(
          () => true,
          () => false,
        );
      });
    },
    worker: (extraEnv = {}) => launch(['worker'], { TEMPORAL_ADDRESS: temporalAddress, ...extraEnv }),

    /** Starts a build that `script` plays, at minimal density unless told otherwise. Gives its id. */
    async start(tag, script, options = {}) {
      model.add(tag, script);
      return (await api.start({ prompt: `A counter for ${tag}.`, density: 'minimal', ...options })).id;
    },

    /** The build, once it waits or has ended, and `wanted` holds. */
    settled: (id, wanted = () => true) =>
      until(`${id} to settle`, async () => {
        if (simulator.refusals.length)
          throw new Error(`The Messages API would refuse: ${JSON.stringify(simulator.refusals[0])}`);
        const build = await api.build(id);
        return RESTING.includes(build.status) && wanted(build) && build;
      }),

    /** Answers the build's wait, and gives the build once it rests again. */
    async answer(id, decision, body = {}) {
      const { card } = await service.settled(id);
      await api.decide(id, decision, body);
      return service.settled(id, (build) => build.card?.wait !== card.wait);
    },

    signal: async (id, name, ...payload) => (await service.temporal()).workflow.getHandle(id).signal(name, ...payload),
    events: async (id, type) =>
      (await api.events(id, { limit: 500 })).events.filter((event) => !type || event.type === type),
    /** The API answers a decision within seconds, whether or not the workflow has recorded it by then. */
    decisions: (id, count = 1) =>
      until(`${count} decisions`, async () => {
        const decisions = await service.events(id, 'decision');
        return decisions.length >= count && decisions;
      }),

    /** Unpacks the build's source, and gives the folder. */
    async source(id) {
      const folder = tempFolder();
      execFileSync('tar', ['xz', '-C', folder], { input: Buffer.from(await (await api.archive(id)).arrayBuffer()) });
      return folder;
    },
    read: async (id, path) => readFileSync(join(await service.source(id), path), 'utf8'),

    /** A process that is still in a held call after `graceMs` is killed. */
    async stop({ graceMs = 10_000 } = {}) {
      await (await temporal)?.connection.close();
      for (const handle of processes.reverse()) {
        await Promise.race([
          handle.stop(),
          sleep(graceMs, undefined, { ref: false }).then(() => handle.stop('SIGKILL')),
        ]);
      }
      await simulator.close();
    },
  };
  await service.serve().catch(async (error) => {
    await service.stop();
    throw error;
  });
  return service;
}
