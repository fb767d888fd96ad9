// How a command reaches a service: the one at AUTOBUILD_URL, the one running here, or a private one of its own.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ApiClient, ApiError } from '../../api/client.js';
import { localUrl } from '../../api/listen.js';
import type { BuildRow } from '../../api/schemas.js';
import { UserError } from '../../core/domain/errors.js';
import { readSettings, type Settings } from '../../core/settings.js';
import { readToken } from '../../core/token.js';
import { rest } from '../interruption.js';
import { tell } from '../terminal/output.js';
import type { PrivateService } from './private-service.js';

export interface Need {
  /**
   * What to start when no service runs here. `reader` has no worker, so it needs no key and spends nothing; it and
   * `worker` start only where builds are stored already. `builder` is a `worker` that starts on an empty home too.
   */
  start: 'nothing' | 'reader' | 'worker' | 'builder';
  /** The builds that a private service may work on. It pauses all others, so that none spends unseen. */
  worksOn?: (build: BuildRow) => boolean;
  /** Runs only if a private service is about to start, and may refuse. */
  beforeStart?: () => Promise<void>;
  /** Set by commands that stay for long: if they use another command's private service, `recover` takes over from it. */
  signal?: AbortSignal;
  /** In place of the environment's. */
  settings?: Settings;
  /** The home is thrown away afterwards, so no build needs pausing. */
  disposable?: boolean;
}

/** Longer than the busiest service waits for its Temporal. */
const PROBE_MS = 15_000;
const RETRY_MS = 250;
const QUIET_WAIT_MS = 5000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** The service is away for now, rather than refusing. */
export const isUnreachable = (error: unknown): boolean =>
  error instanceof ApiError ? [0, 502, 503, 504].includes(error.status) : isCutOff(error);

/** What fetch throws when a response breaks off. */
const isCutOff = (error: unknown): boolean => error instanceof TypeError && error.message === 'terminated';

export const isConflict = (error: unknown): error is ApiError => error instanceof ApiError && error.status === 409;

export class Link {
  private own?: PrivateService;
  /** The service is another command's private one, which stops with that command. */
  private borrowed = false;
  private token = '';
  private url: string;
  readonly settings: Settings;

  constructor(private readonly need: Need) {
    this.settings = need.settings ?? readSettings();
    this.url = this.sharedUrl;
  }

  get api(): ApiClient {
    return new ApiClient(this.url, this.token);
  }

  /** The service lives in this process, and stops with it. */
  get isPrivate(): boolean {
    return this.own !== undefined;
  }

  /** A page of the dashboard that signs its visitor in. Show it on a terminal only. */
  signedInPage(path: string): string {
    return signedIn(this.api.url + path, this.token);
  }

  private get sharedUrl(): string {
    const { AUTOBUILD_URL, AUTOBUILD_HOST, AUTOBUILD_PORT } = this.settings;
    return AUTOBUILD_URL ?? localUrl(AUTOBUILD_HOST, AUTOBUILD_PORT);
  }

  /** Asks without the token, since it may be any program that answers. */
  private async isAnswering(): Promise<boolean> {
    const { AUTOBUILD_URL, AUTOBUILD_PORT } = this.settings;
    try {
      await new ApiClient(this.sharedUrl, '').ready(AbortSignal.timeout(PROBE_MS));
      return true;
    } catch (error) {
      if (error instanceof ApiError && error.status === 503) return true;
      if (isUnreachable(error)) return false;
      throw new UserError(
        AUTOBUILD_URL
          ? `What is at ${AUTOBUILD_URL} does not answer as autobuild does; check AUTOBUILD_URL.`
          : `Port ${AUTOBUILD_PORT} is in use by something that does not answer as autobuild does; stop it, or set AUTOBUILD_PORT to another.`,
      );
    }
  }

  private async join(): Promise<void> {
    const { AUTOBUILD_URL, AUTOBUILD_TOKEN } = this.settings;
    // This machine's own token is never sent to another.
    const local = !AUTOBUILD_URL || LOOPBACK.test(new URL(AUTOBUILD_URL).hostname);
    this.token = (local ? await readToken(this.settings) : AUTOBUILD_TOKEN) ?? '';
    this.url = this.sharedUrl;
    this.borrowed =
      !AUTOBUILD_URL && !!this.need.signal && (await (await import('./private-lock.js')).isTaken(this.settings));
  }

  private get mayStart(): boolean {
    const { AUTOBUILD_URL, AUTOBUILD_HOME, TEMPORAL_ADDRESS } = this.settings;
    if (AUTOBUILD_URL || this.need.start === 'nothing') return false;
    return this.need.start === 'builder' || !!TEMPORAL_ADDRESS || existsSync(join(AUTOBUILD_HOME, 'temporal'));
  }

  async open(): Promise<void> {
    const began = Date.now();
    let told = false;
    while (!(await this.isAnswering())) {
      if (!this.mayStart) {
        const cure = this.settings.AUTOBUILD_URL ? 'check' : 'start one with `autobuild serve`, or set';
        throw new UserError(`No autobuild service answers at ${this.sharedUrl}; ${cure} AUTOBUILD_URL.`);
      }
      this.own = await (await import('./private-service.js')).startPrivateService(this.settings, this.need);
      if (this.own) return void ({ url: this.url, token: this.token } = this.own);
      if (this.need.signal?.aborted) throw new UserError('Interrupted while waiting for the service; try again.');
      if (!told && Date.now() - began > QUIET_WAIT_MS) {
        tell(`Waiting for another autobuild command that uses ${this.settings.AUTOBUILD_HOME}…`);
        told = true;
      }
      await rest(RETRY_MS);
    }
    await this.join();
  }

  /** Throws if the private service has broken down. */
  assertSound(): void {
    this.own?.assertSound();
  }

  /** For when the service does not answer. One that `serve` runs is left to come back, since it needs its ports. */
  async recover(): Promise<void> {
    if (this.borrowed && !this.own) await this.open();
  }

  async close(): Promise<void> {
    await this.own?.stop();
  }
}

export const signedIn = (page: string, token: string): string => `${page}#token=${encodeURIComponent(token)}`;

export async function withService<T>(need: Need, use: (link: Link) => Promise<T>): Promise<T> {
  const link = new Link(need);
  await link.open();
  try {
    return await use(link);
  } finally {
    await link.close();
  }
}

/** For commands that make a few calls and set no build going. */
export const withApi = <T>(use: (api: ApiClient) => Promise<T>): Promise<T> =>
  withService({ start: 'reader' }, ({ api }) => use(api));
