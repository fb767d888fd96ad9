import type { z } from 'zod';
import { describeIssues, UserError } from '../domain/errors.js';
import type { Store } from '../store/store.js';

/** Raise this with any change that older records do not fit, and migrate them in `decode`. See docs/upgrading.md. */
export const FORMAT = 1;

const encode = (data: unknown): string => JSON.stringify({ format: FORMAT, data });

function decode<T>(key: string, bytes: Buffer, schema: z.ZodType<T>): T {
  const { format, data } = JSON.parse(bytes.toString()) as { format: number; data: unknown };
  if (format > FORMAT)
    throw new UserError(`${key} was stored by a newer autobuild (format ${format}); upgrade this one.`);
  const parsed = schema.safeParse(data);
  if (!parsed.success) throw new Error(`The stored record ${key} is damaged: ${describeIssues(parsed.error)}`);
  return parsed.data;
}

/** One typed JSON record in the store, with its format version. */
export class Document<T> {
  constructor(
    private readonly store: Store,
    private readonly key: string,
    private readonly schema: z.ZodType<T>,
  ) {}

  async find(): Promise<T | undefined> {
    const bytes = await this.store.get(this.key);
    return bytes && decode(this.key, bytes, this.schema);
  }

  /** For a record that must be there. */
  async read(): Promise<T> {
    const found = await this.find();
    if (found === undefined) throw new Error(`The stored record ${this.key} is missing.`);
    return found;
  }

  write(data: T): Promise<void> {
    return this.store.put(this.key, encode(data));
  }

  /** Whether the record now holds `data`. A write whose answer was lost and that is tried again still succeeds. */
  async create(data: T): Promise<boolean> {
    const text = encode(data);
    return (await this.store.create(this.key, text)) || (await this.store.get(this.key))?.toString() === text;
  }
}
