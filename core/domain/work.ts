import { z } from 'zod';

export const AppKind = z.enum(['frontend', 'fullstack', 'backend', 'cli']);
export type AppKind = z.infer<typeof AppKind>;

/** How to bring an app up from a clean checkout. A command-line app has no `start`. */
export const RunCommands = z.object({
  install: z.string().optional().describe('Installs dependencies, builds and seeds, e.g. "npm ci && npm run build".'),
  start: z.string().optional().describe('Starts the server in the foreground. Leave out for a command-line app.'),
  port: z.int().min(1024).max(65_535).optional().describe('The one port that it listens on; 5173 if left out.'),
  accounts: z
    .union([z.string(), z.array(z.union([z.string(), z.record(z.string(), z.unknown())]))])
    .optional()
    .describe('Seeded test logins and nothing else, e.g. "admin: ada@example.test / test-pass-1".'),
});
export type RunCommands = z.infer<typeof RunCommands>;

/** The one folder of a shipped repository that autobuild writes itself. */
export const PROOFS_FOLDER = 'proofs';

export const DEFAULT_APP_PORT = 5173;

export const accountsText = ({ accounts = [] }: RunCommands): string =>
  [accounts]
    .flat()
    .map((account) => (typeof account === 'string' ? account : JSON.stringify(account)))
    .join('\n');

export const Submission = z.object({
  summary: z
    .string()
    .describe(
      'What is built and what you left. It is all that you will remember next round, and goes in the shipped commit.',
    ),
  selfCheck: z.array(z.object({ criterion: z.string(), done: z.boolean(), note: z.string().default('') })),
  run: RunCommands,
  approach: z.enum(['refine', 'pivot']).optional().describe('Design mode only: which you chose after the critique.'),
});
export type Submission = z.infer<typeof Submission>;

/** What a generator's step leaves behind. */
export const Work = Submission.extend({
  commit: z.string(),
  checkpoint: z.string().optional(),
  /** The log, if a clean checkout still did not start after the generator's last try. */
  bootFailure: z.string().optional(),
});
export type Work = z.infer<typeof Work>;

/** A generator's own state, journaled with each turn. */
export const GeneratorMemory = z.object({ checkpoint: z.string().optional(), rejections: z.int().default(0) });
export type GeneratorMemory = z.infer<typeof GeneratorMemory>;
