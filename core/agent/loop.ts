// The one agent loop. The conversation only ever grows, and each turn is journaled, so any worker can carry it on.
import { z } from 'zod';
import type { ModelSpec } from '../domain/models.js';
import { uses } from '../domain/request.js';
import { nearLimit, promptTokens } from '../domain/spend.js';
import { oneLine } from '../domain/text.js';
import type { AssistantBlock, Message, Setup, Tally, ToolCall, ToolResult } from '../domain/transcript.js';
import type { Attempt } from './attempt.js';
import { Journal } from './journal.js';
import { type Answer, callPatiently, outOfBudget } from './metered-call.js';
import { callSize, contextIsFull, isCompacted, requestFor } from './model-request.js';
import { COMPACTION_BETA, type ModelReply, type ModelRequest, tokensOf } from './provider.js';
import { HANDOFF_TOOL, remarks } from './remarks.js';
import { echoable, readReply } from './reply.js';
import { defineTool, InvalidCall, type Step } from './step.js';
import { Parked, ProbeSucceeded } from './stops.js';
import {
  CIRCLING,
  circlingTurns,
  describeCall,
  digestOf,
  errorResult,
  mistakeIn,
  shownResult,
  textBlock,
} from './tool-calls.js';
import { keepCacheWarm } from './warm-cache.js';

const MOST_IDLE_REPLIES = 4;
const MOST_HANDOFF_ASKS = 3;
const MOST_LOST_WORKERS = 3;

const handoffTool = defineTool({
  ...HANDOFF_TOOL,
  input: z.object({ notes: z.string().trim().min(1) }),
  run: ({ notes }) => notes,
});

const callsIn = (messages: Message[]): ToolCall[] =>
  messages.flatMap(({ role, content }) =>
    role === 'assistant' ? content.filter((block) => block.type === 'tool_use') : [],
  );

/** Runs a step, or the rest of one, to its result. Throws `Parked` when it has to wait. */
export async function runStep<Result>(step: Step<Result>, attempt: Attempt): Promise<Result> {
  const journal = await Journal.open(attempt.records.journal(step.key), attempt.ledger.holder);
  try {
    if (!journal.finished) await new Loop(step, attempt, journal).run();
    return journal.finished?.result as Result;
  } catch (error) {
    await journal.release().catch(() => undefined);
    throw error;
  }
}

class Loop<Result> {
  /** To be said with the next input. */
  private notices: string[] = [];
  private hasCalled = false;
  private letCacheCool?: () => Promise<void>;

  constructor(
    private readonly step: Step<Result>,
    private readonly attempt: Attempt,
    private readonly journal: Journal,
  ) {}

  async run(): Promise<void> {
    const { journal } = this;
    if (journal.setup) await this.resume();
    else await this.openContext(remarks.begin);
    try {
      while (!journal.finished) await (journal.unanswered.length ? this.ask() : this.answer());
    } finally {
      await this.letCacheCool?.();
    }
  }

  private get spec(): ModelSpec {
    return this.attempt.provider.spec(this.journal.setup?.model ?? this.step.model);
  }

  private async resume(): Promise<void> {
    const { workshop } = this.step;
    const { journal } = this;
    await workshop?.load(journal.memory);
    if (workshop) this.notices.push(workshop.resumed);
    const pending = journal.unanswered.length ? [] : callsIn(journal.messages.slice(-1));
    if (pending.length && journal.lostWorkers >= MOST_LOST_WORKERS) {
      journal.addInput(
        pending.map((call) => errorResult(call, remarks.killedWorker)),
        {},
      );
      const detail = `Three workers in a row died during one turn (${pending.map(describeCall).join('; ')}). Check their memory and logs.`;
      throw new Parked({ reason: 'error', detail: oneLine(detail, 500) });
    }
  }

  private async newSetup(): Promise<Setup> {
    const { model, finish, workshop } = this.step;
    const { effort } = this.attempt.order;
    const adaptive = this.spec.thinking === 'adaptive';
    return {
      model,
      system: await this.step.system(),
      tools: [...(workshop ? [...workshop.tools, handoffTool] : []), finish].map(({ definition }) => definition),
      thinking: adaptive ? { type: 'adaptive', display: 'summarized' } : { type: 'enabled', budget_tokens: 8000 },
      ...(adaptive && effort && { output_config: { effort } }),
    };
  }

  private async openContext(start: string, change: Partial<Tally> = {}, summary?: AssistantBlock[]): Promise<void> {
    const { step, journal } = this;
    const setup = journal.setup ?? (await this.newSetup());
    const brief = [textBlock(`Step: ${step.key}`), ...(await step.brief())];
    const guidance = await this.attempt.records.guidance.slice();
    const progress = journal.setup && (await step.workshop?.progress?.());
    const news = [guidance.length > 0 && remarks.guidance(guidance), progress, start].filter(
      (text) => !!text,
    ) as string[];
    const messages: Message[] = [
      ...(summary ? [{ role: 'assistant' as const, content: summary }] : []),
      { role: 'user', content: brief },
      { role: 'user', content: news.map(textBlock) },
    ];
    const tally = { ...journal.tally, handoffAsks: 0, wrapUpAt: '', guidanceSeen: guidance.length, ...change };
    const isReset = !!journal.setup;
    await journal.openContext(setup, messages, tally, step.workshop?.save() ?? Promise.resolve());
    if (isReset)
      await this.attempt.records.emit({
        type: 'notice',
        freshContext: true,
        text: `The ${step.role} goes on in a fresh context.`,
      });
  }

