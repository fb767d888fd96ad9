// The model of the benchmark. It plays the same moves to any harness, and notes what each move led to.
import { setTimeout as sleep } from 'node:timers/promises';
import { readSettings } from '../core/settings.js';
import { blocksOf, flatten } from '../simulator/api/request.js';
import { BYTES_PER_TOKEN, tokensIn } from '../simulator/api/prompt.js';
import { HANDOFF_TOOL, textOf } from '../simulator/conversation.js';
import type { ModelRequest, Turn } from '../simulator/model.js';
import type { ScriptTurn } from '../simulator/script.js';
import { call, say, together } from '../simulator/turns.js';
import { sum } from './figures.js';
import type { Hands } from './sides/harness.js';
import type { Shape } from './trajectory.js';

export interface Move {
  /** Groups moves for the figures. */
  label: string;
  turn: ScriptTurn;
  /** On the virtual clock, until the next request. */
  seconds?: number;
  /** A figure is void unless the results that reach the model are at least this long and hold this text. */
  expects?: { bytes?: number; text?: string };
}

export interface Played {
  label: string;
  /** When the request came, by the real clock. */
  askedAt: number;
  /** From the reply to the next request. */
  waitedMs: number;
  heardBytes: number;
}

/** What any fresh context costs, on either side. */
const SUMMARY_TOKENS = 4000;
const REREADING: Shape[] = Array.from({ length: 5 }, () => ({
  outputTokens: 100,
  resultBytes: [7500, 7500],
  seconds: 5,
}));
const USUAL_SECONDS = 5;
export const SPEED_UP = 120;
/** autobuild's default for `AUTOBUILD_CACHE_REFRESH`. */
export const LONG_PAUSE_MS = readSettings({}).AUTOBUILD_CACHE_REFRESH;
/** The peer asks for its summary in prose. */
const ASKS_FOR_SUMMARY = /create a detailed summary of (the|this) conversation/;

export const prose = (tokens: number): string => 'I think. '.repeat(Math.ceil((tokens * BYTES_PER_TOKEN) / 9));

/** Shell calls and prose of the given sizes. The commands differ, or a harness might take them for a loop. */
export const movesOf = (shapes: Shape[], hands: Hands, label: string): Move[] =>
  shapes.map(({ outputTokens, resultBytes, seconds }, at) => {
    const calls = together(...resultBytes.map((bytes, n) => hands.shell(`yes 'output ${at}.${n}' | head -c ${bytes}`)));
    const text = prose(Math.max(1, outputTokens - tokensIn(JSON.stringify(calls.calls?.map(({ input }) => input)))));
    // A harness may trim the end of each result.
    const bytes = sum(resultBytes) - resultBytes.length;
    return { label, seconds, turn: { ...calls, text }, expects: { bytes } };
  });

export const rereading = (hands: Hands): Move[] => movesOf(REREADING, hands, 'rereading');

let players = 0;

export class Player {
  /** Must stand in the prompt, by which the player is found. */
  readonly tag = `agent-${1000 + ++players}`;
  readonly played: Played[] = [];
  /** Resolves at the first request after the last move, which waits for `goOn`. */
  done!: Promise<void>;
  private clock = { fromMs: 0, toMs: 0, since: 0 };
  private readonly moves: Move[] = [];
  private last?: { move: Move; record: Played; repliedAt: number };
  private finish = (): void => {};
  private wake = (): void => {};

  constructor(
    private readonly hands: Hands,
    moves: Move[],
    /** Whether long pauses take real time, shortened by `SPEED_UP`, so that the harness's own timers can act in them. */
    private readonly paced = false,
  ) {
    this.goOn(moves);
  }

  goOn(moves: Move[]): void {
    this.moves.push(...moves);
    this.done = new Promise((resolve) => (this.finish = resolve));
    this.wake();
  }

  async answer(request: ModelRequest): Promise<Turn> {
    const askedAt = Date.now();
    const wantsSummary = !!request.wants || ASKS_FOR_SUMMARY.test(textOf(request.news));
    this.hear(request, wantsSummary);
    const move = wantsSummary ? this.summarize(request) : await this.nextMove();
    const turn = typeof move.turn === 'function' ? await move.turn({ ...request, attempt: 1 }) : move.turn;
    const record = { label: move.label, askedAt, waitedMs: 0, heardBytes: 0 };
    this.played.push(record);
    await this.pass(1000 * (move.seconds ?? USUAL_SECONDS));
    this.last = { move, record, repliedAt: performance.now() };
    return turn;
  }

  /** The virtual time. */
  get clockMs(): number {
    const { fromMs, toMs, since } = this.clock;
    return Math.min(toMs, fromMs + (performance.now() - since) * SPEED_UP);
  }

  private async pass(ms: number): Promise<void> {
    const [fromMs, toMs] = [this.clock.toMs, this.clock.toMs + ms];
    this.clock = { fromMs, toMs, since: performance.now() };
    if (this.paced && ms >= LONG_PAUSE_MS) await sleep(ms / SPEED_UP);
    this.clock.fromMs = toMs;
  }

  labelled(label: string): Played[] {
    return this.played.filter((record) => record.label === label);
  }

  private async nextMove(): Promise<Move> {
    const move = this.moves.shift();
    if (move) return move;
    this.finish();
    await new Promise<void>((resolve) => (this.wake = resolve));
    return this.nextMove();
  }

  private hear({ news }: ModelRequest, wantsSummary: boolean): void {
    if (!this.last) return;
    const { move, record, repliedAt } = this.last;
    record.waitedMs = performance.now() - repliedAt;
    const results = blocksOf(news, 'tool_result');
    const heard = textOf(flatten(results));
    record.heardBytes = Buffer.byteLength(heard);
    const { bytes = 0, text = '' } = (!wantsSummary && move.expects) || {};
    if (results.some((result) => result.is_error) || record.heardBytes < bytes || !heard.includes(text))
      throw new Error(`The move "${move.label}" went wrong: ${heard.slice(0, 1000)}`);
  }

  private summarize({ wants }: ModelRequest): Move {
    this.moves.unshift(...rereading(this.hands));
    const notes = `${this.tag} ${prose(SUMMARY_TOKENS)}`;
    const turn = wants === 'handoff' ? call(HANDOFF_TOOL, { notes }) : say(`<summary>${notes}</summary>`);
    return { label: 'summary', turn, seconds: 60 };
  }
}
