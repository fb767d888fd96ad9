// The machinery under the story: steps that survive obstacles, waits, and the two ways in which a build ends.
import { CancellationScope, condition, continueAsNew } from '@temporalio/workflow';
import { ruleFor } from '../core/domain/decision.js';
import { durationMs, durationText } from '../core/domain/duration.js';
import type { NewEvent } from '../core/domain/events.js';
import type { RoundSummary } from '../core/domain/round.js';
import { type BuildState, type Obstacle, stepKey } from '../core/domain/state.js';
import type { BuildInput, BuildRules, StepOutcome } from '../core/domain/workflow-names.js';
import { chore, startStep, type StepName, type StepResult } from './activity-proxies.js';
import { historyIsLong, historyIsTooLong } from './history-size.js';
import { Publisher } from './publisher.js';
import { decide, listenForDecisions } from './signals.js';
import { watchedStep } from './watched-step.js';

export interface Ending {
  status: 'shipped' | 'abandoned';
  costUsd: number;
}

const LONGEST_PROBE_GAP_MS = 600_000;
const YEAR_MS = 365 * 86_400_000;
/** A step starts a little after its timer, so at the limit the ledger can be this far short of it. */
const START_LAG_MS = 2000;

const PAUSED: Obstacle = { reason: 'paused', detail: 'The build was paused.' };

/** Unwinds the story when a person ships or abandons the build. */
class Decided extends Error {}

function summaryOf(name: StepName, { sprint, sprints, round }: BuildState): string {
  const where = `sprint ${sprint} of ${sprints}`;
  return {
    plan: 'Write the spec',
    propose: `Propose the contract for ${where}`,
    review: `Review the contract for ${where}`,
    generate: `Build ${where}, round ${round + 1}`,
    evaluate: `Evaluate ${where}, round ${round + 1}`,
  }[name];
}

export class BuildRun {
  readonly rules: BuildRules;
  private readonly publisher: Publisher;

  constructor(private readonly input: BuildInput) {
    this.rules = input.rules;
    this.publisher = new Publisher(input, input.state);
    listenForDecisions(this.publisher);
  }

  get state(): BuildState {
    return this.publisher.state;
  }

  update(change: Partial<BuildState>, event?: NewEvent): void {
    this.publisher.update(change, event);
  }

  /** `story` gives the round to ship, unless a person ends the build first. */
  toTheEnd(story: () => Promise<RoundSummary | null>): Promise<Ending> {
    CancellationScope.current().cancelRequested.catch(() =>
      decide(this.publisher, { name: 'abandon', by: 'cancelling the workflow' }),
    );
    return CancellationScope.nonCancellable(async () => {
      void this.publisher.run();
      this.update({ status: 'running' });
      const earned = await story()
        .then((round) => this.heedPause().then(() => round))
        .catch((error: unknown) => {
          if (error instanceof Decided) return this.state.best;
          throw error;
        });
      const shipped = this.state.ending !== 'abandon' && earned ? await this.ship(earned.number) : null;
      const status = shipped ? 'shipped' : 'abandoned';
      this.update({ status, shipped, phase: null, wait: null, halt: null });
      await this.publisher.published();
      return { status, costUsd: this.publisher.latest.costUsd };
    });
  }

  private async ship(round: number): Promise<BuildState['shipped']> {
    for (;;) {
      this.update({ phase: 'ship', ending: 'ship' });
      const outcome = await chore(`Ship round ${round}`).ship({ id: this.input.id, state: this.state, round });
      if (outcome.kind === 'done') return { round, commit: outcome.result };
      this.update({ ending: null });
      await this.awaitAnswer(outcome.obstacle);
      if (this.state.ending === 'abandon') return null;
    }
  }

  async sealContract(): Promise<void> {
    for (;;) {
      const outcome = await chore(`Seal the contract for sprint ${this.state.sprint}`).agree(this.input.id, this.state);
      if (outcome.kind === 'done') return;
      await this.wait(outcome.obstacle);
    }
  }

