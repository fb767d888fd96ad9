import { randomBytes } from 'node:crypto';
import type { Store } from '../../store/store.js';
import { hashIn, type Git } from './git.js';

/** All that a checkpoint says about a workspace. */
export interface Contents {
  tree: string;
  /** Git has no way to hold these. */
  emptyFolders: string[];
  /** Files over the size limits. A restore in place leaves them alone. */
  leftOut: string[];
  /** The commit that the work builds on: where the agent's own repository starts on another worker. */
  basedOn: string | null;
}

/** One stored object: a line of JSON, then a git pack of what the piece before it lacks. */
interface Piece {
  id: string;
  commit: string;
}

export interface Checkpoint {
  contents: Contents;
  /** Counts up to `FULL_EVERY`, then starts again. */
  number: number;
  /** A full piece, then increments. The last is this checkpoint's own. */
  chain: Piece[];
}

const FULL_EVERY = 512;

/**
 * Checkpoint n builds on the one whose number is n without its lowest set bit. So a chain has at most ten pieces,
 * and yet half of all increments hold only one turn's changes.
 */
export function nextLink<T>(previous: { number: number; chain: T[] } | undefined): { number: number; base: T[] } {
  const number = previous ? (previous.number + 1) % FULL_EVERY : 0;
  const setBits = number.toString(2).replaceAll('0', '').length;
  return { number, base: previous?.chain.slice(0, setBits) ?? [] };
}

export const tipOf = (checkpoint: Checkpoint): Piece => checkpoint.chain.at(-1) as Piece;

const keyOf = (id: string): string => `checkpoints/${id}`;

/** `previous` must be durable, and its objects in the repository. */
export async function saveCheckpoint(
  git: Git,
  store: Store,
  contents: Contents,
  previous: Checkpoint | undefined,
): Promise<Checkpoint> {
  const { number, base } = nextLink(previous);
  const parent = base.at(-1)?.commit;
  const commit = hashIn(await git(['commit-tree', ...(parent ? ['-p', parent] : []), contents.tree], 'Checkpoint\n'));
  const range = parent ? `${commit}\n^${parent}\n` : `${commit}\n`;
  const pack = await git(['pack-objects', '--revs', '--thin', '--stdout', '-q'], range);
  // A random name, so that a worker that has lost the build cannot overwrite what its successor reads.
  const id = randomBytes(10).toString('hex');
  const checkpoint = { contents, number, chain: [...base, { id, commit }] };
  await store.put(keyOf(id), Buffer.concat([Buffer.from(`${JSON.stringify(checkpoint)}\n`), pack]));
  return checkpoint;
}

async function readPiece(store: Store, id: string): Promise<{ checkpoint: Checkpoint; pack: Buffer }> {
  const data = await store.get(keyOf(id));
  if (!data) throw new Error(`Checkpoint ${id} is not in the store.`);
  const end = data.indexOf('\n');
  return { checkpoint: JSON.parse(data.toString('utf8', 0, end)) as Checkpoint, pack: data.subarray(end + 1) };
}

/** Brings a checkpoint's objects into the repository, which already has those of `loaded`. */
export async function loadCheckpoint(git: Git, store: Store, id: string, loaded?: Checkpoint): Promise<Checkpoint> {
  if (loaded && tipOf(loaded).id === id) return loaded;
  const last = await readPiece(store, id);
  for (const [position, piece] of last.checkpoint.chain.entries()) {
    if (loaded?.chain[position]?.id === piece.id) continue;
    const { pack } = piece.id === id ? last : await readPiece(store, piece.id);
    await git(['index-pack', '--stdin', '--fix-thin'], pack);
  }
  return last.checkpoint;
}
