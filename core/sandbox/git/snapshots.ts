import { removeFromIndex } from './commits.js';
import { failure, hashIn, isDiskFault, joinPaths, splitPaths } from './git.js';
import { LIMITS, withinLimits } from './limits.js';
import { listWorkspace, type ListedFile, type Listing } from './listing.js';
import { gitIn, type Shell } from './shell.js';

export interface Snapshot {
  tree: string;
  listing: Listing;
  leftOut: ListedFile[];
  copiedBytes: number;
}

/**
 * Turns the workspace into a git tree. Git never reads the workspace itself, where a nested repository could make it
 * run commands and a file that changes under it is fatal: changed files are copied aside, and git reads the copies.
 */
export interface Snapshots {
  /** Afterwards the index holds the tree. */
  take(): Promise<Snapshot>;
}

// A file that has vanished or outgrown the limit since it was listed only adds a complaint to the output.
// `--recursive` keeps cp from waiting on a file that has turned into a pipe.
const COPY = `cd "$WORK"
trap '' XFSZ; ulimit -f ${LIMITS.fileBytes / 1024}
xargs -0 cp --recursive --no-dereference --remove-destination --parents -t "$STATE/copies" -- 2>&1 || [ $? = 123 ]`;

const LIST_COPIES = `find copies -type f,l -printf '%P\\0' || [ $? = 1 ]`;

const CLEAR_COPIES = 'rm -rf copies || { chmod -R u+rwx copies; rm -rf copies; }; mkdir copies';

const ADD_COPIES = `(cd copies; GIT_WORK_TREE=. exec git update-index --add --replace -z --stdin)
${CLEAR_COPIES}`;

const COPY_TRIES = 5;
const UNKNOWN = '';
const DATABASE = /(\.db|\.sqlite3?|-wal|-journal)$/;

/** A file that changed within one tick of the file system's clock could change again and keep its stamp. */
const isSettled = ({ changedAtMs }: ListedFile, listedAtMs: number): boolean =>
  listedAtMs - changedAtMs > (changedAtMs % 1000 === 0 ? 2000 : 25);

const withoutLogSuffix = (path: string): string => path.replace(/-(wal|journal)$/, '');

const pathsOf = (files: ListedFile[]): string[] => files.map(({ path }) => path);

export function createSnapshots(shell: Shell): Snapshots {
  const git = gitIn(shell);
  /** The files in the index, each with the stamp that it had when it was copied. */
  const stamps = new Map<string, string>();
  let tree: string | undefined;

  /** A copy of a SQLite file is sound, and fits the copy of its log, only if the file held still meanwhile. */
  async function databaseMoved(files: ListedFile[], changed: ListedFile[]): Promise<boolean> {
    const written = new Set(pathsOf(changed.filter(({ path }) => DATABASE.test(path))).map(withoutLogSuffix));
    const databases = files.filter(({ path }) => written.has(path));
    if (databases.length === 0) return false;
    const now = new Set((await listWorkspace(shell)).files.map(({ stamp }) => stamp));
    return databases.some(({ stamp }) => !now.has(stamp));
  }

  async function copyChanges(triesLeft: number) {
    const listedAtMs = Date.now();
    const listing = await listWorkspace(shell);
    const { kept, leftOut } = withinLimits(listing.files, LIMITS);
    const changed = kept.filter(({ path, stamp }) => stamps.get(path) !== stamp);
    const complaints = changed.length > 0 ? (await shell.run(COPY, joinPaths(pathsOf(changed)))).toString() : '';
    if (isDiskFault(complaints)) throw failure('Copying the workspace', complaints);
    if (triesLeft > 1 && (await databaseMoved(kept, changed))) {
      await shell.run(CLEAR_COPIES);
      return copyChanges(triesLeft - 1);
    }
    return { listedAtMs, listing, kept, leftOut, changed };
  }

  /** A file that could not be copied keeps its last version, and is tried again next time. */
  async function addCopies(changed: ListedFile[], listedAtMs: number): Promise<void> {
    const present = new Set(splitPaths(await shell.run(LIST_COPIES)));
    const copied = changed.filter(({ path }) => present.has(path));
    await shell.run(ADD_COPIES, joinPaths(pathsOf(copied)));
    // Cloned, because a slice of a string would keep the whole listing that it came from in memory.
    for (const file of copied) {
      stamps.set(structuredClone(file.path), isSettled(file, listedAtMs) ? structuredClone(file.stamp) : UNKNOWN);
    }
  }

  return {
    async take() {
      if (!tree) await shell.run(CLEAR_COPIES);
      const { listedAtMs, listing, kept, leftOut, changed } = await copyChanges(COPY_TRIES);
      const present = new Set(pathsOf(kept));
      const gone = [...stamps.keys()].filter((path) => !present.has(path));
      await removeFromIndex(git, gone);
      for (const path of gone) stamps.delete(path);
      if (changed.length > 0) await addCopies(changed, listedAtMs);
      if (!tree || gone.length + changed.length > 0) tree = hashIn(await git(['write-tree']));
      return { tree, listing, leftOut, copiedBytes: changed.reduce((sum, file) => sum + file.bytes, 0) };
    },
  };
}
