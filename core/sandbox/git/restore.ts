import type { Contents } from './checkpoints.js';
import { AUTHOR, joinPaths, splitPaths } from './git.js';
import { PASS_OVER } from './listing.js';
import { CACHE_FOLDERS, DEPENDENCY_FOLDERS, foldersOf } from './paths.js';
import { gitIn, quote, type Shell } from './shell.js';
import type { Snapshot } from './snapshots.js';

/** An index for passing use, so that the main one goes on describing the last snapshot. */
export const SPARE_INDEX = 'GIT_INDEX_FILE="$STATE/spare-index"';

/** Folders that an agent has closed to itself could be neither listed nor emptied. */
export async function unlockFolders(shell: Shell): Promise<void> {
  await shell.run(`mkdir -p "$WORK"; chmod u+rwx "$WORK"; cd "$WORK"
find . ${PASS_OVER} -o -type d ! -perm -u=rwx -exec chmod u+rwx {} \\; || [ $? = 1 ]`);
}

/** Changes only what differs between the workspace, as `current` saw it, and `target`. */
export async function writeDifferences(shell: Shell, current: Snapshot, target: Contents): Promise<void> {
  const git = gitIn(shell, SPARE_INDEX);
  const differing = async (filter: string): Promise<string[]> =>
    current.tree === target.tree
      ? []
      : splitPaths(
          await git(['diff-tree', '-r', '-z', '--name-only', `--diff-filter=${filter}`, current.tree, target.tree]),
        );
  const forEach = async (paths: string[], command: string): Promise<void> => {
    if (paths.length > 0) await shell.run(`cd "$WORK"; ${command}`, joinPaths(paths));
  };

  const spared = new Set(target.leftOut);
  const unsaved = [...current.listing.others, ...current.leftOut.map(({ path }) => path)];
  const unwanted = [...(await differing('D')), ...unsaved].filter((path) => !spared.has(path));
  await forEach(unwanted, 'xargs -0 rm -f --');

  // rmdir takes only what is empty, and so leaves every folder that holds wanted files or dependencies.
  const maybeEmpty = new Set([...current.listing.emptyFolders, ...unwanted.flatMap(foldersOf)]);
  for (const folder of target.emptyFolders) maybeEmpty.delete(folder);
  await forEach([...maybeEmpty].sort().reverse(), 'xargs -0 rmdir -- 2>/dev/null || [ $? = 123 ]');

  const wanted = await differing('AMT');
  if (wanted.length > 0) await git(['read-tree', target.tree]);
  await forEach(wanted, `${SPARE_INDEX} GIT_WORK_TREE=. git checkout-index --force -z --stdin`);

  const stillThere = new Set(current.listing.folders.filter((folder) => !maybeEmpty.has(folder)));
  const missing = target.emptyFolders.filter((folder) => !stillThere.has(folder));
  await forEach(missing, 'xargs -0 mkdir -p --');
}

export async function hasOwnRepository(shell: Shell): Promise<boolean> {
  const answer = await shell.run('cd "$WORK"; if [ ! -L .git -a -f .git/HEAD -a -d .git/objects ]; then echo yes; fi');
  return answer.length > 0;
}

/** Replaces the agent's own repository with one whose `main` is at `commit`, which must be loaded. */
export async function createOwnRepository(shell: Shell, commit: string | null): Promise<void> {
  const excluded = [...DEPENDENCY_FOLDERS, ...CACHE_FOLDERS, '.env'].join(' ');
  const history = `echo ${commit} | git pack-objects --revs --stdout -q | own index-pack --stdin
own update-ref refs/heads/main ${commit}
own -c core.protectNTFS=false read-tree main`;
  // It is made out of the agent's reach and moved in whole, so git never reads settings that the agent wrote.
  await shell.run(`own() { GIT_DIR="$STATE/own/.git" git "$@"; }
rm -rf own; mkdir own
own init --quiet --template= --initial-branch=main
own config user.name ${quote(AUTHOR.name)}
own config user.email ${quote(AUTHOR.email)}
mkdir own/.git/info; printf '%s\\n' ${excluded} >own/.git/info/exclude
${commit ? history : ''}
rm -rf "$WORK/.git" || { chmod -R u+rwx "$WORK/.git"; rm -rf "$WORK/.git"; }
mv -T own/.git "$WORK/.git"`);
}
