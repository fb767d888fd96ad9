import { randomBytes } from 'node:crypto';
import type { Order } from '../../core/domain/request.js';
import type { Round } from '../../core/domain/round.js';
import { accountsText } from '../../core/domain/work.js';
import type { Logger } from '../../core/logger.js';
import type { BuildRecords } from '../../core/records/build-records.js';
import type { Settings } from '../../core/settings.js';
import { sameSecret } from '../auth.js';
import { Problem } from '../problem.js';
import type { Preview } from '../schemas.js';
import type { Guest } from './door.js';
import type { RunningApp, Venue } from './venue.js';

interface Session {
  secret: string;
  preview: Preview;
  app: Promise<RunningApp>;
  stopped: AbortController;
  /** Both are set once the app answers. */
  guest?: Guest;
  idle?: NodeJS.Timeout;
}

/** The previews that this process runs, at most one for each build. */
export class Previews {
  private readonly sessions = new Map<string, Session>();
  private readonly port: number;
  private venue?: Promise<Venue>;

  constructor(
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {
    this.port = settings.AUTOBUILD_PREVIEW_PORT ?? settings.AUTOBUILD_PORT + 1;
  }

  /** Resolves once the best round's app answers. Asking again gives the same preview until a better round is graded. */
  async open(records: BuildRecords, { order, round }: { order: Order; round: Round }): Promise<Preview> {
    const { AUTOBUILD_SANDBOX, AUTOBUILD_PREVIEWS } = this.settings;
    if (AUTOBUILD_SANDBOX === 'none') {
      throw new Problem(501, 'Previews need a sandbox, and AUTOBUILD_SANDBOX is none; download the source instead.');
    }
    if (AUTOBUILD_PREVIEWS === 0)
      throw new Problem(501, 'Previews are switched off by AUTOBUILD_PREVIEWS; download the source instead.');
    if (this.sessions.get(order.id)?.preview.round !== round.number) void this.stop(order.id);
    if (!this.sessions.has(order.id) && this.sessions.size >= AUTOBUILD_PREVIEWS) {
      throw new Problem(
        429,
        `No more previews can run (AUTOBUILD_PREVIEWS is ${AUTOBUILD_PREVIEWS}); stop one, or wait until one is idle.`,
      );
    }
    const session = this.sessions.get(order.id) ?? this.begin(records, order, round);
    try {
      const app = await session.app;
      session.stopped.signal.throwIfAborted();
      session.idle ??= setTimeout(() => void this.stop(order.id), this.settings.AUTOBUILD_PREVIEW_IDLE);
      session.guest ??= { hosts: order.hosts, dial: () => app.dial(), touch: () => session.idle?.refresh() };
      session.guest.touch();
      return session.preview;
    } catch (error) {
      if (this.sessions.get(order.id) === session) this.sessions.delete(order.id);
      throw session.stopped.signal.aborted ? new Problem(409, 'The preview was stopped while it started.') : error;
    }
  }

  private begin({ store }: BuildRecords, order: Order, round: Round): Session {
    const secret = randomBytes(16).toString('hex');
    const url = new URL(this.settings.AUTOBUILD_PREVIEW_URL ?? `http://localhost:${this.port}`);
    url.hostname = `${secret}.${url.hostname}`;
    const stopped = new AbortController();
    const app = this.openVenue().then((venue) =>
      venue.run({ store, order, round, hostname: url.hostname }, stopped.signal),
    );
    const preview = { url: `${url.origin}/`, round: round.number, accounts: accountsText(round.run) };
    const session = { secret, preview, app, stopped };
    this.sessions.set(order.id, session);
    return session;
  }

  private openVenue(): Promise<Venue> {
    const lookup = (secret: string): Guest | undefined =>
      [...this.sessions.values()].find((session) => sameSecret(session.secret, secret))?.guest;
    return (this.venue ??= import('./venue.js')
      .then(({ openVenue }) => openVenue(this.settings, this.port, lookup))
      .catch((error: unknown) => {
        this.venue = undefined;
        throw error;
      }));
  }

  /** Never rejects. */
  async stop(id: string): Promise<void> {
    const session = this.sessions.get(id);
    if (!session) return;
    this.sessions.delete(id);
    clearTimeout(session.idle);
    session.idle = undefined;
    session.stopped.abort();
    // A start that failed has cleaned up after itself.
    const app = await session.app.catch(() => undefined);
    await app?.remove().catch((err: unknown) => this.logger.warn({ err, build: id }, 'a preview was not cleaned up'));
  }

  async close(): Promise<void> {
    await Promise.all([...this.sessions.keys()].map((id) => this.stop(id)));
    await (await this.venue?.catch(() => undefined))?.close();
  }
}
