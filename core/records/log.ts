import type { z } from 'zod';
import type { Store } from '../store/store.js';
import { Document } from './document.js';

const READS_AT_ONCE = 32;

/** An append-only list in the store. Entries are numbered from 0 without gaps, and none is ever replaced. */
export class Log<T> {
  private known = 0;
  private appending: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly folder: string,
    private readonly schema: z.ZodType<T>,
  ) {}

  private key(index: number): string {
    return `${this.folder}/${String(index).padStart(7, '0')}.json`;
  }

  at(index: number): Document<T> {
    return new Document(this.store, this.key(index), this.schema);
  }

  /** One read when nothing was added since the last call, and logarithmic otherwise; never a listing. */
  async length(): Promise<number> {
    const has = async (index: number): Promise<boolean> => !!(await this.store.get(this.key(index)));
    let low = this.known;
    let high = low;
    for (let stride = 1; await has(high); stride *= 2) {
      low = high + 1;
      high += stride;
    }
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (await has(middle)) low = middle + 1;
      else high = middle;
    }
    this.known = Math.max(this.known, low);
    return low;
  }

  async last(): Promise<T | undefined> {
    const length = await this.length();
    return length ? this.at(length - 1).read() : undefined;
  }

  async slice(from = 0, to?: number): Promise<T[]> {
    const end = to ?? (await this.length());
    const entries: T[] = [];
    for (let start = from; start < end; start += READS_AT_ONCE) {
      const batch = Array.from({ length: Math.min(READS_AT_ONCE, end - start) }, (_, at) => this.at(start + at).read());
      entries.push(...(await Promise.all(batch)));
    }
    return entries;
  }

  /** Adds an entry at the end, whoever else is adding some, and gives its index. */
  append(entry: T): Promise<number> {
    const appended = this.appending.then(async () => {
      let index = await this.length();
      while (!(await this.at(index).create(entry))) index = await this.length();
      this.known = Math.max(this.known, index + 1);
      return index;
    });
    this.appending = appended.catch(() => undefined);
    return appended;
  }
}
