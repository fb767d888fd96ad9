// Reads builds from the store, and lays Temporal's own status over them.
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Build } from '../../core/domain/build.js';
import type { BuildFacts } from '../../core/domain/facts.js';
import { BuildId } from '../../core/domain/request.js';
import type { SpendLine } from '../../core/domain/spend.js';
import { hasEnded } from '../../core/domain/state.js';
import { BuildRecords } from '../../core/records/build-records.js';
import { type CatalogEntry, readCatalog } from '../../core/records/catalog.js';
import type { Store } from '../../core/store/store.js';
import { sees } from '../auth.js';
import { Problem } from '../problem.js';
import type { BuildRow, Caller } from '../schemas.js';
import type { Standing, Workflows } from './workflows.js';

/** A build is stored before its workflow starts. One that has none after this long was cut off in between. */
const START_GRACE_MS = 30_000;
/** What lists know of a running build is read again behind a request once it is this old, and dropped at the second age. */
const FRESH_MS = 1000;
const USABLE_MS = 4000;
const FAILED_MS = 60_000;

/** What lists, usage and metrics need of a build. */
export interface Digest {
  row: BuildRow;
  usage: SpendLine[];
}

function digestOf({ card, usage, rounds, run: _run, ...rest }: Build): Digest {
  const row = { ...rest, waitingSince: card?.since ?? null, wait: card?.wait ?? null, roundCount: rounds.length };
  return { row, usage };
}

/** Whether nothing will move the build or batch any more. */
export const isOver = (standing: Standing, createdAt: string): boolean =>
  standing === 'closed' || (standing === 'missing' && Date.now() - Date.parse(createdAt) > START_GRACE_MS);

/** A build that is queued under a parent has no workflow yet, and lives as long as the parent's does. */
const workflowOf = ({ id, parent, status }: Build): string => (status === 'queued' && parent ? parent : id);

export const noSuchBuild = (id: string): Problem =>
  new Problem(404, `There is no build "${id}"; GET /v1/builds lists the ones that this token sees.`);

export async function factsOf(records: BuildRecords): Promise<BuildFacts> {
  const facts = await records.facts();
  if (!facts) throw noSuchBuild(records.id);
  return facts;
}

export class Directory {
  private readonly kept = new LRUCache<string, BuildRecords>({ max: 500 });
  private readonly digests = new LRUCache<string, Digest>({ max: 20_000 });
  private readonly catalogs = new LRUCache<'all', CatalogEntry[]>({
    max: 1,
    ttl: FRESH_MS,
    ignoreFetchAbort: true,
    fetchMethod: () => readCatalog(this.store),
  });
  private readonly renewing = new Set<string>();
  private readonly inBackground = pLimit(2);

  constructor(
    private readonly store: Store,
    private readonly workflows: Workflows,
  ) {}

  private records(id: string): BuildRecords {
    const records = this.kept.get(id) ?? new BuildRecords(this.store, id);
    this.kept.set(id, records);
    return records;
  }

  /** Another team's build is missing just like one that never was. */
  async find(caller: Caller, id: string): Promise<BuildRecords | undefined> {
    const order = BuildId.safeParse(id).success && (await new BuildRecords(this.store, id).order.find());
    return order && sees(caller, order) ? this.records(id) : undefined;
  }

  async open(caller: Caller, id: string): Promise<BuildRecords> {
    const records = await this.find(caller, id);
    if (!records) throw noSuchBuild(id);
    return records;
  }

  async describe(records: BuildRecords): Promise<Build> {
    const build = await this.read(records, (id) => this.workflows.standing(id));
    if (!build) throw noSuchBuild(records.id);
    return build;
  }

  private async read(
    records: BuildRecords,
    standing: (workflow: string) => Promise<Standing>,
  ): Promise<Build | undefined> {
    const stored = await records.describe();
    const over = stored && !hasEnded(stored.status) && isOver(await standing(workflowOf(stored)), stored.createdAt);
    // The workflow may have published its last state and closed since the first read.
    const latest = over ? await records.describe() : stored;
    if (!latest) return undefined;
    const ended = hasEnded(latest.status);
    const build: Build =
      over && !ended ? { ...latest, status: 'failed', waitingFor: null, card: null, phase: null } : latest;
    // A workflow that Temporal ended can be reset, so only an end in the store is for ever.
    this.digests.set(records.id, digestOf(build), { ttl: ended ? 0 : over ? FAILED_MS : USABLE_MS });
    return build;
  }

  /** Whether all that will ever be recorded about the build is in the store. Cheap enough to poll. */
  async isComplete(records: BuildRecords, createdAt: string): Promise<boolean> {
    if (await records.summary.find()) return true;
    // One that is queued under a parent has no workflow yet, and asking would cache that past its start.
    if ((await this.digest(records.id))?.row.status === 'queued') return false;
    return isOver(await this.workflows.roughStanding(records.id), createdAt);
  }

  /** The builds that a caller sees, newest first. */
  async catalog(caller: Caller): Promise<CatalogEntry[]> {
    return (await this.catalogs.forceFetch('all')).filter((entry) => sees(caller, entry));
  }

  knownDigest(id: string): Digest | undefined {
    return this.digests.get(id);
  }

  /** Nothing for a build that is half stored or was just deleted. */
  async digest(id: string): Promise<Digest | undefined> {
    const known = this.knownDigest(id);
    if (!known) return this.readDigest(id);
    if (this.digests.getRemainingTTL(id) < USABLE_MS - FRESH_MS && !this.renewing.has(id)) {
      this.renewing.add(id);
      // If this fails the digest expires, and the next request meets the error itself.
      void this.inBackground(() => this.readDigest(id).catch(() => undefined)).then(() => this.renewing.delete(id));
    }
    return known;
  }

  private async readDigest(id: string): Promise<Digest | undefined> {
    // A walk through old builds must not push the running ones out of `kept`.
    const records = this.kept.get(id) ?? new BuildRecords(this.store, id);
    const build = await this.read(records, (workflow) => this.workflows.roughStanding(workflow));
    if (build && !hasEnded(build.status)) this.kept.set(id, records);
    return build && digestOf(build);
  }

  /** Drops the reads that no request waits for. */
  close(): void {
    this.inBackground.clearQueue();
  }

  /** For after a build was added or deleted. */
  forget(id: string): void {
    this.kept.delete(id);
    this.digests.delete(id);
    this.catalogs.clear();
  }
}
