import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quoteChat } from '../../core/domain/webhook.js';
import { createLogger } from '../../core/logger.js';
import { readSettings } from '../../core/settings.js';
import { WEBHOOK_SECRET } from '../batch/support.js';
import { tempFolder } from '../support/folders.js';

test('no text keeps a mention, a link, markup or a line of its own', () => {
  const pieces = [
    '<!channel>',
    '@',
    'here',
    '[a](b)',
    'http',
    ':',
    '/',
    'www',
    '.',
    'example',
    '*_~`',
    '&lt;',
    '\n',
    '\u200b',
    '\u202e',
    '#',
  ];
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...pieces) }), (text) => {
      expect(quoteChat(text)).not.toMatch(/[<>@[\]*_~`&#\n\u202e]|\/\/|:\w|\.[a-z]/);
    }),
    { seed: 5, numRuns: 500 },
  );
});

test('ordinary words stay as they are', () => {
  const text = 'C1 fails: the total (3/4 of it) shows $1.50, not "2". Très bien!';
  expect(quoteChat(text)).toBe(text);
});

const AUTOBUILD_WEBHOOK_URL = 'https://chat.example/hooks/secret-path';

test.each([
  [{ AUTOBUILD_WEBHOOK_URL }, 'AUTOBUILD_WEBHOOK_SECRET: is needed'],
  [{ AUTOBUILD_WEBHOOK_URL, AUTOBUILD_WEBHOOK_SECRET: 'hunter2' }, 'at least 24 bytes'],
  [{ AUTOBUILD_WEBHOOK_URL: 'https://ada:pass@chat.example/', AUTOBUILD_WEBHOOK_SECRET: WEBHOOK_SECRET }, 'user name'],
])('settings that could not deliver are refused at start: %j', (env, cure) => {
  expect(() => readSettings(env)).toThrow(cure);
});

test('logs show neither the secret nor the URL', () => {
  const file = join(tempFolder(), 'log');
  const settings = readSettings({ AUTOBUILD_WEBHOOK_URL, AUTOBUILD_WEBHOOK_SECRET: WEBHOOK_SECRET });
  createLogger(settings, file).info(`${AUTOBUILD_WEBHOOK_URL} ${WEBHOOK_SECRET}`);
  expect(JSON.parse(readFileSync(file, 'utf8')).msg).toBe('[secret] whsec_[secret]');
});
