import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../package-root.js';
import { APP, HOME, NODE_PREFIX } from './bwrap.js';
import type { Confine, ConfinedCommand, SandboxLimits } from './contract.js';
import type { Setup } from './inside/protocol.js';
import type { OperatorSettings } from './operator.js';
import { INFO_FD } from './supervised.js';

/** The folders on this machine that one sandbox may write to. */
export interface Folders {
  app: string;
  /** Holds its home folder and /tmp. */
  own: string;
  cache: string;
}

export interface Surroundings {
  confine: Confine;
  isolated: boolean;
  limits: SandboxLimits;
  operator: OperatorSettings;
}

const UNATTENDED = {
  // Vite's server quits at the end of its input unless CI is exactly "true".
  CI: 'true',
  TERM: 'dumb',
  NO_COLOR: '1',
  PAGER: 'cat',
  EDITOR: 'true',
  USER: 'builder',
  SHELL: '/bin/bash',
  GIT_TERMINAL_PROMPT: '0',
  GIT_AUTHOR_NAME: 'autobuild',
  GIT_AUTHOR_EMAIL: 'autobuild@localhost',
  GIT_COMMITTER_NAME: 'autobuild',
  GIT_COMMITTER_EMAIL: 'autobuild@localhost',
  PYTHONUNBUFFERED: '1',
  PIP_NO_INPUT: '1',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  npm_config_yes: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
  npm_config_prefer_offline: 'true',
  npm_config_fetch_retry_mintimeout: '1000',
  npm_config_fetch_retry_maxtimeout: '5000',
};

// node-gyp would download the headers that Node already has.
const NODE_HEADERS = existsSync(join(NODE_PREFIX, 'include/node/node.h')) && { npm_config_nodedir: NODE_PREFIX };

/** Without isolation there is no /app, so at least `cd /app` is made to lead to the workspace. */
const cdToWorkspace = (app: string): Record<string, string> => ({
  WORKSPACE: app,
  'BASH_FUNC_cd%%':
    '() { case "$1" in /app | /app/*) builtin cd "$WORKSPACE${1#/app}" ;; *) builtin cd "$@" ;; esac; }',
});

const SMALL_NODE = ['--jitless', '--max-semi-space-size=1', '--v8-pool-size=1'];

/**
 * Under pressure the kernel should kill a build before the worker. The limits of the kernel are backstops for the time
 * between two looks of the watchdog; the one on processes is generous, since old kernels count all of a user's.
 */
function withBackstops({ command, args, ...rest }: ConfinedCommand): ConfinedCommand {
  const script = 'echo 1000 >/proc/self/oom_score_adj; exec "$@"';
  return { ...rest, command: '/bin/sh', args: ['-c', script, 'sh', command, ...args] };
}

const kernelLimits = ({ processes, diskMb }: SandboxLimits): string =>
  `ulimit -c 0; ulimit -u ${processes + 4096} 2>/dev/null; ulimit -f ${2 * diskMb * 1024} 2>/dev/null; exec "$@"`;

/** How to start the supervisor for these folders, and what to tell it. */
export function describeSandbox(
  folders: Folders,
  { confine, isolated, limits, operator }: Surroundings,
): { launch: ConfinedCommand; setup: Omit<Setup, 'servicePorts'> } {
  const bwrapArgs = ['--info-fd', String(INFO_FD)];
  /** Mounts `source` at `target`, and gives the path by which the sandbox knows it. */
  const mount = (flag: '--bind' | '--ro-bind', source: string, target: string): string => {
    if (flag === '--bind') mkdirSync(source, { recursive: true });
    bwrapArgs.push(flag, source, target);
    return isolated ? target : source;
  };

  const app = mount('--bind', folders.app, APP);
  const home = mount('--bind', join(folders.own, 'home'), HOME);
  const tmp = mount('--bind', join(folders.own, 'tmp'), '/tmp');
  const cache = mount('--bind', folders.cache, '/var/cache');
  mount('--ro-bind', packagePath('package.json'), '/run/autobuild/package.json');
  const inside = join(mount('--ro-bind', packagePath('dist/core'), '/run/autobuild/core'), 'sandbox/inside');
  const certificates = Object.entries(operator.certificateFiles).map(([name, file]) => [
    name,
    mount('--ro-bind', file, `/run/certificates/${name}.pem`),
  ]);

  const supervisor = [process.execPath, ...SMALL_NODE, join(inside, 'supervisor.js')];
  const env = {
    ...UNATTENDED,
    ...NODE_HEADERS,
    ...operator.registryEnv,
    ...Object.fromEntries(certificates),
    ...(!isolated && cdToWorkspace(app)),
    HOME: home,
    TMPDIR: tmp,
    NODE_OPTIONS: `--require ${JSON.stringify(join(inside, 'proxied-fetch.cjs'))}`,
    npm_config_cache: join(cache, 'npm'),
    PIP_CACHE_DIR: join(cache, 'pip'),
  };
  return {
    launch: withBackstops(confine({ command: ['bash', '-c', kernelLimits(limits), 'bash', ...supervisor], bwrapArgs })),
    setup: { app, logs: join(tmp, '.logs'), env, isolated },
  };
}
