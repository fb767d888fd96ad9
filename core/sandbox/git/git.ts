import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, Outage } from '../../domain/errors.js';

/** Runs git on one of our own bare repositories and gives its output. */
export type Git = (args: string[], input?: Buffer | string) => Promise<Buffer>;

export const AUTHOR = { name: 'autobuild', email: 'autobuild@localhost' };
export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

/** Nothing of the machine's git settings applies, and paths are bytes. */
export const gitEnv = (repository: string): Record<string, string> => ({
  GIT_DIR: repository,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_ATTR_NOSYSTEM: '1',
  LC_ALL: 'C',
});

// These repositories are caches of the store, so they need no fsync. Many run at once, so packing stays small.
const CONFIG = `[core]
  bare = true
  fsync = none
  looseCompression = 1
  bigFileThreshold = 16m
  protectNTFS = false
  protectHFS = false
  quotePath = false
[gc]
  auto = 0
[pack]
  threads = 1
  windowMemory = 32m
[repack]
  writeBitmaps = false
[user]
  name = ${AUTHOR.name}
  email = ${AUTHOR.email}
`;

/** Outranks every `.gitattributes`, which could otherwise change bytes, or hide files from an archive or a diff. */
const ATTRIBUTES = '* -text -crlf !eol -filter -ident -working-tree-encoding -export-ignore -export-subst !diff\n';

export async function createRepository(repository: string): Promise<void> {
  await Promise.all(['objects', 'refs', 'info'].map((name) => mkdir(join(repository, name), { recursive: true })));
  const files = { HEAD: 'ref: refs/heads/main\n', config: CONFIG, 'info/attributes': ATTRIBUTES };
  await Promise.all(Object.entries(files).map(([name, text]) => writeFile(join(repository, name), text)));
}

// As git, cp and Node word them, and not as part of a quoted file name.
const DISK_FAULT = /[:.] (no space left on device|out of diskspace|disk quota exceeded|input\/output error)(,|$)/im;

export const isDiskFault = (message: string): boolean => DISK_FAULT.test(message);

export const outageIfDisk = (error: unknown): unknown =>
  isDiskFault(messageOf(error)) ? new Outage(messageOf(error), { cause: error }) : error;

export const failure = (command: string, stderr: string): Error =>
  new Error(`${command} failed: ${stderr.trim().slice(-1000)}`);

export const hashIn = (output: Buffer): string => output.toString().trim();

/** File names need not be UTF-8, so they travel as Latin-1 strings: one character for each byte. */
export const splitPaths = (output: Buffer): string[] => output.toString('latin1').split('\0').slice(0, -1);
export const joinPaths = (paths: string[]): Buffer => Buffer.from(paths.map((path) => `${path}\0`).join(''), 'latin1');
export const readablePath = (path: string): string => Buffer.from(path, 'latin1').toString();
