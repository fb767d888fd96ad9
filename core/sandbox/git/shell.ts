import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Outage } from '../../domain/errors.js';
import type { Confine } from '../contract.js';
import { failure, gitEnv, type Git } from './git.js';

const TIMEOUT_MS = 300_000;

/**
 * A confined bash that stays open: starting a sandbox from the worker costs more than a whole checkpoint, and an idle
 * bash costs next to nothing. It runs one script at a time, in `$STATE`; the agent's files are in `$WORK`.
 */
export interface Shell {
  /** Gives the script's output, and throws at the first command in it that fails. */
  run(this: void, script: string, input?: Buffer | string): Promise<Buffer>;
  isAlive(): boolean;
  close(): Promise<void>;
}

export const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** `variables` are shell assignments, such as `GIT_INDEX_FILE=other`. */
export const gitIn =
  (shell: Shell, variables = ''): Git =>
  (args, input) =>
    shell.run(`${variables} exec git ${args.map(quote).join(' ')}`, input);

export function openShell(confine: Confine, folder: string, stateFolder: string): Shell {
  const { command, args, env, cwd } = confine({
    command: ['bash', '--noprofile', '--norc'],
    writable: [folder, stateFolder],
    env: { ...gitEnv(join(stateFolder, 'repository')), WORK: folder, STATE: stateFolder },
    cwd: stateFolder,
  });
  const child = spawn(command, args, { env, cwd, detached: true });
  const marker = randomUUID();
  let alive = true;
  let lastWords = '';
  let waiting: { onData(chunk: Buffer): void; onEnd(): void } | undefined;

  child.stdout.on('data', (chunk: Buffer) => waiting?.onData(chunk));
  child.stderr.on('data', (chunk: Buffer) => (lastWords = chunk.toString()));
  for (const source of [child, child.stdin]) source.on('error', (error: Error) => (lastWords ||= error.message));
  child.on('exit', () => (alive = false));
  const closed = new Promise<void>((resolve) =>
    child.on('close', () => {
      alive = false;
      waiting?.onEnd();
      resolve();
    }),
  );

  function close(): Promise<void> {
    if (alive && child.pid) process.kill(-child.pid, 'SIGKILL');
    alive = false;
    return closed;
  }

  /** The output of a line of bash, and whether it succeeded, which follows the marker as one digit. */
  function send(line: string): Promise<{ output: Buffer; ok: boolean }> {
    const timer = setTimeout(() => void close(), TIMEOUT_MS);
    return new Promise<{ output: Buffer; ok: boolean }>((resolve, reject) => {
      const chunks: Buffer[] = [];
      const trailerLength = marker.length + 1;
      let trailer = '';
      waiting = {
        onData(chunk) {
          chunks.push(chunk);
          trailer = (trailer + chunk.subarray(-trailerLength).toString('latin1')).slice(-trailerLength);
          if (!trailer.startsWith(marker)) return;
          resolve({ output: Buffer.concat(chunks).subarray(0, -trailerLength), ok: trailer.endsWith('0') });
        },
        onEnd: () => reject(new Outage(`The process that saves the workspace was stopped. ${lastWords}`.trim())),
      };
      if (alive) child.stdin.write(`${line}; printf %s%d ${marker} $(($? != 0))\n`);
      else waiting.onEnd();
    }).finally(() => {
      clearTimeout(timer);
      waiting = undefined;
    });
  }

  return {
    async run(script, input) {
      // Through a file, because bash reads a pipe one byte at a time.
      if (input !== undefined) await writeFile(join(stateFolder, 'input'), input);
      const stdin = input === undefined ? '/dev/null' : 'input';
      // Errors are kept in memory, so that a full disk can still be reported.
      const { output, ok } = await send(`{ errors=$(exec 2>&1 >&3 <${stdin}; set -eo pipefail\n${script}\n); } 3>&1`);
      if (ok) return output;
      const errors = await send('printf %s "$errors"');
      throw failure(`The command \`${script.trim().split('\n', 1)[0]}\``, errors.output.toString());
    },
    isAlive: () => alive,
    close,
  };
}
