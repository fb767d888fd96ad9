// The Claude Agent SDK with Playwright MCP. It sees the system's programs, its own package and one new folder.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, realpathSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { cachePath, programPath } from '../../core/machine/programs.js';
import { packagePath } from '../../core/package-root.js';
import { confineWith } from '../../core/sandbox/bwrap.js';
import { call } from '../../simulator/turns.js';
import type { Player } from '../player.js';
import { DUMMY_KEY, type Hands, Harness, MODEL } from './harness.js';
import type { Session } from './peer-driver.js';

export const PEER_FOLDER = cachePath('bench-peer');

const MCP = 'mcp__playwright';
export const mcp = (tool: string, input: Record<string, unknown> = {}): ReturnType<typeof call> =>
  call(`${MCP}__browser_${tool}`, input);

const TOOLS = ['Bash', 'Read', 'Write', 'Edit', 'Glob', 'Grep'];

interface Tuning {
  autoCompactWindow: number;
  promptCacheTtl: '5m' | '1h';
}

/** For a long generator: it compacts early, and its cache outlasts long commands. */
const BEST_TUNING: Tuning = { autoCompactWindow: 130_000, promptCacheTtl: '1h' };

const BROWSER_TOOLS = `click close console_messages drag drop emulate_media evaluate file_upload fill_form find
handle_dialog hover navigate navigate_back network_request network_requests press_key resize run_code_unsafe
select_option snapshot tabs take_screenshot type wait_for`.split(/\s/);

/** Playwright MCP. The peer pays only for the tools that it uses, as if it had searched for them free of charge. */
export interface Browser {
  tools: string[];
  flags: string[];
}

interface Task {
  brief?: string;
  browser?: Browser;
  /** Has no effect on the default peer. */
  tuning?: Tuning;
}

export class Peer extends Harness {
  protected readonly lenient = true;
  private readonly app = join(this.folder, 'app');
  readonly hands: Hands = {
    shell: (command) => call('Bash', { command }),
    view: (path) => call('Read', { file_path: join(this.app, path) }),
    replace: (path, from, to) => call('Edit', { file_path: join(this.app, path), old_string: from, new_string: to }),
  };
  private readonly chromium = realpathSync(programPath('chromium'));

  constructor(
    private readonly settings: 'default' | 'tuned',
    private readonly browser?: Browser,
  ) {
    super();
  }

  protected async launch(): Promise<void> {
    if (Object.values(networkInterfaces()).some((addresses) => addresses?.some(({ internal }) => !internal)))
      throw new Error('The peer runs only where there is nothing but loopback; start it with `npm run bench`.');
    const [home, driver] = [join(this.folder, 'home'), packagePath('dist/bench/sides/peer-driver.js')];
    for (const folder of [home, this.app]) mkdirSync(folder);
    const confine = confineWith(programPath('bwrap'), join(this.folder, 'etc'));
    const { command, args, env } = confine({
      command: [process.execPath, driver, PEER_FOLDER],
      bwrapArgs: ['--share-net', '--ro-bind-try', '/etc/chromium.d', '/etc/chromium.d'],
      readOnly: [PEER_FOLDER, driver, packagePath('package.json'), dirname(this.chromium)],
      writable: [home, this.app],
      cwd: this.app,
      env: {
        HOME: home,
        SHELL: '/bin/bash',
        ANTHROPIC_API_KEY: DUMMY_KEY,
        ANTHROPIC_BASE_URL: this.simulator.url,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      },
    });
    const child = spawn(command, args, { env });
    this.adopt(child);
    await once(child.stdout, 'data');
  }

  private optionsFor(browser: Browser): Session['options'] {
    const program = join(PEER_FOLDER, 'node_modules/@playwright/mcp/cli.js');
    const flags = ['--headless', '--isolated', '--no-sandbox', '--executable-path', this.chromium, ...browser.flags];
    const spare = BROWSER_TOOLS.filter((tool) => !browser.tools.includes(tool));
    return {
      mcpServers: { playwright: { command: process.execPath, args: [program, ...flags], alwaysLoad: true } },
      disallowedTools: spare.map((tool) => `${MCP}__browser_${tool}`),
    };
  }

  async begin({ tag }: Player, { brief = '', browser = this.browser, tuning = BEST_TUNING }: Task = {}): Promise<void> {
    const options = {
      model: MODEL,
      // An unattended agent cannot be asked for permission.
      permissionMode: 'dontAsk',
      allowedTools: [...TOOLS, MCP],
      ...(this.settings === 'tuned' && { tools: TOOLS, settings: tuning }),
      ...(browser && this.optionsFor(browser)),
    };
    const session: Session = { prompt: `A to-do list for ${tag}.\n${brief}`, options };
    this.child?.stdin?.write(`${JSON.stringify(session)}\n`);
  }

  /** One session, until the model ends it with a reply that calls no tool. */
  async session(player: Player, task: Task): Promise<void> {
    await this.begin(player, task);
    if (this.child?.stdout) await once(this.child.stdout, 'data');
  }
}
