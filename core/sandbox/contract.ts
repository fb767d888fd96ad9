import type { Duplex } from 'node:stream';
import type { Store } from '../store/store.js';
import type { Destination } from './destinations.js';

export interface SandboxLimits {
  memoryMb: number;
  processes: number;
  diskMb: number;
}

/** What all the sandboxes of one build have in common. */
export interface SiteOptions {
  /** An empty or previously used folder on this machine that belongs to this build alone. */
  folder: string;
  /** The build's own part of the store; checkpoints and commits are kept there. */
  store: Store;
  /** Public hosts that the build may reach, besides the package registries. */
  hosts: string[];
}

export interface SandboxOptions {
  /** Becomes `/app`. From `Site.newFolder` or `Workspace.folder`. */
  folder: string;
  env?: Record<string, string>;
  /** Ports on the sandbox's own loopback that the worker answers, such as the mail sink. */
  services?: Record<number, (connection: Duplex) => void>;
}

export interface CommandOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  env?: Record<string, string>;
}

export interface CommandResult {
  stdout: string;
  stderr: string;
  code: number;
  timedOut: boolean;
}

export interface BackgroundProcess {
  /** The end of its output, without colour codes. */
  log(): Promise<string>;
  /** Its exit code. Never rejects. */
  exited: Promise<number>;
  /** Ends it and everything that it started: with SIGTERM, and after `graceMs` by force. */
  stop(graceMs: number): Promise<void>;
}

/** What a tool shows the model. `images` are original PNG, JPEG, GIF or WebP files; the agent loop scales them. */
export interface Shown {
  text: string;
  images?: Buffer[];
}

export type EditCommand =
  | { command: 'view'; path: string; view_range?: number[] }
  | { command: 'create'; path: string; file_text: string }
  | { command: 'str_replace'; path: string; old_str: string; new_str?: string }
  | { command: 'insert'; path: string; insert_line: number; insert_text: string };

/** A private machine for one folder. If an agent kills it, the next call starts it again. */
export interface Sandbox {
  /** An agent's shell command, answered in words for the model. Starts in `/app`. Rejects when `signal` aborts. */
  shell(command: string, options: CommandOptions): Promise<Shown>;
  /** An agent's editor call. Throws `ToolError` for a mistake. */
  edit(command: EditCommand): Promise<Shown>;
  /** A command run by the harness, to its end. Output is bounded and keeps head and tail. */
  exec(command: string, options: CommandOptions): Promise<CommandResult>;
  start(command: string, env?: Record<string, string>): Promise<BackgroundProcess>;
  /** Connects to a port on the sandbox's loopback, IPv4 or IPv6. Rejects if nothing listens. */
  dial(port: number): Promise<Duplex>;
  /** Connects to the outside under the rules that bind the sandbox's own programs. Rejects if they forbid it. */
  dialOut(destination: Destination): Promise<Duplex>;
  /** Ends every process in it; the sandbox stays usable. */
  stopProcesses(): Promise<void>;
  /** What happened since the last call that no command's own output explains: blocked hosts, limits hit. */
  takeNotices(): string[];
  /** Whether an allowed package registry failed to answer since the last call. */
  takeRegistryOutage(): boolean;
  close(): Promise<void>;
}

/** The generator's files, and their checkpoints. */
export interface Workspace {
  readonly folder: string;
  /**
   * Makes the files equal to a checkpoint, to a commit, or (null) empty, and gives `/app` a git repository. Dependency
   * folders that are already there stay; the result says whether there were any.
   */
  restore(from: { checkpoint: string } | { commit: string } | null): Promise<{ hasDependencies: boolean }>;
  /** Stores the files, ignored ones too but no dependencies. `leftOut` explains to the agent what was too large to keep. */
  checkpoint(): Promise<{ checkpoint: string; leftOut?: string }>;
  /** Stores a commit of the files that `.gitignore` does not exclude, never with `.env` or dependencies. Gives its hash. */
  commit(options: { parent: string | null; message: string }): Promise<string>;
  /** Waits for pending checkpoints, then ends the process that makes them. The next call starts it again. */
  close(): Promise<void>;
}

/** One program to run with no network, seeing only the machine's programs, an empty `/tmp` and the paths named here. */
export interface Confinement {
  /** The program and its arguments. `node` is on the PATH, and `process.execPath` works too. */
  command: [string, ...string[]];
  /** Existing files and folders. Each keeps its own path inside, so the same command works without isolation. */
  readOnly?: string[];
  /** Mounted after `readOnly`, so one may lie inside a read-only folder. */
  writable?: string[];
  /** Added to PATH, HOME and LANG; nothing comes from the worker's environment. */
  env?: Record<string, string>;
  cwd?: string;
  /** Further bubblewrap options, which are dropped without isolation. */
  bwrapArgs?: string[];
}

/** Start it with exactly this `env`: `spawn(command, args, { env, cwd })`, or execa with `extendEnv: false`. */
export interface ConfinedCommand {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

export type Confine = (confinement: Confinement) => ConfinedCommand;

/** One build's place on this worker. */
export interface Site {
  readonly workspace: Workspace;
  readonly isolated: boolean;
  /** Wraps a program of the harness, such as git or the browser, in a sandbox that dies with the worker. */
  readonly confine: Confine;
  /** A new empty folder, which lasts until `removeFolder` or `remove`. */
  newFolder(): Promise<string>;
  removeFolder(folder: string): Promise<void>;
  /** Writes a commit's files, without git history, into a folder from `newFolder`. */
  checkOut(commit: string, folder: string): Promise<void>;
  /** Each sandbox gets a new home folder and `/tmp`; only the package download cache is shared within the build. */
  open(options: SandboxOptions): Promise<Sandbox>;
  /** Closes its sandboxes and deletes its folder. */
  remove(): Promise<void>;
}

/** What agents are told about the sandbox. */
export interface Toolchain {
  /** Such as `{node: "20.20.2", npm: "11.1.0", python3: "3.11.2"}`; only what works inside. */
  programs: Record<string, string>;
  registries: string[];
  limits: SandboxLimits;
}

/** One for each worker. */
export interface Sandboxes {
  readonly toolchain: Toolchain;
  /** False for `AUTOBUILD_SANDBOX=none`, under which builds must take turns. */
  readonly isolated: boolean;
  site(options: SiteOptions): Site;
  close(): Promise<void>;
}
