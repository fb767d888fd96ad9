// A batch's money and slots. What ended builds used, plus the caps of started ones, never exceeds the total.
import type { BatchOrder, BatchState } from './batch.js';
import { dollars, plural } from './text.js';

type Ended = 'shipped' | 'abandoned' | 'failed';

export interface Member {
  id: string;
  team: string;
  capUsd: number;
  /** `waiting` is for a person, and holds no slot. */
  status: 'queued' | 'running' | 'waiting';
  costUsd?: number;
  heldUsd?: number;
  /** Its wait ends by a rule if nobody answers. */
  ruled?: boolean;
  /** A higher cap that was refused. It is set aside as soon as it fits, before any queued build can take the money. */
  askedUsd?: number;
}

/** How a build stands, as read from its records. */
export interface MemberReport {
  id: string;
  status: 'running' | 'waiting' | Ended;
  costUsd: number;
  heldUsd: number;
  ruled?: boolean;
}

/** Plain data, so that it can cross into a fresh history. A build that has ended is only a part of the sums. */
export interface PoolData {
  totalUsd: number;
  concurrency: number;
  members: Member[];
  ended: Record<Ended | 'costUsd' | 'heldUsd', number>;
  abandoned: boolean;
}

export const newPool = ({ totalUsd, concurrency, members }: BatchOrder): PoolData => ({
  totalUsd,
  concurrency,
  members: members.map((member) => ({ ...member, status: 'queued' })),
  ended: { shipped: 0, abandoned: 0, failed: 0, costUsd: 0, heldUsd: 0 },
  abandoned: false,
});

/** Three caps of $0.10 must fit in $0.30, which binary fractions alone deny. */
const ROUNDING_USD = 1e-9;

const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);
const fits = (usd: number, freeUsd: number): boolean => usd <= freeUsd + ROUNDING_USD;

export class Pool {
  constructor(readonly data: PoolData) {}

  find(id: string): Member | undefined {
    return this.data.members.find((member) => member.id === id);
  }

  private having(status: Member['status']): Member[] {
    return this.data.members.filter((member) => member.status === status);
  }

  get queued(): Member[] {
    return this.having('queued');
  }

  /** The one that was reported on longest ago comes first. */
  get started(): Member[] {
    return this.data.members.filter(({ status }) => status !== 'queued');
  }

  get freeUsd(): number {
    const { totalUsd, ended } = this.data;
    return Math.max(0, totalUsd - ended.costUsd - ended.heldUsd - sum(this.started.map(({ capUsd }) => capUsd)));
  }

  /** Sets aside the caps of the builds that may start now, and gives those. */
  admit(): Member[] {
    if (this.data.abandoned) return [];
    for (const { id, askedUsd } of this.started) if (askedUsd) this.raiseCap(id, askedUsd);
    const admitted: Member[] = [];
    for (let next = this.nextToStart(); next; next = this.nextToStart()) {
      next.status = 'running';
      admitted.push(next);
    }
    return admitted;
  }

  /** The first that fits, of the team with the fewest running. */
  private nextToStart(): Member | undefined {
    const running = this.having('running');
    if (running.length >= this.data.concurrency) return undefined;
    const loads = new Map<string, number>();
    for (const { team } of running) loads.set(team, (loads.get(team) ?? 0) + 1);
    const { freeUsd } = this;
    return this.queued
      .filter(({ capUsd }) => fits(capUsd, freeUsd))
      .sort((a, b) => (loads.get(a.team) ?? 0) - (loads.get(b.team) ?? 0))[0];
  }

  /** Says why not, or nothing once that much is set aside for the build. Asking twice takes no more than asking once. */
  raiseCap(id: string, capUsd: number): string | undefined {
    const member = this.started.find((started) => started.id === id);
    if (!member) return 'its batch no longer counts it as started';
    const { freeUsd } = this;
    const moreUsd = capUsd - member.capUsd;
    if (!fits(moreUsd, freeUsd)) {
      member.askedUsd = capUsd;
      const wanted = this.totalWith(moreUsd);
      return `a cap of ${dollars(capUsd)} takes ${dollars(moreUsd)} more from its batch, which has ${dollars(freeUsd)} free; raise the batch's total to ${wanted}, then retry`;
    }
    member.capUsd = Math.max(member.capUsd, capUsd);
    member.askedUsd = undefined;
    return undefined;
  }

  /** The least total, in whole cents, at which `usd` would be free. */
  private totalWith(usd: number): string {
    return dollars(Math.ceil((this.data.totalUsd - this.freeUsd + usd - ROUNDING_USD / 2) * 100) / 100);
  }

  /** A build that has ended gives back what it did not use. A second report of its end changes nothing. */
  record({ id, status, costUsd, heldUsd, ruled }: MemberReport): void {
    const { members, ended } = this.data;
    const member = this.find(id);
    if (!member) return;
    members.splice(members.indexOf(member), 1);
    if (status === 'running' || status === 'waiting') {
      members.push({
        ...member,
        status,
        costUsd,
        heldUsd,
        ruled,
        askedUsd: status === 'waiting' ? member.askedUsd : undefined,
      });
      return;
    }
    ended[status] += 1;
    ended.costUsd += costUsd;
    ended.heldUsd += heldUsd;
  }

  private standing(): Pick<BatchState, 'status' | 'waitingFor' | 'text'> {
    const { members, abandoned } = this.data;
    const goes = (status: BatchState['status'], text: string) => ({ status, waitingFor: null, text });
    if (!members.length)
      return abandoned ? goes('abandoned', 'The batch was abandoned.') : goes('finished', 'Every build has ended.');
    if (abandoned) return goes('running', 'The batch is being abandoned.');
    if (this.having('running').length || this.nextToStart()) return goes('running', 'The batch is running.');

    const caps = this.queued.map(({ capUsd }) => capUsd);
    if (!caps.length) {
      const text = `Nothing is left but ${plural(members.length, 'build')} waiting for a decision.`;
      return { status: 'waiting', waitingFor: 'builds', text };
    }
    const smallest = Math.min(...caps);
    const other = this.started.length ? 'ship or abandon a waiting build' : 'abandon the batch';
    const text =
      `Nothing more fits: ${dollars(this.freeUsd)} is free, and the smallest cap of ${plural(caps.length, 'queued build')} is ${dollars(smallest)}. ` +
      `Raise the total (${this.totalWith(smallest)} starts one, ${this.totalWith(sum(caps))} all), or ${other}.`;
    return { status: 'waiting', waitingFor: 'budget', text };
  }

  get state(): BatchState {
    const { totalUsd, ended } = this.data;
    const { costUsd, heldUsd, ...endings } = ended;
    const count = (status: Member['status']): number => this.having(status).length;
    const standing = this.standing();
    return {
      ...standing,
      needsPerson: standing.status === 'waiting' && !this.started.some(({ ruled }) => ruled),
      counts: { queued: count('queued'), running: count('running'), waiting: count('waiting'), ...endings },
      totalUsd,
      costUsd: costUsd + sum(this.started.map((member) => member.costUsd ?? 0)),
      heldUsd: heldUsd + sum(this.started.map((member) => member.heldUsd ?? 0)),
      freeUsd: this.freeUsd,
    };
  }
}

/** "3 queued, 2 running. Spent $1.20 of $50.00." */
export function progressText({ counts, costUsd, totalUsd }: BatchState): string {
  const parts = Object.entries(counts).flatMap(([status, count]) => (count ? [`${count} ${status}`] : []));
  return `${parts.join(', ')}. Spent ${dollars(costUsd)} of ${dollars(totalUsd)}.`;
}
