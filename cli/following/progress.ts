// Live progress. A terminal keeps the milestones and shows the latest turn in one line that changes; a pipe gets all.
import type { Build } from '../../core/domain/build.js';
import { durationText } from '../../core/domain/duration.js';
import type { BuildEvent } from '../../core/domain/events.js';
import type { Verdict } from '../../core/domain/round.js';
import { dollars, oneLine } from '../../core/domain/text.js';
import { isTerminal, type Style, styled } from '../terminal/output.js';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 120;
const CLEAR_LINE = '\r\u001b[2K';
/** With wrapping off, the terminal itself cuts the line at its edge, however wide the characters are. */
const unwrapped = (line: string): string => `\u001b[?7l${line}\u001b[?7h`;

export const VERDICT_STYLES: Record<Verdict, Style> = {
  PASS: ['bold', 'green'],
  WARN: ['bold', 'yellow'],
  FAIL: ['bold', 'red'],
};
const CHECK_LOOKS = { proof: ['  ✓', 'green'], weak: ['  ?', 'yellow'], failed: ['  ✗', 'red'] } as const;

function milestoneOf(event: BuildEvent): readonly [mark: string, style?: Style] | undefined {
  switch (event.type) {
    case 'turn':
    case 'status':
      return undefined;
    case 'step':
      return ['▸', 'bold'];
    case 'check':
      // Replays come by the hundred, and those that hold are no news.
      return event.replayed && event.outcome === 'proof' ? undefined : CHECK_LOOKS[event.outcome];
    case 'round':
      return ['■', VERDICT_STYLES[event.verdict]];
    case 'decision':
      return ['●', 'cyan'];
    default:
      return ['!', 'yellow'];
  }
}

export function eventLine(event: BuildEvent): string {
  const text = oneLine(event.text, Infinity);
  const what = event.type === 'turn' ? `[${dollars(event.costUsd)}] ${event.role}: ${text}` : text;
  return `${event.at.replace(/\.\d+Z$/, 'Z')} ${what}`;
}

export class Progress {
  readonly isLive: boolean;
  private readonly began = Date.now();
  private timer?: NodeJS.Timeout;
  private costUsd = 0;
  private budgetUsd = 0;
  private doing = 'Starting';

  constructor(
    readonly stream: NodeJS.WriteStream,
    private readonly simulated = false,
  ) {
    this.isLive = isTerminal(stream);
  }

  start(): void {
    if (this.isLive) this.timer ??= setInterval(() => this.draw(), FRAME_MS);
  }

  stop(): void {
    if (this.timer) this.stream.write(CLEAR_LINE);
    clearInterval(this.timer);
    this.timer = undefined;
  }

  say(text: string, style?: Style): void {
    this.stream.write(`${this.timer ? CLEAR_LINE : ''}${styled(this.stream, text, style)}\n`);
  }

  update({ costUsd, budgetUsd }: Build): void {
    this.costUsd = Math.max(this.costUsd, costUsd);
    this.budgetUsd = budgetUsd;
  }

  show(event: BuildEvent): void {
    if (event.type === 'turn') this.costUsd = Math.max(this.costUsd, event.costUsd);
    const text = oneLine(event.text, Infinity);
    this.doing = event.type === 'turn' ? `${event.role}: ${text}` : text;
    if (!this.isLive) return this.say(eventLine(event));
    const milestone = milestoneOf(event);
    if (milestone) this.say(`${milestone[0]} ${text}`, milestone[1]);
  }

  private draw(): void {
    const elapsedMs = Date.now() - this.began;
    const frame = FRAMES[Math.floor(elapsedMs / FRAME_MS) % FRAMES.length];
    const cost = `${dollars(this.costUsd)} ${this.simulated ? 'simulated' : `of ${dollars(this.budgetUsd)}`}`;
    const figures = styled(this.stream, `${frame} ${durationText(elapsedMs)} · ${cost} · `, 'cyan');
    this.stream.write(CLEAR_LINE + unwrapped(figures + styled(this.stream, this.doing, 'dim')));
  }
}
