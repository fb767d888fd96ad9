import { randomUUID } from 'node:crypto';
import type { ModelSpec } from '../domain/models.js';
import {
  type CallSize,
  committedUsd,
  costOf,
  fitCall,
  mergeLines,
  NOTHING_SPENT,
  type Spend,
  type SpendLine,
} from '../domain/spend.js';
import { dollars } from '../domain/text.js';
import type { BuildRecords } from '../records/build-records.js';
import { Displaced } from './stops.js';

export interface Reservation {
  maxTokens: number;
  usd: number;
}

export interface LedgerTerms {
  /** Orders attempts in time. One with a lower rank than the holder's is refused. */
  rank: number;
  budgetUsd: number;
  warnUsd: number;
  onWarning?: () => void;
}

const PULSE_MS = 1000;
/** A process whose timers are this late was frozen, not working. */
const FROZEN_MS = 5000;

/**
 * A build's money and working time, held by one attempt. Every change is the next entry of a create-if-absent log, so an
 * attempt that was displaced fails at its reservation, before it can spend.
 */
export class Ledger {
  readonly holder = randomUUID();
  private writing: Promise<unknown> = Promise.resolve();
  private workingSince = performance.now();
  private idleWaits = 0;
  private pulseAt = performance.now();
  private pulse?: NodeJS.Timeout;

  private constructor(
    private readonly records: BuildRecords,
    private readonly terms: LedgerTerms,
    private totals: Spend,
    private nextIndex: number,
  ) {}

  static async claim(records: BuildRecords, terms: LedgerTerms): Promise<Ledger> {
    for (;;) {
      const length = await records.ledger.length();
      const last = length ? await records.ledger.at(length - 1).read() : undefined;
      if (last && last.rank > terms.rank) throw new Displaced();
      const before = last ?? NOTHING_SPENT;
      // Whatever is still reserved belongs to a call whose worker died.
      const ledger = new Ledger(
        records,
        terms,
        { ...before, heldUsd: before.heldUsd + before.reservedUsd, reservedUsd: 0 },
        length,
      );
      if (!(await ledger.tryToWrite())) continue;
      ledger.pulse = setInterval(() => ledger.skipFrozenTime(), PULSE_MS).unref();
      return ledger;
    }
  }

  private skipFrozenTime(): void {
    const now = performance.now();
    if (now - this.pulseAt > FROZEN_MS) this.workingSince = Math.min(now, this.workingSince + now - this.pulseAt);
    this.pulseAt = now;
  }

  get spend(): Spend {
    this.skipFrozenTime();
    const working = this.idleWaits ? 0 : performance.now() - this.workingSince;
    return { ...this.totals, workedMs: Math.max(0, this.totals.workedMs + working) };
  }

  /** Waits for something that is not work, such as the end of an outage. */
  async idle<T>(waiting: Promise<T>): Promise<T> {
    this.totals = this.spend;
    this.idleWaits++;
    try {
      return await waiting;
    } finally {
      this.idleWaits--;
      this.workingSince = performance.now();
    }
  }

  /** Takes back time that turned out not to be work, such as a call that stalled. */
  forget(ms: number): void {
    this.totals.workedMs -= ms;
  }

  /** Sets aside a call's worst case, with fewer output tokens if need be. Nothing if even that does not fit. */
  async reserve(spec: ModelSpec, size: CallSize): Promise<Reservation | undefined> {
    const fit = fitCall(spec, size, this.terms.budgetUsd - committedUsd(this.totals));
    if (!fit) return undefined;
    this.totals.reservedUsd += fit.usd;
    const askedAt = performance.now();
    await this.write();
    // After a freeze, the write shows only that this attempt held the build before it.
    if (performance.now() - askedAt > FROZEN_MS) await this.write();
    return fit;
  }

  /** `brokeOff`: the call may have cost more than it reported, so the rest of its reservation stays held. */
  async settle(reservation: Reservation, reported: SpendLine[], brokeOff: boolean): Promise<void> {
    const before = this.totals;
    const lines = mergeLines([...before.lines, ...reported]);
    const costUsd = costOf(lines);
    this.totals = {
      ...before,
      lines,
      costUsd,
      heldUsd: before.heldUsd + (brokeOff ? Math.max(0, reservation.usd - costOf(reported)) : 0),
      reservedUsd: Math.max(0, before.reservedUsd - reservation.usd),
    };
    await this.write();
    const { warnUsd, budgetUsd } = this.terms;
    if (before.costUsd < warnUsd && costUsd >= warnUsd) {
      const text = `The build has cost ${dollars(costUsd)}, past its warning at ${dollars(warnUsd)}; the cap is ${dollars(budgetUsd)}.`;
      await this.records.emit({ type: 'warning', costUsd, text });
      this.terms.onWarning?.();
    }
  }

  close(): Promise<void> {
    clearInterval(this.pulse);
    return this.write();
  }

  /** Records the working time so far. Throws `Displaced` if this attempt no longer holds the build. */
  async write(): Promise<void> {
    if (!(await this.tryToWrite())) throw new Displaced();
  }

  private tryToWrite(): Promise<boolean> {
    const written = this.writing.then(async () => {
      const entry = { ...this.spend, at: new Date().toISOString(), holder: this.holder, rank: this.terms.rank };
      const won = await this.records.ledger.at(this.nextIndex).create(entry);
      if (won) this.nextIndex++;
      return won;
    });
    this.writing = written.catch(() => undefined);
    return written;
  }
}
