import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { shellWord } from '../../cli/terminal/output.js';
import { packagePath } from '../../core/package-root.js';
import { tempFolder } from '../support/folders.js';
import { freePort } from '../support/ports.js';
import { API_KEY, until } from '../support/service.js';

const started = [];
afterAll(() => started.forEach((child) => child.kill('SIGKILL')));

/** A user's environment on a machine where no service runs. */
export const aloneWith = async (simulator) => ({
  ...process.env,
  ANTHROPIC_API_KEY: API_KEY,
  ANTHROPIC_BASE_URL: simulator.url,
  AUTOBUILD_HOME: join(tempFolder(), 'home'),
  AUTOBUILD_PORT: String(await freePort()),
  AUTOBUILD_TEMPORAL_PORT: String(await freePort()),
  AUTOBUILD_TEMPORAL_UI_PORT: String(await freePort()),
});

/** The real command, in pipes or on a pseudo-terminal. */
export function launch(env, args, { cwd = tempFolder(), terminal = false } = {}) {
  const command = [process.execPath, packagePath('dist/cli/main.js'), ...args];
  const inTerminal = `stty cols 200 rows 50; exec ${command.map(shellWord).join(' ')}`;
  const [program, ...rest] = terminal ? ['script', '-qefc', inTerminal, '/dev/null'] : command;
  const child = spawn(program, rest, { cwd, env: { ...env, TERM: 'xterm', SHELL: '/bin/sh' } });
  started.push(child);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  let read = 0;
  let closed = false;
  const ended = once(child, 'close').then(([code]) => ((closed = true), { code, cwd, ...output }));

  /** Waits for a pattern in what standard output has shown since the last match. */
  const shows = (pattern) =>
    until(String(pattern), () => {
      const match = pattern.exec(output.stdout.slice(read));
      if (!match && closed) throw new Error(`It ended without ${pattern}:\n${output.stdout}\n${output.stderr}`);
      if (match) read += match.index + match[0].length;
      return match;
    });
  return {
    child,
    output,
    ended,
    shows,
    buildId: async () => (await shows(/build-[0-9a-f]{16}/))[0],
    async answer(question, keys) {
      await shows(question);
      child.stdin.write(keys);
    },
  };
}

export const autobuild = (...given) => launch(...given).ended;

export const git = (folder, ...args) => execFileSync('git', ['-C', folder, ...args], { encoding: 'utf8' }).trim();
