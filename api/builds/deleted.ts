// What outlives a deleted build: its bill, which also shows that its id is spent.
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { z } from 'zod';
import { Build } from '../../core/domain/build.js';
import { Document } from '../../core/records/document.js';
import type { Store } from '../../core/store/store.js';

const Bill = Build.pick({ id: true, team: true, parent: true, createdAt: true, heldUsd: true, usage: true });
export type Bill = z.infer<typeof Bill>;

export class DeletedBuilds {
  private readonly read = new LRUCache<string, Bill>({
    max: 20_000,
    ignoreFetchAbort: true,
    fetchMethod: (id) => this.document(id).read(),
  });

  constructor(private readonly store: Store) {}

  private document(id: string): Document<Bill> {
    return new Document(this.store, `deleted/${id}`, Bill);
  }

  async add(build: Build): Promise<void> {
    await this.document(build.id).create(Bill.parse(build));
  }

  find(id: string): Promise<Bill | undefined> {
    return this.document(id).find();
  }

  async all(): Promise<Bill[]> {
    return pLimit(25).map(await this.store.list('deleted'), (id) => this.read.forceFetch(id));
  }
}
