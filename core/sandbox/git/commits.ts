import type { Store } from '../../store/store.js';
import { hashIn, joinPaths, splitPaths, type Git } from './git.js';
import { isSecret } from './paths.js';

// A commit is stored as one pack with its whole history: named by its hash, written once, and needing nothing else.
function keyOf(commit: string): string {
  if (!/^[0-9a-f]{40}$/.test(commit)) throw new Error(`Not a commit hash: ${commit}`);
  return `commits/${commit}.pack`;
}

export async function readCommitPack(store: Store, commit: string): Promise<Buffer> {
  const pack = await store.get(keyOf(commit));
  if (!pack) throw new Error(`Commit ${commit} is not in the store.`);
  return pack;
}

export async function writeCommitPack(store: Store, commit: string, pack: Buffer): Promise<void> {
  await store.create(keyOf(commit), pack);
}

export async function loadCommit(git: Git, store: Store, commit: string): Promise<void> {
  await git(['index-pack', '--stdin'], await readCommitPack(store, commit));
}

export async function removeFromIndex(git: Git, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const entries = paths.map((path) => `0 ${'0'.repeat(40)}\t${path}`);
  await git(['update-index', '-z', '--index-info'], joinPaths(entries));
}

export const indexedPaths = async (git: Git): Promise<string[]> => splitPaths(await git(['ls-files', '-z']));

/** Every tree that leaves the service is made here. */
export async function writeTreeWithoutSecrets(git: Git): Promise<string> {
  await removeFromIndex(git, (await indexedPaths(git)).filter(isSecret));
  return hashIn(await git(['write-tree']));
}

/** Commits the index to the store. The parent must be loaded. */
export async function commitIndex(git: Git, store: Store, parent: string | null, message: string): Promise<string> {
  const tree = await writeTreeWithoutSecrets(git);
  const text = `${message.replaceAll('\0', '').trim()}\n`;
  const commit = hashIn(await git(['commit-tree', ...(parent ? ['-p', parent] : []), tree], text));
  await writeCommitPack(store, commit, await git(['pack-objects', '--revs', '--stdout', '-q'], `${commit}\n`));
  return commit;
}
