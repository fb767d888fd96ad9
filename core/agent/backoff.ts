import { setTimeout as sleep } from 'node:timers/promises';

const FIRST_GAP_MS = 500;
const LONGEST_GAP_MS = 30_000;

/**
 * Paces all of a worker's calls to one model. A failure opens a gap between calls and each success narrows it, so after a
 * rate limit builds come back one by one rather than all at once.
 */
export class Backoff {
  private gapMs = 0;
  private retryAt = 0;
  private lastStartAt = 0;
  private lastFailureAt = 0;

  get remainingMs(): number {
    return Math.max(0, Math.max(this.retryAt, this.lastStartAt + this.gapMs) - Date.now());
  }

  /** Resolves true when the caller may send, or false if that will not be before `deadline`. */
  async turn(deadline: number, signal: AbortSignal): Promise<boolean> {
    while (this.remainingMs > 0) {
      if (Math.max(this.retryAt, Date.now()) > deadline) return false;
      await sleep(Math.min(this.remainingMs, 250) + Math.random() * 25, undefined, { signal });
    }
    this.lastStartAt = Date.now();
    return true;
  }

  succeeded(): void {
    this.gapMs = this.gapMs > 50 ? this.gapMs / 4 : 0;
  }

  failed(startedAt: number, retryAfterMs = 0): void {
    // Calls that were in flight together tell of one fault, not of many.
    if (startedAt >= this.lastFailureAt) this.gapMs = Math.min(LONGEST_GAP_MS, Math.max(FIRST_GAP_MS, this.gapMs * 2));
    this.lastFailureAt = Date.now();
    this.retryAt = Math.max(this.retryAt, Date.now() + Math.max(retryAfterMs, this.gapMs));
  }
}
