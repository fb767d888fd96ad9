import { format, inspect } from 'node:util';
import type { Page } from '@playwright/test';
import { messageOf } from '../../domain/errors.js';
import type { Caller } from '../../sandbox/inside/channel.js';
import { loadHelpers, require, runCode, type Scope } from '../kit/code.js';
import { type AppControl, appFixture, type UserOptions } from '../kit/fixtures.js';
import type { AppCall, Failure, Job, Report } from '../protocol.js';
import { Assertions } from './assertions.js';
import { answerAsBlank, blankFetch, blankJson, forgiveJson } from './blank.js';
import { calls, culpritOf } from './calls.js';
import { failureOf, inPlainWords } from './failure.js';
import { guardGlobals, jobTimers } from './globals.js';
import { Notes } from './notes.js';
import { attempt } from './patience.js';
import { viewOf } from './view.js';
import type { Visit } from './visit.js';

const MAX_SCREENSHOTS = 8;
const READABLE = { depth: 6, breakLength: 160, compact: 6, maxArrayLength: 200, maxStringLength: 16_000 };
const FROZEN =
  'The page does not respond: a script in it never yields, or a dialog that the code took on is still open.';
const CRASHED = 'The page crashed, most likely for lack of memory.';

/** What was thrown where no code awaits it, such as in a listener, since the job began. */
let strays: unknown[] = [];

export function noteStray(error: unknown): void {
  // Closing the last job's pages ends whatever still waited on them.
  if (!/has been closed|disposed/.test(messageOf(error))) strays.push(error);
}

const mentions = (job: Job, names: RegExp): boolean => names.test(job.code) || names.test(job.helpers);

/** What the code may use. An API or command-line check that names no page needs no browser. */
async function scopeOf(job: Job, visit: Visit, control: AppControl, logs: Notes): Promise<Scope & { page?: Page }> {
  const blank = job.mode === 'blank';
  const forBlank = (page: Page): Page => (blank ? (forgiveJson(page.request), page) : page);
  const page = mentions(job, /\b(page|newUser)\b/) || job.screenshot ? forBlank(await visit.page()) : undefined;
  const request = await visit.request();
  if (blank) forgiveJson(request);
  const log = (...args: unknown[]): void => logs.add(format(...args));
  return {
    page,
    request,
    require,
    newUser: async (user?: UserOptions) => forBlank(await visit.newUser(user)),
    sh: control.sh,
    app: appFixture(visit.url, control, () => page),
    console: { ...console, log, info: log, warn: log, error: log, debug: log, table: log, dir: log },
    ...(blank && { JSON: blankJson, fetch: blankFetch }),
  };
}

async function screenshotsOf(pages: Page[]): Promise<string[]> {
  const shots = await Promise.all(
    pages.slice(0, MAX_SCREENSHOTS).map((page) => attempt(page.screenshot({ timeout: 0 }))),
  );
  return shots.flatMap((shot) => (shot ? [shot.toString('base64')] : []));
}

/** What the pages look like once the code has ended. */
async function aftermath(job: Job, visit: Visit, last: Page | undefined, failed: boolean): Promise<Partial<Report>> {
  const exploring = job.mode === 'explore';
  const used = visit.pages.filter((page) => page === last || page.url() !== 'about:blank');
  const page = used.includes(last as Page) ? last : exploring && !job.screenshot ? undefined : used.at(-1);
  const others = used.filter((other) => other !== page && (!exploring || (job.screenshot && calls.pages.has(other))));
  const visible = page && (page.url() !== 'about:blank' || job.screenshot);

  if (exploring && visible) await attempt(settle(page), 1500);
  const view = page && (exploring || failed) ? await viewOf(page, visit, exploring) : '';
  if (page && view === undefined) {
    const trouble = visit.crashed.has(page) ? CRASHED : FROZEN;
    const spent = !(await attempt(page.close().then(() => true)));
    return { view: exploring ? `${trouble} It was closed; \`page\` is blank again.` : trouble, spent };
  }
  const pictured = !exploring || failed || job.screenshot;
  return {
    view: view || undefined,
    screenshots: pictured ? await screenshotsOf([...(visible ? [page] : []), ...others]) : [],
    traces: exploring ? [] : await visit.traces(page, mentions(job, /\brequest\b/)),
  };
}

