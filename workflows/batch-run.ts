// The machinery under a batch. Handlers only take notes or move money; the one loop does all that takes time.
import {
  CancellationScope,
  condition,
  defineSignal,
  defineUpdate,
  setCurrentDetails,
  setDefaultSignalHandler,
  setHandler,
  startChild,
} from '@temporalio/workflow';
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import { Abandonment, BatchRaise, type BatchState, ruleOnRaise } from '../core/domain/batch.js';
import { quoteMarkdown } from '../core/domain/card.js';
import { describeIssues } from '../core/domain/errors.js';
import { type Member, Pool, progressText } from '../core/domain/pool.js';
import { oneLine } from '../core/domain/text.js';
import {
  BATCH_MESSAGES,
  type BatchInput,
  BUILD_WORKFLOW,
  type BuildStart,
  CapRequest,
} from '../core/domain/workflow-names.js';
import { control } from './activity-proxies.js';

/** A terminated build tells nobody, so started builds are also looked at unasked. */
const LOOK_AROUND_MS = 30_000;
/** Keeps each activity short and each payload small. */
const BUILDS_PER_ACTIVITY = 100;

const inChunks = (members: Member[]): Member[][] =>
  Array.from({ length: Math.ceil(members.length / BUILDS_PER_ACTIVITY) }, (_, at) =>
    members.slice(at * BUILDS_PER_ACTIVITY, (at + 1) * BUILDS_PER_ACTIVITY),
  );

export class BatchRun {
  private readonly pool: Pool;
  /** Builds to look at. */
  private readonly changed: Set<string>;
  private readonly abandonments: Abandonment[];
  private version: number;
  private published = '';
  private woken = false;
  private ignored?: string;
  private lookAroundAt: number;

  constructor(private readonly input: BatchInput) {
    this.pool = new Pool(input.pool);
    this.changed = new Set(input.changed);
    this.abandonments = input.abandonments;
    this.version = input.version;
    this.lookAroundAt = input.lookAroundAt;
    this.listen();
  }

  carriedOver(): BatchInput {
    const { input, pool, changed, abandonments, version, lookAroundAt } = this;
    return { ...input, pool: pool.data, changed: [...changed], abandonments, version, lookAroundAt };
  }

  private listen(): void {
    const on = (name: string, description: string, handle: (payload: unknown) => string | undefined): void =>
      setHandler(defineSignal<[unknown?]>(name), (payload) => this.heard(name, handle(payload)), { description });
    on('raise', 'Raise the total for the whole batch. Data: the new total in dollars, such as 500.', (payload) =>
      this.raise(payload),
    );
    on('abandon', 'Abandon every build that has not ended. No data needed.', (payload) => this.abandon(payload));
    setDefaultSignalHandler((name) => this.heard(name, 'the signals are raise and abandon'));
    CancellationScope.current().cancelRequested.catch(() =>
      this.heard('abandon', this.abandon({ by: "cancelling the batch's workflow" })),
    );

    const description = 'Not for people: the builds of this batch send it.';
    setHandler(defineSignal<[string]>(BATCH_MESSAGES.changed), (id) => this.notice(id), { description });
    const raiseCap = (payload: unknown): { objection?: string } => {
      const { data, error } = CapRequest.safeParse(payload);
      this.woken = true;
      return { objection: error ? describeIssues(error) : this.pool.raiseCap(data.id, data.capUsd) };
    };
    setHandler(defineUpdate<{ objection?: string }, [unknown]>(BATCH_MESSAGES.raiseCap), raiseCap, { description });
  }

  private heard(name: string, objection?: string): void {
    this.ignored = objection && oneLine(`Ignored ${oneLine(name, 40)}: ${objection}.`, 500);
    this.woken = true;
  }

  private notice(id: string): void {
    this.changed.add(id);
    this.woken = true;
  }

  private raise(payload: unknown): string | undefined {
    const { data, error } = BatchRaise.safeParse(typeof payload === 'object' ? payload : { totalUsd: payload });
    const ruling = error ? { objection: describeIssues(error) } : ruleOnRaise(this.pool.data.totalUsd, data);
    if ('objection' in ruling) return ruling.objection;
    this.pool.data.totalUsd = ruling.totalUsd;
    return undefined;
  }

  private abandon(payload: unknown): string | undefined {
    const { data, error } = Abandonment.safeParse(typeof payload === 'string' ? { note: payload } : (payload ?? {}));
    if (error) return describeIssues(error);
    if (data.build && !this.pool.find(data.build)) return `${data.build} has ended or is not of this batch`;
    this.pool.data.abandoned ||= !data.build;
    this.abandonments.push(data);
    return undefined;
  }

  async abandonAsAsked(): Promise<void> {
    for (let asked = this.abandonments.shift(); asked; asked = this.abandonments.shift()) {
      const { build, ...answer } = asked;
      // Those that are spending come first.
      const members = [...this.pool.started, ...this.pool.queued].filter(({ id }) => !build || id === build);
      for (const chunk of inChunks(members)) {
        const targets = chunk.map(({ id, status }) => ({ id, status }));
        await control('Abandon builds', '1m').abandonMembers(targets, answer);
        for (const { id, status } of targets) {
          if (status === 'queued') this.pool.record({ id, status: 'abandoned', costUsd: 0, heldUsd: 0 });
        }
      }
    }
  }

  async takeStock(): Promise<void> {
    if (Date.now() >= this.lookAroundAt) {
      for (const { id } of this.pool.started.slice(0, BUILDS_PER_ACTIVITY)) this.changed.add(id);
      this.lookAroundAt = Date.now() + LOOK_AROUND_MS;
    }
    const members = this.pool.started.filter(({ id }) => this.changed.has(id));
    this.changed.clear();
    for (const chunk of inChunks(members)) {
      const asked = chunk.map(({ id, capUsd }) => ({ id, capUsd }));
      for (const report of await control('Look at builds', '1m').inspectMembers(asked)) this.pool.record(report);
    }
  }

  async startWhatFits(): Promise<void> {
    // A build that is about to be abandoned must not start first.
    if (this.abandonments.length) return;
    for (const chunk of inChunks(this.pool.admit())) {
      const starts = await control('Prepare builds', '1m').prepareMembers(chunk.map(({ id }) => id));
      await Promise.all(starts.map((start) => this.start(start)));
    }
  }

  private async start(start: BuildStart): Promise<void> {
    const look = (): void => this.notice(start.workflowId);
    try {
      // By default, children would be terminated when this history gives way to a fresh one.
      const child = await startChild(BUILD_WORKFLOW, { ...start, parentClosePolicy: 'ABANDON' });
      child.result().catch(look);
    } catch (error) {
      // After a reset of the batch, its builds are there already.
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      look();
    }
  }

  async publish(): Promise<BatchState> {
    const { state } = this.pool;
    const lines = [this.ignored ?? [], state.text, progressText(state)].flat();
    setCurrentDetails(lines.map(quoteMarkdown).join('\n\n'));
    const before = this.published;
    this.published = JSON.stringify(state);
    if (this.published === before) return state;
    await control(`Publish: ${state.status}`).publishBatch({ id: this.input.id, version: ++this.version, state });
    return state;
  }

  async nextChange(): Promise<void> {
    const isWoken = (): boolean => this.woken;
    if (!this.pool.started.length) await condition(isWoken);
    else if (!this.woken)
      await condition(isWoken, Math.max(1, this.lookAroundAt - Date.now()), { summary: 'Waiting for builds' });
    this.woken = false;
  }
}
