import { execFileSync, spawn } from 'node:child_process';
import { closeSync, constants, existsSync, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants as os } from 'node:os';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { Log } from './log.js';
import { describeProcesses, orElse, type ProcessInfo, readProc } from './processes.js';
import { type JobRequest, logPath, type Setup } from './protocol.js';

// The command arrives on stdin. As an argument it could not exceed 128 KB, and `pkill -f` would match its own shell.
const RUN_STDIN = 'read -r -N 99999999 BASH_COMMAND_TEXT; exec </dev/null; eval "$BASH_COMMAND_TEXT"';
const LAST_OUTPUT_MS = 25;
const JOB_VARIABLE = 'SANDBOX_JOB';

const sparePipes: string[] = [];
let pipesMade = 0;

/** Node's own "pipes" are sockets, on which `echo > /dev/stderr` fails. Named pipes are real ones, and can be reused. */
function openPipe(folder: string): { reader: Socket; writeFd: number } {
  let path = sparePipes.pop();
  if (!path || !existsSync(path)) {
    path = `${folder}/.pipe-${Date.now()}-${pipesMade++}`;
    execFileSync('mkfifo', [path]);
  }
  const reader = new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
  reader.on('end', () => sparePipes.push(path));
  return { reader, writeFd: openSync(path, constants.O_WRONLY) };
}

/** One command in a bash of its own, with all that it starts. */
export class Job {
  readonly stdout: Log;
  readonly stderr: Log;
  /** The shell's exit code, once its output has been read. Children may live on. */
  readonly exited: Promise<number>;
  lastOutputAt = Date.now();
  /** Whether some process can still write to the logs. */
  hasWriters = true;
  private readonly outputEnded: Promise<unknown>;
  private readonly session: number | undefined;

  constructor(
    private readonly request: JobRequest,
    private readonly setup: Setup,
    streams: 'merged' | 'separate',
  ) {
    this.stdout = new Log(logPath(setup.logs, request.id));
    this.stderr = streams === 'merged' ? this.stdout : new Log(`${this.stdout.path}.stderr`);
    const pipes = this.logs.map((log) => this.pipeInto(log));
    const [out, err = out] = pipes.map((pipe) => pipe.writeFd);
    this.outputEnded = Promise.all(pipes.map((pipe) => pipe.ended)).then(() => (this.hasWriters = false));

    const shell = spawn('bash', ['--norc', '-c', RUN_STDIN], {
      cwd: setup.app,
      env: { ...setup.env, ...request.env, [JOB_VARIABLE]: String(request.id) },
      stdio: ['pipe', out, err],
      detached: true,
    });
    for (const pipe of pipes) closeSync(pipe.writeFd);
    shell.stdin?.on('error', () => {}).end(request.command);
    this.session = shell.pid;

    this.exited = new Promise<number>((resolve) => {
      shell.on('exit', (code, signal) => resolve(signal ? 128 + os.signals[signal] : (code ?? 1)));
      shell.on('error', (error) => {
        this.stderr.append(Buffer.from(`The shell could not start in ${setup.app}: ${error.message}\n`));
        resolve(126);
      });
    }).then(async (code) => {
      // A child in the background keeps the pipe open, so its end cannot be waited for.
      await Promise.race([this.outputEnded, sleep(LAST_OUTPUT_MS).then(() => nextTurn())]);
      return code;
    });
  }

  /** Its live processes. One that left the session is known by a variable that it inherited. */
  processes(): ProcessInfo[] {
    const mark = `\0${JOB_VARIABLE}=${this.request.id}\0`;
    const isMarked = (pid: number): boolean =>
      this.setup.isolated && `\0${readProc(`/proc/${pid}/environ`)}`.includes(mark);
    return describeProcesses('/proc').filter(
      ({ pid, session, ended }) => !ended && (session === this.session || isMarked(pid)),
    );
  }

  /** Resolves when its processes are gone and their ports are free. */
  async stop(graceMs = 0): Promise<void> {
    const end = Date.now() + graceMs;
    for (const { pid } of graceMs ? this.processes() : []) orElse(() => process.kill(pid, 'SIGTERM'), false);
    while (Date.now() < end && this.processes().length > 0) await sleep(10);
    for (let left = this.processes(); left.length > 0; left = this.processes()) {
      for (const { pid } of left) orElse(() => process.kill(pid, 'SIGKILL'), false);
      await sleep(2);
    }
    await this.exited;
  }

  /** Closes the logs once nothing writes to them. */
  release(): void {
    void this.outputEnded.then(() => this.logs.forEach((log) => log.close()));
  }

  private get logs(): Log[] {
    return [...new Set([this.stdout, this.stderr])];
  }

  private pipeInto(log: Log): { writeFd: number; ended: Promise<unknown> } {
    const { reader, writeFd } = openPipe(this.setup.logs);
    reader.on('data', (chunk: Buffer) => {
      this.lastOutputAt = Date.now();
      // On a full disk the output is lost, but the command goes on.
      orElse(() => log.append(chunk), undefined);
    });
    return { writeFd, ended: new Promise((resolve) => reader.on('close', resolve)) };
  }
}
