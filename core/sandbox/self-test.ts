import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { UserError } from '../domain/errors.js';
import { oneLine } from '../domain/text.js';
import type { Confine } from './contract.js';
import { readProc } from './inside/processes.js';

/** What about this machine could explain a failure of bubblewrap. */
interface Machine {
  bwrap: string;
  inContainer: boolean;
  appArmorRestricts: boolean;
}

const describeMachine = (bwrap: string): Machine => ({
  bwrap,
  inContainer: ['/.dockerenv', '/run/.containerenv'].some(existsSync) || 'KUBERNETES_SERVICE_HOST' in process.env,
  appArmorRestricts: readProc('/proc/sys/kernel/apparmor_restrict_unprivileged_userns').trim() === '1',
});

function cureFor(failure: string, { bwrap, inContainer, appArmorRestricts }: Machine): string {
  if (/Unknown option/i.test(failure)) return 'install bubblewrap 0.8 or later';
  if (inContainer) {
    // An unconfined container falls under the host's restriction, and no profile inside it can lift that.
    const onHost = appArmorRestricts
      ? 'run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0` on the host and '
      : '';
    return `${onHost}start this container with \`--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined\` (docs/security.md has the Kubernetes settings), or set AUTOBUILD_SANDBOX=none if the container is disposable`;
  }
  if (appArmorRestricts) {
    const profile = `abi <abi/4.0>, profile autobuild-bwrap "${bwrap}" flags=(unconfined) { userns, }`;
    const file = '/etc/apparmor.d/autobuild-bwrap';
    return `AppArmor keeps it from making user namespaces, so allow that with: echo '${profile}' | sudo tee ${file} && sudo apparmor_parser -r ${file}`;
  }
  return 'it needs unprivileged user namespaces, so turn them on with `sudo sysctl -w user.max_user_namespaces=15000` (on older Debian also `kernel.unprivileged_userns_clone=1`)';
}

export const explainFailure = (failure: string, machine: Machine): string =>
  `Bubblewrap cannot make a sandbox here (${oneLine(failure, 300)}); ${cureFor(failure, machine)}`;

/** Each prints a version, and only if the program is of use to an agent. */
const PROBES = {
  node: 'node --version',
  // Starting npm takes longer than all the rest together.
  npm: `grep -m1 '"version"' "$(dirname "$(readlink -f "$(command -v npm)")")/../package.json" || npm --version`,
  python3: 'python3 -c "import ensurepip, platform; print(platform.python_version())"',
  git: 'git --version',
  curl: 'curl --version',
  'g++': 'g++ -dumpfullversion',
  make: 'make --version',
  sqlite3: 'sqlite3 --version',
};
const PROBE_SCRIPT = Object.entries(PROBES)
  .map(([name, command]) => `echo "${name} $({ ${command}; } 2>/dev/null | head -1)" &`)
  .concat('wait')
  .join('\n');

/** Runs a real sandbox, and gives the versions of the programs that work in it. `bwrap` is absent without isolation. */
export async function selfTest(
  confineIn: (folder: string) => Confine,
  bwrap?: string,
): Promise<Record<string, string>> {
  const folder = await mkdtemp(join(tmpdir(), 'autobuild-self-test-'));
  try {
    const script = bwrap
      ? `test -e "$0" && { echo "the machine's files are visible" >&2; exit 1; }\n${PROBE_SCRIPT}`
      : PROBE_SCRIPT;
    const { command, args, ...options } = confineIn(folder)({ command: ['bash', '-c', script, folder] });
    const result = await execa(command, args, { ...options, extendEnv: false, stdin: 'ignore', reject: false });
    if (result.failed) {
      const failure = result.stderr || result.originalMessage || `exit code ${result.exitCode}`;
      throw new UserError(
        bwrap
          ? explainFailure(failure, describeMachine(bwrap))
          : `Builds need bash, which did not run (${failure}); install it.`,
      );
    }
    // In the order of PROBES whichever ended first, since prompts repeat this and must not vary.
    const found = new Map(
      [...result.stdout.matchAll(/^(\S+) .*?(\d+(?:\.\d+)+)/gm)].map(([, name, version]) => [name, version]),
    );
    for (const name of ['node', 'npm', 'git']) {
      if (found.has(name)) continue;
      throw new UserError(
        `Builds need ${name}, which does not run in the sandbox; install it under /usr or beside ${process.execPath}.`,
      );
    }
    return Object.fromEntries(
      Object.keys(PROBES).flatMap((name) => (found.has(name) ? [[name, String(found.get(name))]] : [])),
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
