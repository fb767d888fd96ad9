import type { AssistantBlock, JournalEntry, Message, Setup, Tally, UserBlock } from '../domain/transcript.js';
import type { Log } from '../records/log.js';
import { Displaced } from './stops.js';

type Unstamped<Entry> = Entry extends unknown ? Omit<Entry, 'at' | 'context'> : never;
type NewEntry = Unstamped<JournalEntry>;

const FRESH_TALLY: Tally = {
  idleReplies: 0,
  recentCalls: [],
  handoffAsks: 0,
  guidanceSeen: 0,
  wrapUpAt: '',
  notes: '',
};

/** A step's current context: the conversation in memory, and its entries on their way to the store, in order. */
export class Journal {
  setup?: Setup;
  messages: Message[] = [];
  tally = FRESH_TALLY;
  memory: unknown;
  finished?: { result: unknown };
  /** As the API counted them: the context's first prompt, and the conversation up to and including its last reply. */
  tokens?: { opening: number; throughLastReply: number };
  /** Workers that vanished since the last reply or input. */
  lostWorkers = 0;

  private released = true;
  private nextIndex = 0;
  private contextIndex = 0;
  private writing: Promise<void> = Promise.resolve();

  private constructor(private readonly log: Log<JournalEntry>) {}

  static async open(log: Log<JournalEntry>, holder: string): Promise<Journal> {
    for (;;) {
      const journal = new Journal(log);
      const last = await log.last();
      if (!last) return journal;
      const entries = await log.slice(last.context);
      entries.forEach((entry) => journal.apply(entry));
      journal.contextIndex = last.context;
      journal.nextIndex = last.context + entries.length;
      if (journal.finished) return journal;
      try {
        // Taking the next entry at once leaves the previous holder, should it wake up, nowhere to write.
        await journal.add({ type: 'resumed', holder });
        return journal;
      } catch (error) {
        if (!(error instanceof Displaced)) throw error;
      }
    }
  }

  private apply(entry: NewEntry): void {
    if ('tally' in entry) this.tally = entry.tally;
    if ('memory' in entry && entry.memory !== undefined) this.memory = entry.memory;
    if (entry.type === 'resumed') this.lostWorkers += this.released ? 0 : 1;
    else if (entry.type !== 'released') this.lostWorkers = 0;
    this.released = entry.type === 'released';

    if (entry.type === 'context') {
      this.setup = entry.setup;
      this.messages = [...entry.messages];
      this.tokens = undefined;
    } else if (entry.type === 'reply') {
      this.messages.push({ role: 'assistant', content: entry.content });
      this.tokens = {
        opening: this.tokens?.opening ?? entry.promptTokens,
        throughLastReply: entry.promptTokens + entry.outputTokens,
      };
    } else if (entry.type === 'input' && entry.content.length) {
      this.messages.push({ role: 'user', content: entry.content });
    } else if (entry.type === 'finished') {
      this.finished = { result: entry.result };
    }
  }

  /** Takes effect in memory at once. It is stored after all earlier entries and `memory`; if one fails, so do all after it. */
  private add(entry: NewEntry, memory?: Promise<unknown>): Promise<void> {
    const index = this.nextIndex++;
    if (entry.type === 'context') this.contextIndex = index;
    const stamp = { at: new Date().toISOString(), context: this.contextIndex };
    this.apply(entry);
    this.writing = Promise.all([memory, this.writing]).then(async ([saved]) => {
      const changed =
        saved !== undefined && (entry.type === 'context' || JSON.stringify(saved) !== JSON.stringify(this.memory));
      if (changed) this.memory = saved;
      const stored = { ...entry, ...stamp, ...(changed && { memory: saved }) } as JournalEntry;
      if (!(await this.log.at(index).create(stored))) throw new Displaced();
    });
    this.writing.catch(() => undefined);
    return this.writing;
  }

  openContext(setup: Setup, messages: Message[], tally: Tally, memory: Promise<unknown>): Promise<void> {
    return this.add({ type: 'context', setup, messages, tally }, memory);
  }

  addReply(content: AssistantBlock[], promptTokens: number, outputTokens: number): Promise<void> {
    return this.add({ type: 'reply', content, promptTokens, outputTokens });
  }

  /**
   * Not awaited: the checkpoint is stored while the model thinks. The reply is journaled behind it, so a crash in between
   * reruns the tools from the checkpoint before and repeats only the call in flight.
   */
  addInput(content: UserBlock[], change: Partial<Tally>, memory?: Promise<unknown>): void {
    void this.add({ type: 'input', content, tally: { ...this.tally, ...change } }, memory);
  }

  finish(result: unknown): Promise<void> {
    return this.add({ type: 'finished', result });
  }

  release(): Promise<void> {
    return this.setup ? this.add({ type: 'released' }) : this.writing;
  }

  stored(): Promise<void> {
    return this.writing;
  }

  /** The user messages that the model has not answered yet. */
  get unanswered(): Message[] {
    return this.messages.slice(this.messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  }
}
