import { z } from 'zod';
import { Build, describeBuild } from '../domain/build.js';
import type { BuildFacts } from '../domain/facts.js';
import { Contract, type Criterion, inForce, Proposal, Review } from '../domain/contract.js';
import { BuildEvent, type NewEvent } from '../domain/events.js';
import { Order } from '../domain/request.js';
import { Check, Inspection, Origin, Round } from '../domain/round.js';
import { Preset } from '../domain/rubric.js';
import { Spec } from '../domain/spec.js';
import { NOTHING_SPENT, Spend } from '../domain/spend.js';
import { BuildState } from '../domain/state.js';
import { JournalEntry } from '../domain/transcript.js';
import { Work } from '../domain/work.js';
import { type Store, within } from '../store/store.js';
import { Document } from './document.js';
import { Log } from './log.js';

/** Each entry holds the totals so far. `holder` is the attempt that may spend; a higher `rank` displaces it. */
export const LedgerEntry = Spend.extend({ at: z.string(), holder: z.string(), rank: z.number() });
export type LedgerEntry = z.infer<typeof LedgerEntry>;

/** Everything that is stored about one build, by name. Keep an instance: it remembers where its logs end. */
export class BuildRecords {
  /** The build's own part of the store, which also holds `attachments/`, `evidence/`, checkpoints and commits. */
  readonly store: Store;
  readonly order: Document<Order>;
  readonly presets: Document<Record<string, Preset>>;
  readonly origin: Document<Origin>;
  /** The build as it ended, so that lists need one read for it. */
  readonly summary: Document<Build>;
  /** Entry n is the workflow's state of version n. */
  readonly states: Log<BuildState>;
  readonly events: Log<BuildEvent>;
  readonly ledger: Log<LedgerEntry>;
  readonly guidance: Log<string>;
  private readonly gradedRounds: Round[] = [];

  constructor(
    root: Store,
    readonly id: string,
  ) {
    this.store = within(root, `builds/${id}`);
    this.order = this.document('order', Order);
    this.presets = this.document('presets', z.record(z.string(), Preset));
    this.origin = this.document('origin', Origin);
    this.summary = this.document('summary', Build);
    this.states = new Log(this.store, 'states', BuildState);
    this.events = new Log(this.store, 'events', BuildEvent);
    this.ledger = new Log(this.store, 'ledger', LedgerEntry);
    this.guidance = new Log(this.store, 'guidance', z.string());
  }

  private document<T>(name: string, schema: z.ZodType<T>): Document<T> {
    return new Document(this.store, `${name}.json`, schema);
  }

  plan = (step: string): Document<Spec> => this.document(`results/${step}`, Spec);
  proposal = (step: string): Document<Proposal> => this.document(`results/${step}`, Proposal);
  review = (step: string): Document<Review> => this.document(`results/${step}`, Review);
  work = (step: string): Document<Work> => this.document(`results/${step}`, Work);
  contract = (sprint: number): Document<Contract> => this.document(`contracts/${sprint}`, Contract);
  round = (number: number): Document<Round> => this.document(`rounds/${number}`, Round);
  inspection = (step: string): Document<Inspection> => this.document(`results/${step}`, Inspection);
  /** One run of a check during an evaluation. */
  check = (step: string, name: string): Document<Check> => this.document(`checks/${step}/${name}`, Check);
  journal = (step: string): Log<JournalEntry> => new Log(this.store, `journal/${step}`, JournalEntry);

  /** The keys of the steps that have a journal, in order. */
  async steps(): Promise<string[]> {
    return (await this.store.list('journal')).sort((a, b) => parseInt(a) - parseInt(b));
  }

  emit(event: NewEvent, at = new Date().toISOString()): Promise<number> {
    return this.events.append({ ...event, at });
  }

  async spend(): Promise<Spend> {
    return (await this.ledger.last()) ?? NOTHING_SPENT;
  }

  async spec({ plan }: BuildState): Promise<Spec | null> {
    return (plan && (await this.plan(plan).find())) || null;
  }

  /** The rounds that the workflow has accepted. */
  async rounds({ last }: BuildState): Promise<Round[]> {
    const numbers = Array.from({ length: last?.number ?? 0 }, (_, at) => at + 1);
    return Promise.all(numbers.map(async (number) => (this.gradedRounds[number] ??= await this.round(number).read())));
  }

  /** The contracts agreed so far, up to and including a sprint's. */
  async contracts(throughSprint: number): Promise<Contract[]> {
    const found = await Promise.all(Array.from({ length: throughSprint }, (_, at) => this.contract(at + 1).find()));
    return found.filter((contract) => contract !== undefined);
  }

  /** What the app must do by the end of a sprint, inherited criteria included. */
  async criteria(throughSprint: number): Promise<Criterion[]> {
    const sources = [await this.origin.find(), ...(await this.contracts(throughSprint))];
    return inForce(sources.flatMap((source) => source?.criteria ?? []));
  }

  /** Nothing if there is no such build. `state` stands in for the latest published one. */
  async facts(state?: BuildState): Promise<BuildFacts | undefined> {
    const [order, latest] = await Promise.all([this.order.find(), state ?? this.states.last()]);
    if (!order || !latest) return undefined;
    // The ledger is read after the state, so a build that has ended shows its whole cost.
    const [spec, rounds, spend] = await Promise.all([this.spec(latest), this.rounds(latest), this.spend()]);
    const disputed =
      latest.wait?.reason === 'contract' && latest.proposal
        ? (await this.proposal(latest.proposal).read()).criteria
        : undefined;
    return { order, state: latest, spec, rounds, spend, disputed };
  }

  async describe(): Promise<Build | undefined> {
    const summary = await this.summary.find();
    if (summary) return summary;
    const facts = await this.facts();
    return facts && describeBuild(facts);
  }
}
