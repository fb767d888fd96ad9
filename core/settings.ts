import { homedir, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { Duration, durationMs } from './domain/duration.js';
import { describeIssues, UserError } from './domain/errors.js';
import { HostPattern } from './domain/request.js';
import { whole } from './domain/whole.js';

const port = whole(1, 65_535);
const url = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });
const folder = z.string().transform((path) => resolve(path));
const list = <T>(item: z.ZodType<T, string>) =>
  z
    .string()
    .transform((text) => text.split(/[\s,]+/).filter(Boolean))
    .pipe(z.array(item));
export const Token = z.string().regex(/^[!-~]{16,}$/, 'must be at least 16 characters, without spaces');
const teamToken = z
  .string()
  .regex(
    /^[a-z0-9][a-z0-9-]{0,39}:[!-~]{16,}$/,
    'must be team:token, with a lower-case name and at least 16 characters of token',
  )
  .transform((pair) => ({ team: pair.slice(0, pair.indexOf(':')), token: pair.slice(pair.indexOf(':') + 1) }));

const WEBHOOK_SECRET = /^(whsec_)?([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;
const MAKE_A_SECRET = 'make one with: echo whsec_$(openssl rand -base64 32)';

/** docs/configuration.md explains these, and the few that installers and SDKs read by themselves. */
const Environment = z.object({
  ANTHROPIC_API_KEY: z
    .string()
    .regex(/^[!-~]+$/, 'holds a character that no key has; copy it again')
    .optional(),
  ANTHROPIC_BASE_URL: url.default('https://api.anthropic.com'),
  TEMPORAL_ADDRESS: z.string().optional(),
  AUTOBUILD_HOME: folder.prefault(join(homedir(), '.local/share/autobuild')),
  AUTOBUILD_STORE: z.string().optional(),
  AUTOBUILD_HOST: z.string().default('127.0.0.1'),
  AUTOBUILD_PORT: port.default(8420),
  AUTOBUILD_URL: url.optional(),
  AUTOBUILD_TOKEN: Token.optional(),
  AUTOBUILD_TEAM_TOKENS: list(teamToken).default([]),
  AUTOBUILD_PREVIEW_PORT: port.optional(),
  AUTOBUILD_PREVIEW_URL: url
    .regex(
      /^\w+:\/\/([\w-]+\.)*[a-z][\w-]*(:\d+)?\/?$/i,
      'must name a domain and no path, such as https://previews.example',
    )
    .optional(),
  AUTOBUILD_PREVIEW_IDLE: Duration.transform(durationMs)
    .pipe(z.number().max(durationMs('7d'), 'must be at most 7d'))
    .prefault('15m'),
  AUTOBUILD_PREVIEWS: whole(0, 100).default(3),
  AUTOBUILD_TEMPORAL_PORT: port.default(7233),
  AUTOBUILD_TEMPORAL_UI_PORT: port.default(8233),
  AUTOBUILD_PRICES: folder.optional(),
  AUTOBUILD_RUBRICS: folder.optional(),
  AUTOBUILD_ALLOWED_HOSTS: list(z.union([z.literal('*'), HostPattern])).default([]),
  AUTOBUILD_SANDBOX: z.enum(['bwrap', 'none'], 'must be bwrap or none').default('bwrap'),
  AUTOBUILD_SANDBOX_MEMORY_MB: whole(128, 1e6).optional(),
  AUTOBUILD_SANDBOX_PROCESSES: whole(32, 1e6).optional(),
  AUTOBUILD_SANDBOX_DISK_MB: whole(16, 1e7).optional(),
  AUTOBUILD_AGENT_SLOTS: whole(1, 10_000).default(100),
  // An evaluation holds a browser and several copies of the app.
  AUTOBUILD_EVALUATION_SLOTS: whole(1, 1000).default(Math.min(8, Math.ceil(totalmem() / 3e9))),
  AUTOBUILD_MODEL_STALL: Duration.transform(durationMs).prefault('10m'),
  AUTOBUILD_CACHE_REFRESH: Duration.transform(durationMs).prefault('4m'),
  AUTOBUILD_OUTAGE_PATIENCE: Duration.transform(durationMs).prefault('2m'),
  AUTOBUILD_WEBHOOK_URL: url.regex(/^[^/]*\/\/[^/@]*(\/|$)/, 'must not hold a user name or password').optional(),
  AUTOBUILD_WEBHOOK_SECRET: z
    .string()
    .regex(WEBHOOK_SECRET, `must be at least 24 bytes in base64; ${MAKE_A_SECRET}`)
    .optional(),
  AUTOBUILD_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
});

export type Settings = z.infer<typeof Environment>;

/** A variable that is empty counts as unset, as Compose files leave them. */
export function readSettings(env: NodeJS.ProcessEnv = process.env): Settings {
  const set = Object.entries(env).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : []));
  const parsed = Environment.safeParse(Object.fromEntries(set));
  if (!parsed.success) throw new UserError(`${describeIssues(parsed.error)}.`);
  if (parsed.data.AUTOBUILD_WEBHOOK_URL && !parsed.data.AUTOBUILD_WEBHOOK_SECRET)
    throw new UserError(`AUTOBUILD_WEBHOOK_SECRET: is needed to sign webhooks; ${MAKE_A_SECRET}`);
  return parsed.data;
}

export interface WebhookSettings {
  url: string;
  secret: string;
  /** Where the links in messages lead. */
  dashboardUrl: string;
}

export function webhookSettings(settings: Settings): WebhookSettings | undefined {
  const { AUTOBUILD_WEBHOOK_URL: url, AUTOBUILD_WEBHOOK_SECRET: secret } = settings;
  const dashboardUrl = settings.AUTOBUILD_URL?.replace(/\/+$/, '') ?? `http://127.0.0.1:${settings.AUTOBUILD_PORT}`;
  return url && secret ? { url, secret, dashboardUrl } : undefined;
}

export const storeLocation = (settings: Settings): string =>
  settings.AUTOBUILD_STORE ?? join(settings.AUTOBUILD_HOME, 'store');

export function requireApiKey({ ANTHROPIC_API_KEY: key }: Pick<Settings, 'ANTHROPIC_API_KEY'>): string {
  if (!key)
    throw new UserError('ANTHROPIC_API_KEY is not set; set it to your key, or try `autobuild demo`, which needs none.');
  return key;
}
