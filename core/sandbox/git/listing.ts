import { splitPaths } from './git.js';
import { CACHE_FOLDERS, DEPENDENCY_FOLDERS, foldersOf, MARKER_FILE } from './paths.js';
import type { Shell } from './shell.js';

export interface ListedFile {
  path: string;
  bytes: number;
  changedAtMs: number;
  /** Differs after any change to the file: no program can set the inode's change time back. */
  stamp: string;
}

/** What is in a workspace, apart from dependencies, caches and git's own folders. */
export interface Listing {
  /** Readable files, and symbolic links. */
  files: ListedFile[];
  folders: string[];
  emptyFolders: string[];
  /** Sockets, pipes and unreadable files. */
  others: string[];
  hasDependencies: boolean;
}

const named = (names: string[]): string => `\\( ${names.map((name) => `-name ${name}`).join(' -o ')} \\)`;

/** The start of a `find` expression that passes over what is not the agent's own work. */
export const PASS_OVER = `\\( -iname .git -o ${named([...DEPENDENCY_FOLDERS, ...CACHE_FOLDERS])} \\) -prune`;

// find exits with 1 when a file vanishes or a folder is closed to it, and has listed all the rest.
const SCAN = `[ -r "$WORK" -a -x "$WORK" ] || { mkdir -p "$WORK"; chmod u+rwx "$WORK"; }
cd "$WORK"
find . -mindepth 1 ${PASS_OVER} -printf 'x 0 0 0 0 %P\\0' -o -printf '%y %m %s %C@ %i %P\\0' || [ $? = 1 ]`;

const RECORD = /^(.) (\d+) (\d+) (\S+) \d+ /;
const OWNER_MAY_READ = 0o400;
/** Git refuses a symbolic link of this name. */
const NEVER_A_LINK = /(^|\/)\.gitmodules(\/|$)/i;

export async function listWorkspace(shell: Shell): Promise<Listing> {
  const records = splitPaths(await shell.run(SCAN));
  const pathOf = (record: string): string => record.replace(RECORD, '');
  const marked = new Set(
    records.filter((record) => MARKER_FILE.test(record)).map((record) => pathOf(record).replace(MARKER_FILE, '')),
  );
  const listing: Listing = { files: [], folders: [], emptyFolders: [], others: [], hasDependencies: false };
  const parents = new Set<string>();
  for (const record of records) {
    const [stamp = '', type, mode = '', bytes, changedAt] = RECORD.exec(record) ?? [];
    const path = record.slice(stamp.length);
    if (type === 'x') {
      listing.hasDependencies ||= DEPENDENCY_FOLDERS.includes(path.slice(path.lastIndexOf('/') + 1));
    } else if (marked.size > 0 && foldersOf(`${path}/`).some((folder) => marked.has(folder))) {
      continue;
    } else if (type === 'd') {
      listing.folders.push(path);
    } else if (type === 'f' ? parseInt(mode, 8) & OWNER_MAY_READ : type === 'l' && !NEVER_A_LINK.test(path)) {
      listing.files.push({ path, bytes: Number(bytes), changedAtMs: Number(changedAt) * 1000, stamp });
      parents.add(path.slice(0, Math.max(0, path.lastIndexOf('/'))));
    } else {
      listing.others.push(path);
    }
  }
  const inUse = new Set([...parents].flatMap((parent) => foldersOf(`${parent}/`)));
  // A name that changed during the scan can be listed both as a link and as a folder; copying would follow the link.
  listing.files = listing.files.filter(({ path }) => !inUse.has(path));
  listing.emptyFolders = listing.folders.filter((folder) => !inUse.has(folder)).sort();
  return listing;
}
