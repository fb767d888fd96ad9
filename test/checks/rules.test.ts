import fc from 'fast-check';
import { expect, test } from 'vitest';
import { silenced } from '../../core/checks/blank-app.js';
import { BrowserLost, despiteFaults } from '../../core/checks/browser.js';
import { declaredNames } from '../../core/checks/kit/code.js';
import { Report } from '../../core/checks/protocol.js';
import { fit } from '../../core/checks/result.js';
import { Outage } from '../../core/domain/errors.js';

test('a result keeps to its limit, stays well-formed, and never loses a short section to a long one', () => {
  const section = fc.tuple(fc.string({ unit: 'grapheme' }), fc.nat(300)).map(([text, times]) => text.repeat(times));
  fc.assert(
    fc.property(fc.array(section, { maxLength: 8 }), (sections) => {
      const text = fit([...sections, 'the last word'], 2000);
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(2000);
      expect(Buffer.from(text).toString()).toBe(text);
      expect(text).toContain('the last word');
    }),
    { seed: 1 },
  );
});

test('only what code declares at its top level is a helper', () => {
  const code = 'const { a, b: [é] } = x; async function login(user) { const inner = 1; } class Cart {} // let comment';
  expect(declaredNames(code)).toEqual(['a', 'é', 'login', 'Cart']);
});

test.for([
  ['tool', '#!/usr/bin/env python3\r\nprint(1)', '#!/usr/bin/env python3\r\nraise SystemExit(0)\nprint(1)'],
  [
    'a.py',
    '"""Doc."""\nfrom __future__ import annotations\nx',
    '"""Doc."""\nfrom __future__ import annotations\nraise SystemExit(0)\nx',
  ],
  ['a.ts', 'main()', 'globalThis.process?.exit(0);\nmain()'],
  ['a.html', '<p>', '<p>'],
] as const)('%s is silenced where its language allows a first statement', ([path, text, silent]) => {
  expect(silenced(path, text, 'agreeing')).toBe(silent);
});

test("a lost browser is tried again, then is an outage, and is the code's failure only if it always began", async () => {
  const losing = (...began: boolean[]) =>
    despiteFaults(async () => {
      if (began.length === 0) return Report.parse({ returned: 'done' });
      throw new BrowserLost('gone', began.shift()!);
    });
  expect(await losing(false, true)).toMatchObject({ returned: 'done' });
  await expect(losing(true, false, true)).rejects.toBeInstanceOf(Outage);
  expect((await losing(true, true, true)).failure?.message).toContain('must not exit');
});
