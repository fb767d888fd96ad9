// The lists of all builds and of all batches. Names alone say when a build began and whose it is, so paging needs one listing and no reads.
import type { Order } from '../domain/request.js';
import type { Store } from '../store/store.js';

export type CatalogEntry = Pick<Order, 'id' | 'team' | 'createdAt'>;

type Catalog = 'catalog' | 'batch-catalog';

const keyOf = ({ id, team, createdAt }: CatalogEntry, catalog: Catalog = 'catalog'): string =>
  `${catalog}/${Date.parse(createdAt)}.${team}.${id}`;

export const addToCatalog = (store: Store, entry: CatalogEntry, catalog?: Catalog): Promise<void> =>
  store.put(keyOf(entry, catalog), '');

export const removeFromCatalog = (store: Store, entry: CatalogEntry): Promise<void> => store.remove(keyOf(entry));

/** Newest first. */
export async function readCatalog(store: Store, catalog: Catalog = 'catalog'): Promise<CatalogEntry[]> {
  return (await store.list(catalog)).reverse().map((name) => {
    const [time, team = '', id = ''] = name.split('.');
    return { id, team, createdAt: new Date(Number(time)).toISOString() };
  });
}
