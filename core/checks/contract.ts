import type { Site, SandboxOptions, Shown, Sandbox } from '../sandbox/contract.js';
import type { RunCommands } from '../domain/work.js';
import type { Store } from '../store/store.js';

/** What every copy of a build's app is run with. */
export interface AppSetting {
  site: Site;
  /** The build's own part of the store; evidence goes under `evidence/`. */
  store: Store;
  /** Test settings and the model gateway. The mail sink and `PORT` are added to these. */
  env: Record<string, string>;
  services: NonNullable<SandboxOptions['services']>;
  /** The public hosts that the app may reach; its pages may then load from them too. */
  hosts?: string[];
  /** Replaces `CHECK_TIMEOUT_MS`. */
  checkTimeoutMs?: number;
  signal: AbortSignal;
}

/** `log` tells a model what happened and, for a failure, the likely cure. */
export interface Boot {
  ok: boolean;
  log: string;
}

/** A folder in a sandbox, with an app that can be started in it and a browser page that persists. */
export interface Playground {
  readonly sandbox: Sandbox;
  /** Ends every process in the sandbox, installs if `run.install` is given, and starts the app as grading will. */
  runApp(run: RunCommands, signal: AbortSignal): Promise<Boot>;
  /** Runs model-written code in the persistent page. The browser starts on first use and closes when idle. */
  explore(input: { code: string; helpers?: string; screenshot?: boolean }, signal: AbortSignal): Promise<Shown>;
  close(): Promise<void>;
}

/** Store keys of what the harness recorded during one run of a check. */
export interface Evidence {
  screenshots: string[];
  /** Of the user whose page the check used last. */
  trace?: string;
  /** Of the other users, and of `request`. */
  otherTraces?: string[];
  /** What the check returned and logged, the failing line, and console and network errors. */
  output: string;
}

export interface CheckRun {
  /** `weak`: it passed, but is not proof, because it passes against a blank app too or altered the app's source. */
  outcome: 'proof' | 'weak' | 'failed';
  /** Why it failed, or why it is weak and how to mend it. Empty for proof. */
  reason: string;
  evidence: Evidence;
  /** The whole result, for the model that wrote the check. */
  shown: Shown;
}

export interface Looks {
  /** Store keys; desktop first, then phone. */
  screenshots: string[];
  /** The same screenshots, with axe's accessibility and contrast findings as text. */
  shown: Shown;
}

/** One commit, installed once, to run checks against. Faults of the harness throw `Outage`. */
export interface Grader {
  /** How the clean install and first start went. When it failed, only `close` may be called. */
  readonly boot: Boot;
  /** What the app shows itself to be: no server, a server without a page at `/`, or one with. */
  readonly surface: 'cli' | 'backend' | 'web';
  /** Runs a check from the first-start state, again if it fails, and against the blank app if it passes. */
  prove(check: { code: string; helpers: string }): Promise<CheckRun>;
  /** The same without the blank-app control, for a check that has been through it. Calls may overlap. */
  replay(check: { code: string; helpers: string }): Promise<CheckRun>;
  looks(): Promise<Looks>;
  /** A disposable copy, installed and running, that cannot affect any check. */
  playground(): Promise<Playground>;
  close(): Promise<void>;
}

/** The proofs that a shipped repository carries. */
export interface Suite {
  run: RunCommands;
  /** Names of the test settings that the app expects in its environment. */
  settings: string[];
  helpers: string;
  proofs: { criterion: string; title: string; code: string }[];
}
