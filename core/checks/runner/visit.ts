import { randomUUID } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type APIRequestContext, type Browser, type BrowserContext, type Page, request } from '@playwright/test';
import { oneLine } from '../../domain/text.js';
import { contextOptions, prepareContext, setTimeouts, type UserOptions } from '../kit/fixtures.js';
import { NAVIGATION_TIMEOUT_MS } from '../limits.js';
import { watchCalls } from './calls.js';
import { Notes } from './notes.js';
import { attempt } from './patience.js';

interface VisitOptions {
  browser: () => Promise<Browser>;
  proxy: { server: string };
  url: string;
  traced: boolean;
  patience: number;
}

const TRACING = { snapshots: true };
const MAX_TRACE_BYTES = 15 * 2 ** 20;

/** The users, pages and API client of one check or of one agent's exploring, and what went wrong in them. */
export class Visit {
  readonly errors = new Notes();
  readonly dialogs = new Notes();
  readonly crashed = new WeakSet<Page>();
  readonly url: string;
  private contexts: BrowserContext[] = [];
  private browser?: Promise<Browser>;
  private main?: Page;
  private api?: APIRequestContext;

  constructor(private readonly options: VisitOptions) {
    this.url = options.url;
  }

  get pages(): Page[] {
    return this.contexts.flatMap((context) => context.pages());
  }

  /** The fixture `page`. It is replaced, with its cookies kept, once it has closed. */
  async page(): Promise<Page> {
    if (this.main?.isClosed())
      this.main = await this.main
        .context()
        .newPage()
        .catch(() => undefined);
    return (this.main ??= await this.newUser());
  }

  async request(): Promise<APIRequestContext> {
    if (this.api) return this.api;
    this.api = await request.newContext({
      baseURL: this.url,
      proxy: this.options.proxy,
      timeout: NAVIGATION_TIMEOUT_MS * this.options.patience,
    });
    if (this.options.traced) await this.api.tracing.start(TRACING);
    return this.api;
  }

  async newUser(user?: UserOptions): Promise<Page> {
    this.browser ??= this.options.browser().then((browser) => browser.on('context', this.adopt));
    const context = await (await this.browser).newContext(contextOptions(this.url, user));
    await prepareContext(context, (dialog) => this.dialogs.add(`${dialog.type()}: ${oneLine(dialog.message(), 300)}`));
    if (this.options.traced) await context.tracing.start(TRACING);
    const page = await context.newPage();
    watchCalls(page);
    return page;
  }

  /** A context that the code opens by itself is watched, bounded and closed like one of ours. */
  private readonly adopt = (context: BrowserContext): void => {
    this.contexts.push(context);
    context.on('close', () => (this.contexts = this.contexts.filter((open) => open !== context)));
    setTimeouts(context, this.options.patience);
    this.noteErrors(context);
  };

  /** What a model calls this page: nothing for its `page`. */
  label(page: Page): string {
    const user = this.contexts.indexOf(page.context()) + 1;
    const tab = page.context().pages().indexOf(page) + 1;
    return [user > 1 && `user ${user}`, tab > 1 && `tab ${tab}`].filter(Boolean).join(', ');
  }

  private noteErrors(context: BrowserContext): void {
    const note = (text: string): void => this.errors.add(oneLine(text.replaceAll(this.url, ''), 400));
    const isIcon = (url: string): boolean => url.endsWith('/favicon.ico');
    context.on('page', (page) => page.on('crash', () => this.crashed.add(page)));
    context.on('weberror', (thrown) =>
      note(`uncaught ${(thrown.error().stack || thrown.error().message).split('\n', 2).join(' ')}`),
    );
    context.on('console', (message) => {
      // A failed request is noted below, with its address.
      if (message.type() !== 'error' || message.text().startsWith('Failed to load resource')) return;
      note(`console.error: ${message.text()}`);
    });
    context.on('response', (response) => {
      if (response.status() < 400 || isIcon(response.url())) return;
      note(`${response.request().method()} ${response.url()} → ${response.status()}`);
    });
    context.on('requestfailed', (failed) => {
      const reason = failed.failure()?.errorText ?? '';
      if (reason !== 'net::ERR_ABORTED' && !isIcon(failed.url()))
        note(`${failed.method()} ${failed.url()} → ${reason}`);
    });
  }

  /** One for each user, `first` in front, and one for `request` if it was used. */
  async traces(first: Page | undefined, withRequest: boolean): Promise<string[]> {
    const sources = [first?.context(), ...this.contexts, withRequest ? this.api : undefined];
    const traces = [...new Set(sources)].map(async (source) => {
      if (!source) return [];
      const path = join(tmpdir(), `${randomUUID()}.zip`);
      const zip = await attempt(source.tracing.stop({ path }).then(() => readFile(path)));
      await rm(path, { force: true });
      return zip && zip.length <= MAX_TRACE_BYTES ? [zip.toString('base64')] : [];
    });
    return (await Promise.all(traces)).flat();
  }

  /** Whether everything closed in time. */
  async close(): Promise<boolean> {
    await this.browser?.then((browser) => browser.off('context', this.adopt)).catch(() => undefined);
    return Boolean(
      await attempt(Promise.all([this.api?.dispose(), ...this.contexts.map((context) => context.close())])),
    );
  }
}
