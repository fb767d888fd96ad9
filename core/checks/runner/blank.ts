// How code runs against the blank app. Nothing but an assertion may fail there: waits and actions on missing
// elements are skipped, and what cannot be read comes back empty, so that the assertions are reached and alone decide.
import type { APIRequestContext, Locator } from '@playwright/test';
import { BLANK_TIMEOUT_MS } from '../limits.js';
import { type Call, isLocator, pageOf } from './calls.js';

const NEEDS_ELEMENT = new Set(
  `click dblclick tap hover focus blur fill clear type press pressSequentially check uncheck setChecked selectOption
   selectText setInputFiles dragTo dragAndDrop drop dispatchEvent scrollIntoViewIfNeeded evaluate evaluateHandle
   screenshot elementHandle`.split(/\s+/),
);
const WAITS = /^waitFor(?!LoadState)/;
const EMPTY_READINGS: Record<string, unknown> = {
  textContent: '',
  innerText: '',
  innerHTML: '',
  inputValue: '',
  ariaSnapshot: '',
  getAttribute: '',
  isChecked: false,
  isEnabled: false,
  isDisabled: false,
  isEditable: false,
  boundingBox: { x: 0, y: 0, width: 0, height: 0 },
};

/** Stands for a value that the blank app did not give. Any part of it is nothing too, and as text it is empty. */
export const nothing: unknown = new Proxy(() => {}, {
  apply: () => nothing,
  get(_target, key) {
    if (key === 'then') return undefined;
    if (key === 'length') return 0;
    if (key === Symbol.toPrimitive || key === 'toJSON') return () => '';
    if (key === Symbol.iterator || key === Symbol.asyncIterator) return function* () {};
    return nothing;
  },
});

export const withShortTimeout = (arg: unknown): unknown =>
  arg !== nothing && typeof arg === 'object' && arg !== null && Object.hasOwn(arg, 'timeout')
    ? { ...arg, timeout: BLANK_TIMEOUT_MS }
    : arg;

function elementOf({ target, name, args: [selector] }: Call): Locator | undefined {
  if (!NEEDS_ELEMENT.has(name) && !(name in EMPTY_READINGS)) return undefined;
  if (isLocator(target)) return target;
  return typeof selector === 'string' && !name.startsWith('evaluate') ? pageOf(target)?.locator(selector) : undefined;
}

/** What is there is acted on as usual: code that brings its own page must pass here, not fail for a skipped click. */
export async function answerAsBlank(call: Call): Promise<unknown> {
  const empty = call.name in EMPTY_READINGS ? EMPTY_READINGS[call.name] : nothing;
  if (WAITS.test(call.name) || (await elementOf(call)?.count()) === 0) return empty;
  return call.proceed().catch(() => empty);
}

function parseOrNothing(...args: Parameters<typeof JSON.parse>): unknown {
  try {
    return JSON.parse(...args);
  } catch {
    return nothing;
  }
}

export const blankJson: unknown = Object.create(JSON, { parse: { value: parseOrNothing } });

function withForgivingJson<T extends { text(): Promise<string> }>(response: T): T {
  return Object.assign(response, { json: async () => parseOrNothing(await response.text()) });
}

export const blankFetch = async (...args: Parameters<typeof fetch>): Promise<Response> =>
  withForgivingJson(await fetch(...args));

/** Every method of a request context goes through its `fetch`. */
export function forgiveJson(api: APIRequestContext): void {
  const send = api.fetch.bind(api);
  // A request may be built from nothing, which cannot be sent; the blank app would not read it anyway.
  api.fetch = async (url, options) => withForgivingJson(await send(url, options).catch(() => send('/')));
}
