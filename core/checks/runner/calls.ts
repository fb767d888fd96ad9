import type { Locator, Page } from '@playwright/test';

/** One call of an async method of a page, locator, mouse, keyboard or touch screen. */
export interface Call {
  target: object;
  name: string;
  args: unknown[];
  proceed: () => Promise<unknown>;
}

type Method = (...args: unknown[]) => Promise<unknown>;

/** What the running job has done so far, and how its calls are to be answered. */
export const calls: { lastPage?: Page; pages: Set<Page>; answer?: (call: Call) => Promise<unknown> } = {
  pages: new Set(),
};

const culprits = new WeakMap<object, Page>();
const watched = new Set<object>();

/** The page on which a call threw this error. */
export const culpritOf = (error: unknown): Page | undefined => culprits.get(error as object);

export const isLocator = (target: unknown): target is Locator => typeof (target as Locator | null)?.nth === 'function';

export function pageOf(target: unknown): Page | undefined {
  if (!watched.has(Object.getPrototypeOf(Object(target)) as object)) return undefined;
  if (isLocator(target)) return target.page();
  return 'mainFrame' in (target as object) ? (target as Page) : undefined;
}

function watch(prototype: object): void {
  if (watched.has(prototype)) return;
  watched.add(prototype);
  for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (name.startsWith('_') || (value as Method | undefined)?.constructor.name !== 'AsyncFunction') continue;
    Reflect.set(prototype, name, async function (this: object, ...args: unknown[]) {
      const page = pageOf(this);
      if (page) calls.pages.add((calls.lastPage = page));
      const proceed = (): Promise<unknown> => (value as Method).apply(this, args);
      try {
        return await (calls.answer ? calls.answer({ target: this, name, args, proceed }) : proceed());
      } catch (error) {
        if (page && error instanceof Error) culprits.set(error, page);
        throw error;
      }
    });
  }
}

/** Playwright has no hook for calls, so its classes are wrapped, once, by way of the first page. */
export function watchCalls(page: Page): void {
  for (const sample of [page, page.locator('html'), page.mouse, page.keyboard, page.touchscreen]) {
    watch(Object.getPrototypeOf(sample) as object);
  }
}
