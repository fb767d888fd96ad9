import { condition, setCurrentDetails, upsertSearchAttributes } from '@temporalio/workflow';
import type { Published } from '../activities/publish.js';
import type { NewEvent } from '../core/domain/events.js';
import { quoteMarkdown } from '../core/domain/card.js';
import type { BuildState } from '../core/domain/state.js';
import { dollars } from '../core/domain/text.js';
import type { BuildInput } from '../core/domain/workflow-names.js';
import { control } from './activity-proxies.js';
import { BuildCostUsd, BuildPhase, BuildStatus, BuildTeam, BuildWaitingFor } from './search-attributes.js';

const HOW_TO_ANSWER =
  'Answer with More Actions → Send a Signal. Its data is empty, a "quoted string" or a JSON object.';

/** Holds a build's state, and keeps the store and the Temporal UI in step with it, one publication at a time. */
export class Publisher {
  /** What the last publication read from the ledger. */
  latest: Published = { costUsd: 0, workedMs: 0 };
  private events: NewEvent[] = [];
  private guidance: string[] = [];
  private changed = false;
  private publishing = false;
  private lastIgnored?: string;
  private shownAttributes = '';

  constructor(
    readonly build: Pick<BuildInput, 'id' | 'team' | 'batch'>,
    public state: BuildState,
  ) {}

  update(change: Partial<BuildState>, event?: NewEvent, guidance?: string): void {
    const before = this.state;
    this.state = { ...before, ...change, guidanceCount: before.guidanceCount + (guidance ? 1 : 0) };
    if (guidance) this.guidance.push(guidance);
    if (event) this.events.push(event);
    if (event?.type === 'ignored' || event?.type === 'decision')
      this.lastIgnored = event.type === 'ignored' ? event.text : undefined;
    const { status, wait } = this.state;
    if (status !== before.status || wait?.id !== before.wait?.id) {
      const text = wait ? `Waiting (${wait.reason}). ${wait.detail}` : `The build is ${status}.`;
      this.events.push({ type: 'status', status, waitingFor: wait?.reason ?? null, text });
    }
    this.changed = true;
  }

  published(): Promise<void> {
    return condition(() => !this.changed && !this.publishing);
  }

  /** Runs as long as the workflow does. Changes made together are published together. */
  async run(): Promise<never> {
    for (;;) {
      await condition(() => this.changed);
      this.changed = false;
      this.publishing = true;
      const state = (this.state = {
        ...this.state,
        version: this.state.version + 1,
        updatedAt: new Date().toISOString(),
      });
      const { id, batch } = this.build;
      const publication = { id, batch, state, events: this.events.splice(0), guidance: this.guidance.splice(0) };
      this.latest = await control(`Publish: ${state.status}`).publish(publication);
      this.show(state);
      this.publishing = false;
    }
  }

  private show({ status, wait, phase, sprint, sprints, limits }: BuildState): void {
    const { card, costUsd } = this.latest;
    const where = phase ? `: ${phase}, sprint ${Math.min(sprint, sprints)} of ${sprints}` : '';
    const progress = `The build is ${status}${where}. Spent ${dollars(costUsd)} of ${dollars(limits.budgetUsd)}.`;
    const ignored = this.lastIgnored ? [quoteMarkdown(this.lastIgnored)] : [];
    setCurrentDetails([...ignored, ...(card ? [card, HOW_TO_ANSWER] : [progress])].join('\n\n'));

    const attributes = [
      { key: BuildStatus, value: status },
      { key: BuildWaitingFor, value: wait?.reason ?? null },
      { key: BuildPhase, value: phase },
      { key: BuildTeam, value: this.build.team },
      { key: BuildCostUsd, value: Math.round(costUsd * 1e4) / 1e4 },
    ];
    const shown = JSON.stringify(attributes);
    if (shown !== this.shownAttributes)
      upsertSearchAttributes(attributes as Parameters<typeof upsertSearchAttributes>[0]);
    this.shownAttributes = shown;
  }
}