  private openContextWithoutNotes(): Promise<void> {
    const { tally, messages } = this.journal;
    return this.openContext(remarks.afterLoss(tally.notes, callsIn(messages).slice(-40).map(describeCall)));
  }

  private isUnsaid(text: string): boolean {
    return !this.journal.unanswered.some(({ content }) =>
      content.some((block) => block.type === 'text' && block.text === text),
    );
  }

  private say(texts: string[], change: Partial<Tally> = {}): void {
    const unsaid = texts.filter((text) => this.isUnsaid(text));
    if (unsaid.length || Object.keys(change).length) this.journal.addInput(unsaid.map(textBlock), change);
  }

  private async passOnNews(): Promise<void> {
    const { records, ledger, state } = this.attempt;
    const { workshop } = this.step;
    this.say([...this.notices.splice(0), ...(workshop?.takeNotices?.() ?? [])]);
    const guidance = await records.guidance.slice(this.journal.tally.guidanceSeen);
    if (guidance.length)
      this.say([remarks.guidance(guidance)], { guidanceSeen: this.journal.tally.guidanceSeen + guidance.length });

    const { wrapUpAt } = this.journal.tally;
    const limits = JSON.stringify(state.limits);
    if (!workshop?.wrapUp || wrapUpAt === limits) return;
    if (nearLimit(ledger.spend, state.limits)) this.say([workshop.wrapUp], { wrapUpAt: limits });
    else if (wrapUpAt) this.say([remarks.limitsRaised], { wrapUpAt: '' });
  }

  private async makeRoom(): Promise<void> {
    const { journal, attempt } = this;
    if (!this.step.workshop || !uses(attempt.order, 'resets') || !contextIsFull(journal, this.spec)) return;
    if (!this.isUnsaid(remarks.handoff)) return;
    const { handoffAsks } = journal.tally;
    if (handoffAsks >= MOST_HANDOFF_ASKS) return this.openContextWithoutNotes();
    if (attempt.order.context === 'compact' && !handoffAsks && (await this.compact())) return;
    this.say([remarks.handoff], { handoffAsks: handoffAsks + 1 });
  }

  private async compact(): Promise<boolean> {
    const { provider, stopping } = this.attempt;
    if (!(await provider.canCompact((this.journal.setup as Setup).model, stopping))) return false;
    const answer = await this.callModel({
      compaction: { type: 'summarize', instructions: remarks.compaction },
      betas: [COMPACTION_BETA],
    });
    if (!('reply' in answer) || answer.reply.stop_reason !== 'compaction') return false;
    const summary = echoable(answer.reply).filter((block) => block.type === 'compaction');
    const notes = summary[0]?.content;
    if (notes) await this.openContext(remarks.afterCompaction, { notes }, summary);
    return !!notes;
  }

  private async callModel(extra?: Partial<ModelRequest>): Promise<Answer> {
    const { journal } = this;
    // An attempt proves that it can store a turn before it pays for one, or a lasting fault would cost a call a retry.
    if (!this.hasCalled) await journal.stored();
    this.hasCalled = true;
    const request = requestFor(journal.setup as Setup, journal.messages);
    const call = { role: this.step.role, request, size: callSize(journal, this.spec) };
    await this.letCacheCool?.();
    // A step without a workshop usually ends with its first reply.
    if (this.step.workshop) this.letCacheCool = keepCacheWarm(this.attempt, call);
    return callPatiently(this.attempt, { ...call, request: { ...request, ...extra } });
  }

  private async ask(): Promise<void> {
    await this.makeRoom();
    await this.passOnNews();
    const answer = await this.callModel();
    if ('reply' in answer) await this.takeReply(answer.reply, answer.maxTokens);
    else if (answer.fault.kind === 'garbled')
      this.noteIdleReply(remarks.dropped.garbled, 'its tool calls were not valid JSON');
    else await this.recoverFromRefusal(answer.fault.detail, answer.fault.kind === 'context');
    if (this.attempt.probing) throw new ProbeSucceeded();
  }

  /** The same request would be refused again, so the step goes on in a fresh context, by itself where that is the cure. */
  private async recoverFromRefusal(detail: string, freshContextMends: boolean): Promise<void> {
    const wasFresh = !this.journal.tokens && !isCompacted(this.journal.messages);
    if (!wasFresh) await this.openContextWithoutNotes();
    if (wasFresh || !freshContextMends) throw new Parked({ reason: 'error', detail });
  }

