import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { Store } from '../../store/store.js';
import type { Confine, Workspace } from '../contract.js';
import { loadCheckpoint, saveCheckpoint, tipOf, type Checkpoint, type Contents } from './checkpoints.js';
import { commitIndex, indexedPaths, loadCommit, removeFromIndex } from './commits.js';
import { createRepository, EMPTY_TREE, hashIn, joinPaths, outageIfDisk, splitPaths, type Git } from './git.js';
import { explainLeftOut, LIMITS } from './limits.js';
import { createOwnRepository, hasOwnRepository, SPARE_INDEX, unlockFolders, writeDifferences } from './restore.js';
import { gitIn, openShell, type Shell } from './shell.js';
import { createSnapshots, type Snapshots } from './snapshots.js';

interface WorkspaceOptions {
  folder: string;
  /** Scratch space that no agent can see. Nothing in it needs to survive. */
  stateFolder: string;
  store: Store;
  confine: Confine;
}

/** A shell and the repository that it works on. All of it is a cache, thrown away after any failure. */
interface Session {
  shell: Shell;
  git: Git;
  snapshots: Snapshots;
  /** The last checkpoint that was stored or restored. The repository has its objects. */
  latest?: Checkpoint;
  /** Roughly what the repository has gained since it was last swept. */
  garbageBytes: number;
}

/** Lists of names are stored whole with every checkpoint. */
const MOST_NAMES = 1000;

const SWEEP_AT_BYTES = 64 * 2 ** 20;
/** What a checkpoint's commit and trees are taken to weigh, so that small ones are swept too. */
const CHECKPOINT_BYTES = SWEEP_AT_BYTES / 256;

async function sweep(session: Session, latest: Checkpoint): Promise<void> {
  await session.shell.run(`git update-ref refs/latest ${tipOf(latest).commit}; git repack -adq; git prune`);
  session.garbageBytes = 0;
}

/** Which of the spare index's files its own `.gitignore` files exclude. */
async function ignoredPaths(shell: Shell): Promise<string[]> {
  const rules = (await indexedPaths(gitIn(shell, SPARE_INDEX))).filter((path) => /(^|\/)\.gitignore$/.test(path));
  const script = `rm -rf rules; mkdir rules; cd rules; export ${SPARE_INDEX} GIT_WORK_TREE=.
git checkout-index -z --stdin
git ls-files -z --cached --ignored --exclude-per-directory=.gitignore`;
  return splitPaths(await shell.run(script, joinPaths(rules)));
}

export function createWorkspace({ folder, stateFolder, store, confine }: WorkspaceOptions): Workspace {
  const inTurn = pLimit(1);
  let current: Session | undefined;
  let basedOn: string | null = null;
  let explained = new Set<string>();

  async function endSession(): Promise<void> {
    await current?.shell.close();
    current = undefined;
  }

  async function startSession(): Promise<Session> {
    await mkdir(folder, { recursive: true });
    await rm(join(stateFolder, 'repository'), { recursive: true, force: true });
    await rm(join(stateFolder, 'spare-index.lock'), { force: true });
    await createRepository(join(stateFolder, 'repository'));
    const shell = openShell(confine, folder, stateFolder);
    return { shell, git: gitIn(shell), snapshots: createSnapshots(shell), garbageBytes: 0 };
  }

  const withSession = <T>(action: (session: Session) => Promise<T>): Promise<T> =>
    inTurn(async () => {
      try {
        if (!current?.shell.isAlive()) current = await startSession();
        return await action(current);
      } catch (error) {
        await endSession();
        throw outageIfDisk(error);
      }
    });

  async function load(session: Session, from: Parameters<Workspace['restore']>[0]): Promise<Contents> {
    if (from && 'checkpoint' in from) {
      session.latest = await loadCheckpoint(session.git, store, from.checkpoint, session.latest);
      return session.latest.contents;
    }
    if (from) await loadCommit(session.git, store, from.commit);
    const tree = from ? hashIn(await session.git(['rev-parse', `${from.commit}^{tree}`])) : EMPTY_TREE;
    return { tree, emptyFolders: [], leftOut: [], basedOn: from?.commit ?? null };
  }

  async function checkpoint(session: Session) {
    const { tree, listing, leftOut, copiedBytes } = await session.snapshots.take();
    // Cloned, so as not to keep the whole listing that these paths are slices of.
    const contents = structuredClone({
      tree,
      emptyFolders: listing.emptyFolders.slice(0, MOST_NAMES),
      leftOut: leftOut
        .map(({ path }) => path)
        .sort()
        .slice(0, MOST_NAMES),
      basedOn,
    });
    if (!session.latest || !isDeepStrictEqual(contents, session.latest.contents)) {
      session.latest = await saveCheckpoint(session.git, store, contents, session.latest);
      session.garbageBytes += copiedBytes + CHECKPOINT_BYTES;
      if (session.garbageBytes >= SWEEP_AT_BYTES) await sweep(session, session.latest);
    }
    const unexplained = leftOut.filter(({ path }) => !explained.has(path));
    explained = new Set(structuredClone(leftOut.map(({ path }) => path)));
    return {
      checkpoint: tipOf(session.latest).id,
      ...(unexplained.length > 0 && { leftOut: explainLeftOut(unexplained, LIMITS) }),
    };
  }

  return {
    folder,

    restore: (from) =>
      withSession(async (session) => {
        const { shell, git, snapshots } = session;
        const target = await load(session, from);
        await unlockFolders(shell);
        const snapshot = await snapshots.take();
        await writeDifferences(shell, snapshot, target);
        const resuming = from !== null && 'checkpoint' in from;
        if (!resuming || !(await hasOwnRepository(shell))) {
          if (resuming && target.basedOn) await loadCommit(git, store, target.basedOn);
          await createOwnRepository(shell, target.basedOn);
        }
        basedOn = target.basedOn;
        explained = new Set(target.leftOut);
        return { hasDependencies: snapshot.listing.hasDependencies };
      }),

    checkpoint: () => withSession(checkpoint),

    commit: ({ parent, message }) =>
      withSession(async ({ shell, snapshots }) => {
        const git = gitIn(shell, SPARE_INDEX);
        await git(['read-tree', (await snapshots.take()).tree]);
        await removeFromIndex(git, await ignoredPaths(shell));
        if (parent) await loadCommit(git, store, parent);
        basedOn = await commitIndex(git, store, parent, message);
        return basedOn;
      }),

    close: () => inTurn(endSession),
  };
}
