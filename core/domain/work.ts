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

export const DEFAULT_APP_PORT = 5173;

export const accountsText = ({ accounts = [] }: RunCommands): string =>
  [accounts]
    .flat()
    .map((account) => (typeof account === 'string' ? account : JSON.stringify(account)))
    .join('\n');
