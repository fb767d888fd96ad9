import { z } from 'zod';

/** What the worker asks of the runner, the program in the browser's sandbox. */
export interface Job {
  /** Only `explore` keeps its pages for the next job. `blank` is a check against the blank app. */
  mode: 'explore' | 'check' | 'blank' | 'looks';
  code: string;
  helpers: string;
  port: number;
  timeoutMs: number;
  /** Multiplies the usual timeouts of actions, assertions and navigation. */
  patience: number;
  screenshot?: boolean;
}

/** What the runner asks of the worker. */
export const AppCall = z.discriminatedUnion('name', [
  z.object({ name: z.literal('began') }),
  z.object({ name: z.literal('ended') }),
  z.object({ name: z.literal('sh'), command: z.string('sh takes one string: the command.') }),
  z.object({ name: z.literal('restart') }),
  z.object({ name: z.literal('mail') }),
]);
export type AppCall = z.infer<typeof AppCall>;

const lines = z.array(z.string()).default([]);

/** The runner shares a process with model-written code, so its report is checked like any other input. */
export const Report = z.object({
  failure: z.object({ message: z.string(), where: z.string(), isAssertion: z.boolean() }).optional(),
  returned: z.string().optional(),
  logs: lines,
  errors: lines,
  dialogs: lines,
  /** The state of the page that the code used last, or for `looks` axe's findings. */
  view: z.string().optional(),
  /** Base64, with those of the page that the code used last in front. */
  screenshots: lines,
  traces: lines,
  /** How many assertions began, and the number of the last one that said something definite about the app. */
  assertions: z.number().default(0),
  lastTelling: z.number().default(0),
  /** The code is still running or has changed the runner's globals, so the runner must not be used again. */
  spent: z.boolean().default(false),
});
export type Report = z.infer<typeof Report>;

/** A failure that the harness saw from outside. */
export const failedReport = (message: string): Report =>
  Report.parse({ failure: { message, where: '', isAssertion: false } });

export type Failure = NonNullable<Report['failure']>;

/** Enough for a check's screenshots and traces. */
export const MOST_MESSAGE_MB = 100;
