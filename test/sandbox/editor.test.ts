import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import sharp from 'sharp';
import { beforeAll, expect, test } from 'vitest';
import type { EditCommand } from '../../core/sandbox/contract.js';
import { clip } from '../../core/sandbox/inside/clip.js';
import { replaceOnce } from '../../core/sandbox/inside/text-edits.js';
import { testSandbox } from '../support/sandboxes.js';

let box: Awaited<ReturnType<typeof testSandbox>>;
beforeAll(async () => {
  box = await testSandbox();
});

const put = (name: string, bytes: string) => writeFileSync(join(box.folder, name), bytes, 'latin1');
const view = async (path: string, view_range?: number[]) =>
  (await box.sandbox.edit({ command: 'view', path, view_range })).text;
const replace = (old_str: string, new_str?: string): EditCommand => ({
  command: 'str_replace',
  path: 'f',
  old_str,
  new_str,
});
const insert = (insert_line: number, insert_text: string): EditCommand => ({
  command: 'insert',
  path: 'f',
  insert_line,
  insert_text,
});

test.each([
  ['CRLF with LF strings', 'a\r\nb\r\nc\r\n', replace('a\nb', 'x\ny\nz'), 'x\r\ny\r\nz\r\nc\r\n'],
  ['mixed line ends', 'a\nb\r\nc\n', replace('c', 'c\nd'), 'a\nb\r\nc\nd\n'],
  ['a whole CRLF line removed', 'a\r\nb\r\nc', replace('\nb'), 'a\r\nc'],
  ['replacement patterns', 'a b', replace('a', "$& $1 $' $$"), "$& $1 $' $$ b"],
  ['a BOM and invalid UTF-8', '\xEF\xBB\xBFa \xFF\xE9', replace('a', 'é'), '\xEF\xBB\xBF\xC3\xA9 \xFF\xE9'],
  ['an insert above a BOM', '\xEF\xBB\xBFa\r\n', insert(0, 'x'), '\xEF\xBB\xBFx\r\na\r\n'],
  ['an insert after an open last line', 'a\nb', insert(2, 'c\n'), 'a\nb\nc\n'],
  ['an insert into an empty file', '', insert(0, 'a\n'), 'a\n'],
])('changes only what was asked: %s', async (_name, before, command, after) => {
  put('f', before);
  await box.sandbox.edit(command);
  expect(readFileSync(join(box.folder, 'f'), 'latin1')).toBe(after);
});

test.each<[EditCommand, RegExp]>([
  [replace('same'), /more than once \(lines 1, 3\)/],
  [replace('other\n  same'), /first line is at line 2/],
  [replace(''), /empty/],
  [insert(4, 'x'), /from 0 \(the top\) to 3/],
  [{ command: 'view', path: 'f', view_range: [3, 2] }, /has 3 lines/],
  [{ command: 'view', path: 'missing' }, /\/app\/missing does not exist/],
  [{ command: 'create', path: '/usr/x', file_text: '' }, /read-only/],
  [{ command: 'create', path: '/app', file_text: '' }, /is a folder/],
])('a mistake changes nothing and says how to mend it: %j', async (command, message) => {
  put('f', 'same\nother\nsame\n');
  await expect(box.sandbox.edit(command)).rejects.toMatchObject({
    name: 'ToolError',
    message: expect.stringMatching(message),
  });
  expect(await view('/app/f')).toBe('1\tsame\n2\tother\n3\tsame');
});

test('a long file is paged, and a long line is cut', async () => {
  await box.shell('seq 5000 > long; head -c 1M /dev/zero | tr "\\0" x > wide');
  const page = await view('long');
  expect(Buffer.byteLength(page)).toBeLessThanOrEqual(16_384);
  const [, last, next] = /(\d+)\n.*view_range \[(\d+), 5000\]/.exec(page) ?? [];
  expect(Number(next)).toBe(Number(last) + 1);
  expect(await view('long', [4999, 9999])).toBe('4999\t4999\n5000\t5000');
  expect(await view('wide')).toMatch(/^1\tx{16000,16384}\n\[Line 1 is too long/);
});

test('folders, binaries, images and pipes', async () => {
  await box.sandbox.edit({ command: 'create', path: 'tree/src/a.js', file_text: '' });
  await box.shell('mkdir -p tree/node_modules/x; mkfifo pipe');
  expect(await view('tree')).toBe('node_modules/\nsrc/\nsrc/a.js');
  put('db', 'SQLite format 3\0rest');
  expect(await view('db')).toContain('an SQLite database of 20 bytes');
  const png = await sharp({ create: { width: 2, height: 2, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
  put('picture', png.toString('latin1'));
  expect((await box.sandbox.edit({ command: 'view', path: 'picture' })).images).toEqual([png]);
  await expect(view('pipe')).rejects.toThrow('is a pipe');
  await expect(box.sandbox.edit({ command: 'create', path: 'pipe', file_text: 'x' })).rejects.toThrow('is a pipe');
});

test('a replacement keeps every byte around it', () => {
  const bytes = fc.array(fc.constantFrom(10, 13, 36, 97, 0xc3, 0xff)).map((list) => Buffer.from(list));
  const holds = fc.property(bytes, bytes, fc.string(), (before, after, text) => {
    const around = (middle: string) => Buffer.concat([before, Buffer.from(middle), after]);
    expect(replaceOnce(around('MARK'), 'MARK', text).content).toEqual(around(text));
  });
  fc.assert(holds, { seed: 1 });
});

test('clipped text fits and breaks no character', () => {
  const holds = fc.property(
    fc.string({ unit: 'grapheme', size: 'medium' }),
    fc.integer({ min: 1, max: 99 }),
    (text, bytes) => {
      const clipped = clip(text, bytes, '\0');
      const [head = '', tail = ''] = clipped.split('\0');
      return Buffer.byteLength(clipped) <= bytes && text.startsWith(head) && text.endsWith(tail);
    },
  );
  fc.assert(holds, { seed: 1 });
});
