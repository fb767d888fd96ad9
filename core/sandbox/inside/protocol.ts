// What the worker and the supervisor inside a sandbox say to each other, over one channel for each direction of calling.
import type { CommandResult, EditCommand } from '../contract.js';

export const CALLS_FD = 3;
export const SERVICES_FD = 4;
export const PROXY_SERVICE = 'proxy';

/** The most of one result that a model is shown. */
export const SHOWN_BYTES = 16_384;

export interface Setup {
  app: string;
  logs: string;
  env: Record<string, string>;
  servicePorts: number[];
  isolated: boolean;
}

export interface JobRequest {
  id: number;
  command: string;
  env?: Record<string, string>;
}

export interface ShellOutcome {
  output: string;
  ending: { as: 'exit'; code: number; leftRunning: boolean } | { as: 'timeout' } | { as: 'server'; ports: number[] };
}

export type EditOutcome = { text: string; imageBase64?: string } | { mistake: string };

export interface Calls {
  setUp: { input: Setup; output: undefined };
  shell: { input: JobRequest & { timeoutMs: number }; output: ShellOutcome };
  exec: { input: JobRequest & { timeoutMs: number }; output: CommandResult };
  start: { input: JobRequest; output: undefined };
  wait: { input: { id: number }; output: number };
  stop: { input: { id: number; graceMs: number }; output: undefined };
  log: { input: { id: number }; output: string };
  edit: { input: EditCommand; output: EditOutcome };
}

export const logPath = (logs: string, id: number): string => `${logs}/${id}.log`;
