// What the two sides have in common: a folder, a simulator and the players behind it.
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { deleteFolder } from '../../core/sandbox/site.js';
import type { Turn } from '../../simulator/model.js';
import { type Simulator, startSimulator } from '../../simulator/server.js';
import { sum } from '../figures.js';
import { type Move, Player } from '../player.js';

/** The same actions, in a harness's own tools. Paths are relative to the workspace. */
export interface Hands {
  shell(command: string): Turn;
  view(path: string): Turn;
  replace(path: string, from: string, to: string): Turn;
}

export const DUMMY_KEY = 'dummy-key-for-the-benchmark';
export const MODEL = 'claude-opus-5-6';

export abstract class Harness {
  abstract readonly hands: Hands;
  /** Whether the simulator overlooks what it does not know. */
  protected abstract readonly lenient: boolean;
  /** See `Player`. */
  protected readonly paced: boolean = false;
  readonly folder = mkdtempSync(join(tmpdir(), 'autobuild-bench-'));
  simulator!: Simulator;
  /** What its process has written to stderr. */
  log = '';
  protected child?: ChildProcess;
  private readonly players: Player[] = [];

  protected abstract launch(): Promise<void>;

  /** Sets a generator to work on the player's moves. */
  abstract begin(player: Player): Promise<unknown>;

  get pid(): number {
    return Number(this.child?.pid);
  }

  cast(moves: Move[]): Player {
    const player = new Player(this.hands, moves, this.paced);
    this.players.push(player);
    return player;
  }

  /** Plays all the moves in one new agent, which then stays, waiting for the model. */
  async play(moves: Move[]): Promise<Player> {
    const player = this.cast(moves);
    await this.begin(player);
    await player.done;
    return player;
  }

  /** Starts the harness, and stops it after `work`. A refused request or a dead process fails the work at once. */
  async use<T>(work: (harness: this) => Promise<T>): Promise<T> {
    this.simulator = await startSimulator({
      apiKey: DUMMY_KEY,
      lenient: this.lenient,
      // A prompt is then cached when its reply begins, and not when that ends.
      keepAliveMs: 60_000,
      // Bills are taken with one agent at work at a time.
      now: () => sum(this.players.map(({ clockMs }) => clockMs)),
      model: (request) => {
        const player = this.players.find(({ tag }) => request.opening.includes(tag));
        if (!player) throw new Error(`No player is named in this request: ${request.opening.slice(0, 300)}`);
        return player.answer(request);
      },
    });
    const over = new AbortController();
    try {
      return await Promise.race([this.launch().then(() => work(this)), this.trouble(over.signal)]);
    } finally {
      over.abort();
      await this.kill();
      await this.simulator.close();
      await deleteFolder(this.folder);
    }
  }

  protected adopt(child: ChildProcess): void {
    this.child = child;
    child.stderr?.on('data', (text) => (this.log += text));
  }

  /** Both sides' sandboxes and servers die with their parent. */
  protected async kill(): Promise<void> {
    const { child } = this;
    this.child = undefined;
    if (child?.kill('SIGKILL')) await once(child, 'exit');
  }

  private async trouble(signal: AbortSignal): Promise<never> {
    for (;;) {
      await sleep(200, undefined, { signal });
      const [refusal] = this.simulator.refusals;
      if (refusal) throw new Error(refusal);
      if (this.child && (this.child.exitCode ?? this.child.signalCode) !== null)
        throw new Error(`A harness ended early: ${this.log.slice(-2000)}`);
    }
  }
}
