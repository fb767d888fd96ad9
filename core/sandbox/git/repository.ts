// The commits and checkpoints of a build, read and written with nothing but the store and git: no sandbox is needed.
import { open } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { UserError } from '../../domain/errors.js';
import type { Store } from '../../store/store.js';
import { loadCheckpoint } from './checkpoints.js';
import {
  commitIndex,
  indexedPaths,
  loadCommit,
  readCommitPack,
  removeFromIndex,
  writeCommitPack,
  writeTreeWithoutSecrets,
} from './commits.js';
import { EMPTY_TREE, hashIn, readablePath, splitPaths, type Git } from './git.js';
import { withScratch, type Scratch } from './scratch.js';

const STAT_FILES = 200;
const PATCH_BYTES = 200_000;
const SEARCHED_FILE_BYTES = 2 ** 20;
const LOCK_FILES = ['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'go.sum', '*.lock'];

const withCommit = <T>(store: Store, commit: string, action: (scratch: Scratch) => Promise<T>): Promise<T> =>
  withScratch(async (scratch) => {
    await loadCommit(scratch.git, store, commit);
    return action(scratch);
  });

interface TreeFile {
  path: string;
  hash: string;
  bytes: number;
}

async function filesOf(git: Git, commit: string): Promise<TreeFile[]> {
  return splitPaths(await git(['ls-tree', '-rz', '--long', commit])).map((entry) => {
    const [, , hash = '', bytes] = entry.split(/\s+/, 4);
    return { path: readablePath(entry.slice(entry.indexOf('\t') + 1)), hash, bytes: Number(bytes) };
  });
}

/** Writes a commit's files into an empty folder that no sandbox is using yet. */
export const checkOut = (store: Store, commit: string, folder: string): Promise<void> =>
  withCommit(store, commit, async ({ git }) => {
    await git([`--work-tree=${resolve(folder)}`, 'read-tree', '--reset', '-u', commit]);
  });

/** Both parts are bounded. The content of lock files and binaries is not in the patch. */
export const diffCommits = (store: Store, from: string | null, to: string): Promise<{ stat: string; patch: string }> =>
  withCommit(store, to, async ({ git, head }) => {
    if (from) await loadCommit(git, store, from);
    const diff = ['diff-tree', '-r', '--find-renames', from ?? EMPTY_TREE, to];
    const stat = await git([...diff, `--stat=160,120,${STAT_FILES}`, '--stat-graph-width=20']);
    const withoutLocks = LOCK_FILES.map((name) => `:(exclude,glob)**/${name}`);
    const { output, cut } = await head(
      [...diff, '--patch', '--irreversible-delete', '--', ...withoutLocks],
      PATCH_BYTES,
    );
    const patch = (cut ? output.subarray(0, output.lastIndexOf('\n') + 1) : output)
      .toString()
      .replace(/^diff --git .*\n(?:[a-z].*\n)*Binary files .* differ\n/gm, '');
    const note = cut ? '[The patch is cut here. Read the remaining files themselves.]\n' : '';
    return { stat: stat.toString(), patch: patch + note };
  });

export const listFiles = (store: Store, commit: string): Promise<string[]> =>
  withCommit(store, commit, async ({ git }) => (await filesOf(git, commit)).map(({ path }) => path));

/** A symbolic link is never followed: its content is the path that it names. */
export const readCommitFile = (store: Store, commit: string, path: string): Promise<Buffer | undefined> =>
  withCommit(store, commit, async ({ git }) => {
    const file = (await filesOf(git, commit)).find((candidate) => candidate.path === path);
    return file && git(['cat-file', 'blob', file.hash]);
  });

/** The distinct whole matches, sorted, in the commit's text files of up to 1 MB. */
export const searchCommit = (store: Store, commit: string, regex: RegExp): Promise<string[]> =>
  withCommit(store, commit, async ({ git }) => {
    const files = (await filesOf(git, commit)).filter(({ bytes }) => bytes <= SEARCHED_FILE_BYTES);
    const contents = await git(['cat-file', '--batch='], files.map(({ hash }) => `${hash}\n`).join(''));
    const everywhere = new RegExp(regex, `${regex.flags.replace('g', '')}g`);
    const matches = new Set<string>();
    let offset = 0;
    for (const { bytes } of files) {
      // Each file comes between two newlines.
      const content = contents.subarray(offset + 1, offset + 1 + bytes);
      offset += bytes + 2;
      if (!content.includes(0)) for (const [match] of content.toString().matchAll(everywhere)) matches.add(match);
    }
    return [...matches].sort();
  });

function checkPath(path: string): void {
  if (path.includes('\0') || path.split('/').some((part) => /^(\.{0,2}|\.git)$/i.test(part))) {
    throw new UserError(
      `${JSON.stringify(path)} cannot be a file of the app: give a relative path with no ".", ".." or ".git" in it.`,
    );
  }
}

interface NewCommit {
  parent: string | null;
  /** Added or replaced, whatever `.gitignore` says; only `.env` secrets are dropped. */
  files: Record<string, string | Buffer>;
  /** Removed before `files` are added. */
  removeFolders?: string[];
  message: string;
}

export async function addCommit(
  store: Store,
  { parent, files, removeFolders = [], message }: NewCommit,
): Promise<string> {
  Object.keys(files).forEach(checkPath);
  return withScratch(async ({ git }) => {
    if (parent) await loadCommit(git, store, parent);
    await git(['read-tree', parent ?? EMPTY_TREE]);
    const prefixes = removeFolders.map((folder) => folder.replace(/\/*$/, '/'));
    const isRemoved = (path: string): boolean => prefixes.some((prefix) => readablePath(path).startsWith(prefix));
    await removeFromIndex(git, (await indexedPaths(git)).filter(isRemoved));

    // One run of fast-import stores every file and prints its hash.
    const blobs = Object.values(files).flatMap((content) => [
      `blob\nmark :1\ndata ${Buffer.byteLength(content)}\n`,
      content,
      '\nget-mark :1\n',
    ]);
    const stream = Buffer.concat(blobs.map((part) => Buffer.from(part)));
    const hashes = hashIn(await git(['fast-import', '--quiet'], stream)).split('\n');
    const entries = Object.keys(files).map((path, index) => `100644 ${hashes[index]}\t${path}\0`);
    await git(['update-index', '-z', '--index-info'], entries.join(''));
    return commitIndex(git, store, parent, message);
  });
}

/** A tar.gz of the files, with no top folder and no `.env` secrets. */
export const archive = (store: Store, source: { commit: string } | { checkpoint: string }): Promise<Readable> =>
  withScratch(async ({ git, folder }) => {
    if ('commit' in source) await loadCommit(git, store, source.commit);
    const tree =
      'commit' in source ? source.commit : (await loadCheckpoint(git, store, source.checkpoint)).contents.tree;
    await git(['read-tree', tree]);
    const file = join(folder, 'source.tar.gz');
    await git(['-c', 'tar.umask=022', 'archive', `--output=${file}`, await writeTreeWithoutSecrets(git)]);
    // An open file outlives its folder, so nothing is left behind however the download ends.
    return (await open(file)).createReadStream();
  });

/** A file for `git clone`, with the whole history on `main`. A bundle is a list of references, then a pack. */
export async function bundleOf(store: Store, commit: string): Promise<Buffer> {
  const references = `# v2 git bundle\n${commit} HEAD\n${commit} refs/heads/main\n\n`;
  return Buffer.concat([Buffer.from(references), await readCommitPack(store, commit)]);
}

/** Copies a commit with its history. Only that commit can be asked for by its hash afterwards. */
export async function copyCommit(fromStore: Store, toStore: Store, commit: string): Promise<void> {
  await writeCommitPack(toStore, commit, await readCommitPack(fromStore, commit));
}
