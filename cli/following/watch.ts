// Follows one build until it ends, is left waiting, or the user interrupts.
import { ApiError } from '../../api/client.js';
import type { Build } from '../../core/domain/build.js';
import { cardText, type DecisionCard } from '../../core/domain/card.js';
import type { BuildEvent } from '../../core/domain/events.js';
import { failuresOf } from '../../core/domain/round.js';
import { specMarkdown } from '../../core/domain/spec.js';
import { hasEnded } from '../../core/domain/state.js';
import { oneLine } from '../../core/domain/text.js';
import { isConflict, isUnreachable, type Link } from '../connection/link.js';
import { isPauseOfUnwatched } from '../connection/unwatched.js';
import { rest } from '../interruption.js';
import { indented } from '../terminal/output.js';
import { userName } from '../user-name.js';
import type { Progress } from './progress.js';

const POLL_MS = 250;
/** Some changes leave no event, such as a workflow that was terminated. */
const REFRESH_MS = 3000;
const LONG_QUEUED_MS = 20_000;
const PAGE = 500;
const EVENTS_RECALLED = 20;
const FAILURES_SHOWN = 5;

const mayEndPause = (event: BuildEvent): boolean =>
  event.type === 'decision' ? event.decision !== 'steer' : event.type === 'ignored' && event.decision === 'resume';

export class Watch {
  private readonly began = Date.now();
  private readonly remarks = new Set<string>();
  /** 0 when the build is known to have changed since. */
  private readAt = 0;
  private lastEvent?: number;
  /** A private service has paused the build, not knowing that this command follows it. */
  private unwatchedPause?: 'seen' | 'answered';
  private shownWait?: number;
  /** The answer is on its way, which takes a while where no worker is free. */
  private answeredWait?: number;

  constructor(
    private readonly link: Link,
    private build: Build,
    private readonly progress: Progress,
    private readonly signal: AbortSignal,
  ) {}

  /** Gives the build as it was last seen. */
  async toRest(): Promise<Build> {
    try {
      for (; !this.signal.aborted; await rest(POLL_MS, this.signal)) {
        this.link.assertSound();
        this.progress.start();
        if (await this.look().catch((error: unknown) => this.bridge(error))) break;
      }
      return this.build;
    } finally {
      this.progress.stop();
    }
  }

  private async bridge(error: unknown): Promise<false> {
    if (!isUnreachable(error)) throw error;
    this.remarkOnce('The service does not answer. The build is safe; waiting for a service to carry on with it.');
    this.readAt = 0;
    this.progress.stop();
    await this.link.recover();
    return false;
  }

  private remarkOnce(text: string): void {
    if (!this.remarks.has(text)) this.progress.say(text, 'yellow');
    this.remarks.add(text);
  }

  /** Whether there is nothing more to follow. The build is read first, so the events that led to it are all seen. */
  private async look(): Promise<boolean> {
    if (Date.now() - this.readAt > REFRESH_MS) {
      this.build = await this.link.api.build(this.build.id);
      this.readAt = Date.now();
      this.progress.update(this.build);
    }
    await this.showEvents();
    const { status, card } = this.build;
    if (hasEnded(status)) return true;
    if (status === 'queued' && Date.now() - this.began > LONG_QUEUED_MS) {
      this.remarkOnce('No worker has taken the build yet; it starts as soon as one runs.');
    }
    if (this.unwatchedPause === 'seen') await this.resume();
    const current = this.readAt > 0 && !this.unwatchedPause;
    return current && card && card.wait !== this.answeredWait ? this.attend(card) : false;
  }

  private async showEvents(): Promise<void> {
    const { api } = this.link;
    const after = this.lastEvent;
    const { events } = await api.events(this.build.id, {
      limit: PAGE,
      ...(after === undefined ? { tail: PAGE } : { after }),
    });
    for (const [at, event] of events.entries()) {
      if (after !== undefined || at >= events.length - EVENTS_RECALLED) await this.show(event);
      if (event.type !== 'turn' && event.type !== 'check') this.readAt = 0;
      if (isPauseOfUnwatched(event)) this.unwatchedPause = 'seen';
      else if (mayEndPause(event)) this.unwatchedPause = undefined;
      if (event.type === 'ignored') this.answeredWait = undefined;
      this.lastEvent = event.id;
    }
    if (events.length === PAGE) await this.showEvents();
  }

  private async show(event: BuildEvent): Promise<void> {
    const failed = event.type === 'round' && event.verdict === 'FAIL';
    const failures = failed ? failuresOf(await this.link.api.round(this.build.id, event.number)) : [];
    this.progress.show(event);
    for (const failure of failures.slice(0, FAILURES_SHOWN)) this.progress.say(`  ${oneLine(failure, 400)}`);
    if (failures.length > FAILURES_SHOWN) this.progress.say(`  and ${failures.length - FAILURES_SHOWN} more`);
  }

  /** The decision may have to wait for a worker, so only its event ends the pause. */
  private async resume(): Promise<void> {
    this.unwatchedPause = await this.link.api.decide(this.build.id, 'resume', { by: userName() }).then(
      () => 'answered' as const,
      (error: unknown) => (isConflict(error) ? undefined : Promise.reject(error)),
    );
    this.readAt = 0;
  }

  /** Whether the build is left waiting. */
  private async attend(card: DecisionCard): Promise<boolean> {
    const asks = this.progress.isLive && process.stdin.isTTY;
    if (this.shownWait !== card.wait) {
      const { spec, options } = await this.link.api.brief(this.build.id);
      this.shownWait = card.wait;
      if (card.reason === 'approval' && spec) this.progress.say(`\n${indented(specMarkdown(spec))}`);
      this.progress.say(`\n${cardText(card)}\n`);
      const ruled = options.ifUnanswered && card.reason !== 'paused';
      if (!asks && !ruled && !card.clearsByItself) return true;
      if (!asks) this.progress.say('This wait ends by itself, so the command goes on following.');
    }
    return asks && this.ask(card);
  }

  private async ask(card: DecisionCard): Promise<boolean> {
    const { askForDecision } = await import('./ask.js');
    const [moot, asked] = [new AbortController(), new AbortController()];
    const watching = this.untilWaitIsOver(card, asked.signal).then(() => moot.abort());
    this.progress.stop();
    const signal = AbortSignal.any([moot.signal, this.signal]);
    const decision = await askForDecision(card, { output: this.progress.stream, signal });
    const overtaken = moot.signal.aborted;
    asked.abort();
    await watching;
    this.readAt = 0;
    if (overtaken) this.progress.say('The wait is over, so there is no need to answer.', 'cyan');
    if (!decision) return !overtaken;

    const { name, ...body } = decision;
    try {
      await this.link.api.decide(this.build.id, name, { ...body, wait: card.wait, by: userName() });
      this.answeredWait = card.wait;
    } catch (error) {
      if (!(error instanceof ApiError) || ![400, 409].includes(error.status)) throw error;
      this.progress.say(error.message, 'yellow');
    }
    return false;
  }

  private async untilWaitIsOver({ wait }: DecisionCard, signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await rest(4 * POLL_MS, signal)) {
      const build = await this.link.api.build(this.build.id).catch(() => undefined);
      if (build && build.card?.wait !== wait) return;
    }
  }
}