  private async takeReply(reply: ModelReply, maxTokens: number): Promise<void> {
    const { journal, attempt, step } = this;
    const reading = readReply(reply);
    if (reading.action === 'new-context')
      return this.recoverFromRefusal("The brief does not fit the model's context window.", true);
    if (reading.action === 'stop')
      throw new Parked({ reason: 'error', detail: `The model stopped for an unknown reason: ${reply.stop_reason}.` });
    if (reading.action === 'drop') {
      if (reading.why === 'cut' && maxTokens < callSize(journal, this.spec).wantedOutputTokens)
        throw outOfBudget(attempt);
      const category =
        reply.stop_details && 'category' in reply.stop_details ? ` (${reply.stop_details.category})` : '';
      return this.noteIdleReply(remarks.dropped[reading.why], `its last reply was ${reading.why}${category}`);
    }
    const tokens = tokensOf(reply.usage);
    await journal.addReply(reading.content, promptTokens(tokens), tokens.output);

    const calls = callsIn(journal.messages.slice(-1)).map(describeCall);
    const said = reading.content.map((block) => (block.type === 'text' ? block.text : '')).join(' ');
    const text = oneLine(said.trim() || calls.join('; '), 300);
    const event = {
      type: 'turn',
      step: step.key,
      role: step.role,
      text,
      calls,
      costUsd: attempt.ledger.spend.costUsd,
    } as const;
    // Nothing depends on this event, so the turn does not wait for it.
    attempt.records.emit(event).catch(() => undefined);
  }

  private noteIdleReply(nudge: string | undefined, what: string): void {
    const idleReplies = (this.journal.tally.idleReplies + 1) % MOST_IDLE_REPLIES;
    this.say(nudge ? [nudge] : [], { idleReplies });
    if (idleReplies) return;
    const detail = `The ${this.step.role} got nothing done in ${MOST_IDLE_REPLIES} replies in a row: ${what}`;
    throw new Parked({ reason: 'stuck', detail: oneLine(detail, 500) });
  }

  private async answer(): Promise<void> {
    const { journal, step } = this;
    const finishName = step.finish.definition.name;
    const calls = callsIn(journal.messages.slice(-1));
    if (!calls.length)
      return this.noteIdleReply(remarks.noCall(finishName), 'it answered in prose, without a tool call');

    // A call that ends the step or the context runs last, so that no other call of the turn is lost.
    const ends = ({ name }: ToolCall): number => [HANDOFF_TOOL.name, finishName].indexOf(name);
    const results: ToolResult[] = [];
    const refusals: string[] = [];
    for (const call of calls.toSorted((a, b) => ends(a) - ends(b))) {
      try {
        const result = await this.runCall(call, results);
        if (!result) return;
        results.push(result);
      } catch (error) {
        const mistake = mistakeIn(error);
        if (mistake instanceof InvalidCall || call.name === finishName) refusals.push(mistake.message);
        results.push(errorResult(call, mistake.message));
      }
    }

    const idle = refusals.length === calls.length;
    const recentCalls = [...journal.tally.recentCalls, digestOf(calls)].slice(-CIRCLING.stopAfter);
    const inOrder = calls.flatMap(({ id }) => results.filter(({ tool_use_id }) => tool_use_id === id));
    journal.addInput(inOrder, { recentCalls, ...(!idle && { idleReplies: 0 }) }, step.workshop?.save());
    if (idle) this.noteIdleReply(undefined, `its calls were refused. ${refusals[0]}`);
    this.watchForCircling(calls);
  }

  /** Nothing if the call ended the step or the context. */
  private async runCall(call: ToolCall, earlier: ToolResult[]): Promise<ToolResult | void> {
    const { finish, workshop } = this.step;
    const { stopping } = this.attempt;
    // A finishing call is tried even after a stop, so that a limit does not hide a verdict.
    if (call.name === finish.definition.name) return this.journal.finish(await finish.run(call.input, stopping));
    if (call.name === HANDOFF_TOOL.name && workshop) {
      if (!this.journal.tally.handoffAsks) throw new InvalidCall(remarks.handoffUnasked);
      const notes = await handoffTool.run(call.input, stopping);
      return this.openContext(remarks.afterHandoff(notes), { notes });
    }
    stopping.throwIfAborted();
    const tools = workshop?.tools ?? [];
    const tool = tools.find(({ definition }) => definition.name === call.name);
    if (!tool)
      throw new InvalidCall(
        remarks.unknownTool(
          call.name,
          [...tools, finish].map(({ definition }) => definition.name),
        ),
      );
    return shownResult(call, await tool.run(call.input, stopping), earlier);
  }

  private watchForCircling(calls: ToolCall[]): void {
    const turns = circlingTurns(this.journal.tally.recentCalls);
    if (turns === CIRCLING.warnAfter) this.say([remarks.circling]);
    if (turns < CIRCLING.stopAfter) return;
    this.say([], { recentCalls: [] });
    const detail = `The ${this.step.role} kept repeating the same few calls after a warning: ${calls.map(describeCall).join('; ')}`;
    throw new Parked({ reason: 'stuck', detail: oneLine(detail, 500) });
  }
}
