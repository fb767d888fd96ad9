// Gets a build's git repository out of the service. Nothing that exists is ever overwritten.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { access, appendFile, constants, lstat, mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import type { ApiClient } from '../api/client.js';
import type { Build } from '../core/domain/build.js';
import { messageOf, UserError } from '../core/domain/errors.js';
import { oneLine } from '../core/domain/text.js';

const REPORT = 'autobuild-report.html';
const NAME_WORDS = 5;

const exists = (path: string): Promise<boolean> => lstat(path).then(Boolean, () => false);

async function assertWritable(folder: string): Promise<void> {
  if (!(await exists(folder))) return assertWritable(dirname(folder));
  // The dot makes a file in the way an error.
  await access(`${folder}/.`, constants.W_OK).catch(() => {
    throw new UserError(`${folder} is not a folder that you can write to; name another.`);
  });
}

const isFree = async (folder: string): Promise<boolean> =>
  !(await exists(folder)) || (await readdir(folder).catch(() => undefined))?.length === 0;

/** Refuses a folder that the app could not be written to. Without one, that is a new folder in the current one. */
export async function checkFolder(folder: string | undefined): Promise<void> {
  await assertWritable(resolve(folder ?? '.'));
  if (folder !== undefined && !(await isFree(resolve(folder)))) {
    throw new UserError(`${resolve(folder)} is not empty; name a new or empty folder.`);
  }
}

export function folderNameFor({ title, id }: Pick<Build, 'title' | 'id'>): string {
  const words = title.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]{0,11}/gu);
  return words?.slice(0, NAME_WORDS).join('-') ?? id;
}

/** The folder that was asked for or, if there is none or it has been taken, the first free one of a like name. */
export async function freeFolder(build: Build, wanted?: string): Promise<string> {
  const first = resolve(wanted ?? folderNameFor(build));
  let folder = first;
  for (let count = 2; !(await isFree(folder)); count++) folder = `${first}-${count}`;
  return folder;
}

/** `failure` holds WHY where git's own words go. git asks for credentials on the terminal itself. */
async function git(failure: string, args: string[]): Promise<void> {
  const child = spawn('git', args, { stdio: ['ignore', 'ignore', 'pipe'] });
  const [said, [code]] = await Promise.all([text(child.stderr), once(child, 'close')]).catch((error: unknown) => {
    throw new UserError(`git cannot be run (${messageOf(error)}); install it.`);
  });
  if (code !== 0) throw new UserError(failure.replace('WHY', () => oneLine(said.replace(/^hint:.*/gm, ''), 400)));
}

async function withBundle(api: ApiClient, id: string, use: (bundle: string) => Promise<void>): Promise<void> {
  const bytes = await bytesOf(api.bundle(id));
  const scratch = await mkdtemp(join(tmpdir(), 'autobuild-export-'));
  try {
    await writeFile(join(scratch, 'source.bundle'), bytes);
    await use(join(scratch, 'source.bundle'));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

const bytesOf = async (download: Promise<Blob>): Promise<Buffer> => Buffer.from(await (await download).arrayBuffer());

const NOT_WRITTEN = 'git could not write the repository (WHY); export the build to another folder.';

export const cloneInto = (api: ApiClient, id: string, folder: string): Promise<void> =>
  withBundle(api, id, async (bundle) => {
    await git(NOT_WRITTEN, ['clone', '--quiet', '--origin=origin', '--branch=main', '--', bundle, folder]);
    await git(NOT_WRITTEN, ['-C', folder, 'remote', 'remove', 'origin']);
  });

/** Never forced, so a branch that has other commits is refused. */
export const pushTo = (api: ApiClient, id: string, url: string, branch: string): Promise<void> =>
  withBundle(api, id, async (bundle) => {
    const bare = join(dirname(bundle), 'bare');
    await git(NOT_WRITTEN, ['clone', '--quiet', '--bare', '--', bundle, bare]);
    const failure = 'git could not push (WHY); check the address and your credentials, or name a new --branch.';
    await git(failure, ['--git-dir', bare, 'push', '--quiet', '--', url, `main:refs/heads/${branch}`]);
  });

export async function saveReport(api: ApiClient, id: string, file: string): Promise<void> {
  await writeFile(file, await bytesOf(api.report(id)), { flag: 'wx' }).catch((error: NodeJS.ErrnoException) => {
    const problem = error.code === 'EEXIST' ? 'exists already' : `cannot be written (${error.code})`;
    throw new UserError(`${file} ${problem}; name another file.`);
  });
}

/** Puts the report beside the code, where git does not see it. Gives its path. */
export async function addReport(api: ApiClient, id: string, folder: string): Promise<string> {
  await saveReport(api, id, join(folder, REPORT));
  await mkdir(join(folder, '.git/info'), { recursive: true });
  await appendFile(join(folder, '.git/info/exclude'), `\n/${REPORT}\n`);
  return join(folder, REPORT);
}
