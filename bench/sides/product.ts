// `autobuild serve` as a user starts it: embedded Temporal, disk store, bubblewrap.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiClient } from '../../api/client.js';
import type { Build } from '../../core/domain/build.js';
import type { BuildRequestInput } from '../../core/domain/request.js';
import { packagePath } from '../../core/package-root.js';
import { bash, edit } from '../../simulator/turns.js';
import { LONG_PAUSE_MS, type Player, SPEED_UP } from '../player.js';
import { DUMMY_KEY, type Hands, Harness, MODEL } from './harness.js';

export const CLI = packagePath('dist/cli/main.js');
export const TOKEN = 'dummy-token-for-the-benchmark';

/** The benchmark has a network to itself, so every port is free. */
let nextPort = 9000;

export class Product extends Harness {
  readonly hands: Hands = {
    shell: bash,
    view: (path) => edit({ command: 'view', path: `/app/${path}` }),
    replace: (path, from, to) => edit({ command: 'str_replace', path: `/app/${path}`, old_str: from, new_str: to }),
  };
  protected readonly lenient = false;
  private readonly port = (nextPort += 10);
  readonly api = new ApiClient(`http://127.0.0.1:${this.port}`, TOKEN);
  readonly temporalAddress = `127.0.0.1:${this.port + 1}`;
  readonly home = join(this.folder, 'home');

  constructor(protected override readonly paced = false) {
    super();
  }

  get env(): NodeJS.ProcessEnv {
    return {
      ...process.env,
      ANTHROPIC_API_KEY: DUMMY_KEY,
      ANTHROPIC_BASE_URL: this.simulator.url,
      AUTOBUILD_HOME: this.home,
      AUTOBUILD_TOKEN: TOKEN,
      AUTOBUILD_PORT: String(this.port),
      AUTOBUILD_TEMPORAL_PORT: String(this.port + 1),
      AUTOBUILD_TEMPORAL_UI_PORT: String(this.port + 2),
      AUTOBUILD_LOG_LEVEL: 'warn',
      ...(this.paced && { AUTOBUILD_CACHE_REFRESH: `${LONG_PAUSE_MS / SPEED_UP / 1000}s` }),
    };
  }

  /** From the start of the process until it said that it is ready, worker included. */
  readyMs = 0;

  protected async launch(): Promise<void> {
    const startedAt = performance.now();
    const child = spawn(process.execPath, [CLI, 'serve'], { env: this.env, stdio: ['ignore', 'pipe', 'pipe'] });
    this.adopt(child);
    await once(child.stdout, 'data');
    this.readyMs = performance.now() - startedAt;
  }

  async restart(): Promise<void> {
    await this.kill();
    await this.launch();
  }

  async begin({ tag }: Player, options: Partial<BuildRequestInput> = {}): Promise<string> {
    const request = { prompt: `A to-do list for ${tag}.`, model: MODEL, density: 'minimal', ...options } as const;
    return (await this.api.start({ ...request, budgetUsd: 10_000, warnUsd: 10_000 })).id;
  }

  async shipped(id: string): Promise<Build> {
    for (;;) {
      const build = await this.api.build(id);
      if (build.status === 'shipped') return build;
      if (build.status !== 'queued' && build.status !== 'running')
        throw new Error(`A build is ${build.status}: ${JSON.stringify(build.card)}`);
      await sleep(500);
    }
  }
}