  /** Runs a step to its result, through any number of waits. Each time it continues from its last turn. */
  async step<Name extends StepName>(name: Name): Promise<StepResult<Name>> {
    const key = stepKey(this.state, name);
    const summary = summaryOf(name, this.state);
    const opensBatchBuild = !!this.input.batch && this.state.stepsDone === 0;
    const attempt = (probing: boolean): Promise<StepOutcome<StepResult<Name>>> =>
      watchedStep(this.publisher, () =>
        startStep(name, summary, { id: this.input.id, key, state: this.state, probing }, opensBatchBuild),
      );
    let announcement: NewEvent | undefined = {
      type: 'step',
      step: key,
      phase: name,
      sprint: this.state.sprint,
      text: summary,
    };

    for (;;) {
      if (historyIsLong()) await this.startNewHistory();
      const timedOut = this.state.halt === 'time';
      this.stopIfDecided();
      this.update({ phase: name, ...(timedOut && { halt: null }) }, announcement);
      announcement = undefined;
      await this.publisher.published();
      this.stopIfDecided();

      const obstacle = this.ownObstacle(timedOut);
      const outcome = obstacle ? ({ kind: 'parked', obstacle } as const) : await attempt(false);
      if (outcome.kind === 'done') {
        this.update({ stepsDone: this.state.stepsDone + 1 });
        return outcome.result;
      }
      if (outcome.kind === 'stopped') continue;
      if (outcome.obstacle.retryInMs === undefined) await this.wait(outcome.obstacle);
      else if (!this.state.halt) await this.waitOutOutage(outcome.obstacle, () => attempt(true));
    }
  }

  /** A signal has changed the state by the time that it is published, so the state is all that must be carried over. */
  private async startNewHistory(): Promise<void> {
    await this.publisher.published();
    this.stopIfDecided();
    await continueAsNew({ ...this.input, state: this.state });
  }

  private ownObstacle(timedOut: boolean): Obstacle | undefined {
    const { halt, limits } = this.state;
    if (halt === 'paused') return PAUSED;
    if (limits.timeLimitMs - this.publisher.latest.workedMs > (timedOut ? START_LAG_MS : 0)) return undefined;
    return { reason: 'time', detail: `The build has used its working time of ${durationText(limits.timeLimitMs)}.` };
  }

  /** Returns when a person says to go on. */
  async wait(obstacle: Obstacle): Promise<void> {
    if (obstacle !== PAUSED) await this.heedPause();
    this.stopIfDecided();
    await this.awaitAnswer(obstacle);
    this.stopIfDecided();
  }

  /** A step can finish with the call in flight; the pause then holds back shipping, and any wait that a rule would end. */
  private async heedPause(): Promise<void> {
    if (this.state.halt === 'paused') await this.wait(PAUSED);
  }

  private stopIfDecided(): void {
    if (this.state.ending) throw new Decided();
  }

  private readonly isAnswered = (): boolean => !this.state.wait || !!this.state.ending;

  private beginWait(obstacle: Obstacle): void {
    const id = this.state.waitCount + 1;
    this.update({
      status: 'waiting',
      halt: null,
      waitCount: id,
      wait: { ...obstacle, id, since: new Date().toISOString() },
    });
  }

  private async awaitAnswer(obstacle: Obstacle): Promise<void> {
    this.beginWait(obstacle);
    const rule = ruleFor(this.rules, obstacle);
    const summary = `Waiting for you (${obstacle.reason}): see User Metadata`;
    while (!(await condition(this.isAnswered, rule ? durationMs(rule.after) : YEAR_MS, { summary }))) {
      const name = rule?.decision === 'ship' && this.state.best && this.state.phase !== 'ship' ? 'ship' : 'abandon';
      if (rule) decide(this.publisher, { name, by: `the rule for a wait unanswered after ${rule.after}` });
    }
  }

  /** The build shows as waiting until a probe gets through; the probe's reply is not wasted, but is the step's next turn. */
  private async waitOutOutage(obstacle: Obstacle, probe: () => Promise<StepOutcome<unknown>>): Promise<void> {
    this.stopIfDecided();
    this.beginWait(obstacle);
    let gapMs = obstacle.retryInMs;
    while (
      gapMs &&
      !(await condition(this.isAnswered, gapMs, { summary: `Waiting out an outage (${obstacle.reason})` }))
    ) {
      const outcome = await probe();
      const met = outcome.kind === 'parked' ? outcome.obstacle : undefined;
      if (met && met.retryInMs === undefined) return this.wait(met);
      const askedMs = historyIsTooLong() ? undefined : met?.retryInMs;
      gapMs = askedMs && Math.max(askedMs, Math.min(gapMs * 1.5, LONGEST_PROBE_GAP_MS));
    }
    if (!this.state.ending) this.update({ status: 'running', wait: null });
  }
}
