import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Confine } from './contract.js';

export const APP = '/app';
export const HOME = '/home/builder';

const NODE_BIN = dirname(realpathSync(process.execPath));
/** Where this Node is installed: `/usr`, an nvm version, a conda environment. */
export const NODE_PREFIX = dirname(NODE_BIN);

const SYSTEM_ROOTS = ['/bin', '/sbin', '/lib', '/lib32', '/lib64'];
const SYSTEM_SETTINGS = [
  '/etc/alternatives',
  '/etc/ld.so.cache',
  '/etc/fonts',
  '/etc/ssl/certs',
  '/etc/pki/tls/certs',
  '/etc/pki/ca-trust',
  '/etc/ca-certificates',
];
// Operators keep their own code, data and npm tokens in these parts of /usr.
const PRIVATE_IN_USR = ['/usr/src', '/usr/etc', '/usr/local/src', '/usr/local/etc', '/usr/local/var'].filter(
  existsSync,
);
const OWN_SETTINGS = {
  hosts: '127.0.0.1 localhost sandbox\n::1 ip6-localhost\n',
  passwd: `builder:x:1000:1000::${HOME}:/bin/bash\n`,
  group: 'builder:x:1000:\n',
};

const bind = (flag: string, paths: string[]): string[] => paths.flatMap((path) => [flag, path, path]);

/** The machine's programs and libraries, read-only, and nothing else of it. */
function systemMounts(): string[] {
  // Never the whole prefix: it may be a home folder, and its etc/npmrc may hold a token.
  const node = [NODE_BIN, join(NODE_PREFIX, 'lib'), join(NODE_PREFIX, 'include')];
  return [
    ...bind('--ro-bind', ['/usr']),
    ...PRIVATE_IN_USR.flatMap((path) => ['--tmpfs', path]),
    ...SYSTEM_ROOTS.filter(existsSync).flatMap((path) =>
      lstatSync(path).isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path],
    ),
    ...bind('--ro-bind-try', SYSTEM_SETTINGS),
    ...bind('--ro-bind-try', ['/', '/usr', '/usr/local'].includes(NODE_PREFIX) ? [] : node),
  ];
}

function ownSettings(folder: string): string[] {
  return Object.entries(OWN_SETTINGS).flatMap(([name, text]) => {
    const path = join(folder, name);
    if (!existsSync(path)) {
      mkdirSync(folder, { recursive: true });
      writeFileSync(path, text);
    }
    return ['--ro-bind', path, `/etc/${name}`];
  });
}

const BASE_ENV = { PATH: `${NODE_BIN}:/usr/local/bin:/usr/bin:/bin`, HOME: '/tmp', LANG: 'C.UTF-8' };

/** For `AUTOBUILD_SANDBOX=none`: the same environment, and no walls. */
export const unconfined: Confine = ({ command: [command, ...args], env, cwd }) => ({
  command,
  args,
  env: { ...BASE_ENV, PATH: `${NODE_BIN}:${process.env.PATH}`, ...env },
  cwd: cwd ?? '/',
});

/** `settingsFolder` is a place for the few files that stand in for `/etc`. */
export function confineWith(bwrap: string, settingsFolder: string): Confine {
  const system = systemMounts();
  return ({ command, readOnly = [], writable = [], env, cwd = '/', bwrapArgs = [] }) => ({
    command: bwrap,
    args: [
      ['--unshare-all', '--unshare-user', '--disable-userns', '--die-with-parent', '--new-session'],
      ['--cap-drop', 'ALL', '--uid', '1000', '--gid', '1000', '--hostname', 'sandbox'],
      ['--proc', '/proc', '--dev', '/dev'],
      ['/tmp', '/dev/shm'].flatMap((path) => ['--size', String(512 * 2 ** 20), '--tmpfs', path]),
      bwrapArgs,
      system,
      ownSettings(settingsFolder),
      bind('--ro-bind', readOnly),
      bind('--bind', writable),
      // Only now, since autobuild itself may be installed in one of them.
      PRIVATE_IN_USR.flatMap((path) => ['--remount-ro', path]),
      // Under a root worker the sandbox's user is root to the kernel, and could otherwise write to /proc/sys.
      ['--remount-ro', '/proc', '--remount-ro', '/dev', '--remount-ro', '/'],
      ['--chdir', cwd, '--clearenv'],
      Object.entries({ ...BASE_ENV, ...env }).flatMap(([name, value]) => ['--setenv', name, value]),
      ['--', ...command],
    ].flat(),
    // bwrap's own environment can be read from inside, at /proc/1/environ.
    env: {},
    cwd: '/',
  });
}