/** Code often ends on a click, and its reader wants to see what came of it: wait for a moment of quiet. */
const settle = (page: Page): Promise<void> =>
  page.evaluate(
    () =>
      new Promise<void>((resolve) => {
        const done = (): void => resolve(observer.disconnect());
        let quiet = setTimeout(done, 100);
        const observer = new MutationObserver(() => {
          clearTimeout(quiet);
          quiet = setTimeout(done, 100);
        });
        observer.observe(document, { subtree: true, childList: true, characterData: true });
        setTimeout(done, 600);
      }),
  );

export async function runJob(job: Job, visit: Visit, worker: Caller): Promise<Partial<Report>> {
  let running = true;
  const ask = async <T>(call: AppCall): Promise<T> => {
    if (!running) throw new Error('The code that made this call has already ended.');
    try {
      return (await worker.call(call)) as T;
    } catch (error) {
      // Made here, so that its stack leads to the line of the check.
      throw new Error(`app.${call.name}: ${(error as Error).message}`);
    }
  };
  const control: AppControl = {
    sh: (command) => ask({ name: 'sh', command }),
    restart: () => ask({ name: 'restart' }),
    mail: () => ask({ name: 'mail' }),
  };
  const logs = new Notes();
  const assertions = new Assertions(job);
  const { timers, stop } = jobTimers();
  const scope = { ...(await scopeOf(job, visit, control, logs)), ...timers, expect: assertions.expect() };
  const prototypes = [scope.page, scope.page?.locator('html')].map(
    (one) => one && (Object.getPrototypeOf(one) as unknown),
  );
  const globalsChanged = job.mode === 'explore' ? () => false : guardGlobals(prototypes);

  await ask({ name: 'began' });
  Object.assign(calls, {
    lastPage: undefined,
    pages: new Set(),
    answer: job.mode === 'blank' ? answerAsBlank : undefined,
  });
  const run = async (): Promise<unknown> => {
    strays = [];
    const value = await runCode(job.code, { ...scope, ...(await loadHelpers(job.helpers, scope)) });
    assertions.requireFinished();
    // Playwright Test fails such a test too. While exploring, a listener may stem from an earlier call.
    if (job.mode === 'check' && strays.length) throw strays[0];
    return value;
  };
  const ending: { value?: unknown; error?: unknown } | undefined = await attempt(
    run().then(
      (value) => ({ value }),
      (error: unknown) => ({ error }),
    ),
    job.timeoutMs,
  );
  await ask({ name: 'ended' });
  running = false;
  calls.answer = undefined;
  stop();

  const overdue: Failure = {
    message: `The code did not end within ${job.timeoutMs / 1000} s.`,
    where: '',
    isAssertion: false,
  };
  const failure = !ending ? overdue : 'error' in ending ? failureOf(ending.error, job, assertions) : undefined;
  const value = ending?.value;
  const seen =
    job.mode === 'blank'
      ? {}
      : await aftermath(job, visit, culpritOf(ending?.error) ?? calls.lastPage, Boolean(failure));
  // A handler left over from this call would answer the next call's dialogs.
  for (const page of visit.pages) page.removeAllListeners('dialog');
  return {
    ...seen,
    failure,
    returned:
      value === undefined || typeof value === 'string'
        ? value?.slice(0, 100_000)
        : inspect(value, READABLE).slice(0, 100_000),
    logs: logs.take(),
    errors: visit.errors.take().map(inPlainWords),
    dialogs: visit.dialogs.take(),
    assertions: assertions.count,
    lastTelling: assertions.lastTelling,
    spent: Boolean(seen.spent) || !ending || globalsChanged(),
  };
}
