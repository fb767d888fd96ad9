import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserContext, BrowserContextOptions, Dialog, Page } from '@playwright/test';
import { ACTION_TIMEOUT_MS, NAVIGATION_TIMEOUT_MS } from '../limits.js';
import { listen, SILENCE, type Sound, tapAudio } from './audio.js';
import type { Mail } from './mail.js';

export interface ShellResult {
  stdout: string;
  stderr: string;
  code: number;
}

/** What a check can do to the app apart from visiting it. */
export interface AppControl {
  sh: (command: string) => Promise<ShellResult>;
  restart: () => Promise<void>;
  mail: () => Promise<Mail[]>;
}

export interface AppFixture {
  url: string;
  restart(): Promise<void>;
  mail(): Promise<Mail[]>;
  listen(ms?: number, page?: Page): Promise<Sound>;
}

export interface UserOptions {
  phone?: boolean;
  timezone?: string;
}

const MAIL_DELAY_MS = 2000;

/** The same on every machine, so that dates and numbers read alike wherever a check runs. */
export const contextOptions = (
  baseURL: string,
  { phone, timezone = 'UTC' }: UserOptions = {},
): BrowserContextOptions => ({
  baseURL,
  locale: 'en-US',
  timezoneId: timezone,
  permissions: ['clipboard-read', 'clipboard-write'],
  ...(phone
    ? { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true }
    : { viewport: { width: 1280, height: 800 } }),
});

export function setTimeouts(context: BrowserContext, patience = 1): void {
  context.setDefaultTimeout(ACTION_TIMEOUT_MS * patience);
  context.setDefaultNavigationTimeout(NAVIGATION_TIMEOUT_MS * patience);
}

const listeners = (emitter: unknown): number => (emitter as NodeJS.EventEmitter | null)?.listenerCount('dialog') ?? 0;

/** Taps Web Audio, and accepts each dialog that the code itself does not listen for. */
export async function prepareContext(context: BrowserContext, onAccepted?: (dialog: Dialog) => void): Promise<void> {
  context.on('dialog', (dialog) => {
    if (listeners(dialog.page()) + listeners(context) > 1) return;
    onAccepted?.(dialog);
    dialog.accept(dialog.defaultValue()).catch(() => {});
  });
  await context.addInitScript(tapAudio);
}

export const appFixture = (url: string, control: AppControl, firstPage: () => Page | undefined): AppFixture => ({
  url,
  restart: control.restart,
  async mail() {
    // Many apps answer the request first and send the mail afterwards.
    const end = Date.now() + MAIL_DELAY_MS;
    while ((await control.mail()).length === 0 && Date.now() < end) await sleep(100);
    return control.mail();
  },
  listen: async (ms = 500, page = firstPage()) => (page ? listen(page, ms) : SILENCE),
});
