import { expect } from '@playwright/test';
import { ACTION_TIMEOUT_MS, BLANK_TIMEOUT_MS } from '../limits.js';
import type { Job } from '../protocol.js';
import { nothing, withShortTimeout } from './blank.js';
import { calls, pageOf } from './calls.js';

type Matchers = Record<string, unknown>;
type Matcher = (...args: unknown[]) => unknown;

const ASSERTING_HELPER = /at (async )?(\w+\.)?(expect|assert|verify)\w* .*helpers\.js/;
const TRUE_OF_ABSENCE = /^to(BeHidden|BeFalsy|BeNull|BeUndefined|BeOK|BeEmpty)$/;

/** An assertion inside `login` says nothing about the criterion, so a helper's count only if its name says that it asserts. */
export function isOwnAssertion(stack: string): boolean {
  const caller = /(check|helpers)\.js:/.exec(stack)?.[1];
  return caller !== 'helpers' || ASSERTING_HELPER.test(stack);
}

/** Playwright's `expect` for one job, with a record of what was asserted. */
export class Assertions {
  count = 0;
  lastTelling = 0;
  private readonly failures = new WeakSet<object>();
  private readonly unfinished = new Set<Error>();
  private readonly blank: boolean;

  constructor(private readonly job: Job) {
    this.blank = job.mode === 'blank';
  }

  threw(error: unknown): boolean {
    return this.failures.has(error as object);
  }

  /** An assertion that is still running when the code ends could never have failed it. */
  requireFinished(): void {
    const [forgotten] = this.unfinished;
    if (forgotten) throw forgotten;
  }

  private track(result: unknown, site: Error): unknown {
    if (!(result instanceof Promise)) return result;
    this.unfinished.add(site);
    return result.finally(() => this.unfinished.delete(site));
  }

  expect(
    base = expect.configure({ timeout: this.blank ? BLANK_TIMEOUT_MS : ACTION_TIMEOUT_MS * this.job.patience }),
  ): typeof expect {
    const plain = (subject: unknown): unknown => (subject === nothing ? undefined : subject);
    const assert = (subject: unknown, message?: string): Matchers => this.watch(base(plain(subject), message), subject);
    const own: Matchers = {
      // Outside Playwright's test runner nobody would collect a soft failure.
      soft: assert,
      poll: (read: () => unknown, options?: object) =>
        this.watch(
          base.poll(async () => plain(await read()), (this.blank ? withShortTimeout(options) : options) as object),
          read,
        ),
      configure: (options: object) => this.expect(this.blank ? base : base.configure({ ...options, soft: false })),
    };
    return new Proxy(assert, { get: (_assert, key) => own[key as string] ?? Reflect.get(base, key) }) as never;
  }

  private watch(matchers: object, subject: unknown, negated = false): Matchers {
    return new Proxy({} as Matchers, {
      get: (_empty, key) => {
        const value: unknown = Reflect.get(matchers, key);
        if (typeof value === 'object' && value) return this.watch(value, subject, negated || key === 'not');
        if (typeof value !== 'function') return value;
        return (...args: unknown[]) => {
          const site = new Error('This assertion was never waited for: put `await` in front of it.');
          const isOwn = isOwnAssertion(site.stack ?? '');
          if (isOwn) this.count++;
          if (isOwn && !negated && this.isTelling(subject, String(key), args[0])) this.lastTelling = this.count;
          calls.lastPage = pageOf(subject) ?? calls.lastPage;
          const match = (value as Matcher).bind(matchers);
          if (!this.blank) return this.track(match(...args), site);
          // What is absent contains nothing, though a matcher may refuse to look at it.
          if (!isOwn || (negated && subject === nothing && !/Null|Undefined|Falsy/.test(String(key)))) return undefined;
          return this.matchBlank(match, key === 'toPass' ? [{ timeout: BLANK_TIMEOUT_MS }] : args);
        };
      },
    });
  }

  private matchBlank(match: Matcher, args: unknown[]): unknown {
    const fail = (error: unknown): never => {
      this.failures.add(error as object);
      throw error;
    };
    const run = (): unknown => match(...args.map((arg) => (arg === nothing ? '' : withShortTimeout(arg))));
    try {
      const result = run();
      // A busy machine can use up so short a timeout before the first look, and that must not pass for proof.
      return result instanceof Promise ? result.catch(run).catch(fail) : result;
    } catch (error) {
      return fail(error);
    }
  }

  /** Whether a passing assertion shows that something is there, which no literal and no plain "200 OK" does. */
  private isTelling(subject: unknown, matcher: string, expected: unknown): boolean {
    if (TRUE_OF_ABSENCE.test(matcher) || (/^toHave(Count|Length)$/.test(matcher) && expected === 0)) return false;
    if (!subject || subject === 200) return false;
    if (typeof subject === 'object' || typeof subject === 'function') return true;
    return !this.job.code.replaceAll(/['"`]/g, '').includes(`expect(${subject as string})`);
  }
}
