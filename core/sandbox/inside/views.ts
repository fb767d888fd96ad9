import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ToolError } from '../../domain/errors.js';
import { plural } from '../../domain/text.js';
import { headOf, plainText } from './clip.js';
import { orElse } from './processes.js';
import { SHOWN_BYTES } from './protocol.js';

const NOTE_BYTES = 200;
const UNOPENED_FOLDERS = new Set(['node_modules', '.git', '.venv', 'venv', '__pycache__']);

/** What a file starts with, in hexadecimal. */
const IMAGES = { PNG: /^89504e47/, JPEG: /^ffd8ff/, GIF: /^474946383[79]61/, WebP: /^52494646.{8}57454250/ };
const BINARIES = {
  'an SQLite database': /^53514c69746520666f726d6174203300/,
  'a PDF document': /^255044462d/,
  'a ZIP archive': /^504b0304/,
  'a gzip archive': /^1f8b/,
  'a compiled program': /^7f454c46/,
  'UTF-16 text': /^(fffe|feff)/,
};

const kindIn = (kinds: Record<string, RegExp>, start: Buffer): string | undefined =>
  Object.entries(kinds).find(([, pattern]) => pattern.test(start.toString('hex', 0, 16)))?.[0];

export const imageKind = (start: Buffer): string | undefined => kindIn(IMAGES, start);

export const binaryKind = (start: Buffer): string | undefined =>
  kindIn(BINARIES, start) ?? (start.includes(0) || imageKind(start) ? 'a binary file' : undefined);

/** As many of the rows as can be shown at once. */
function fitting(rows: Iterable<string>, room: number): string[] {
  const shown: string[] = [];
  for (const row of rows) {
    room -= Buffer.byteLength(row) + 1;
    if (room < -1) break;
    shown.push(row);
  }
  return shown;
}

export function linesOf(content: Buffer): string[] {
  const lines = new TextDecoder().decode(content).split(/\r?\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

/** Lines `first` to `last` with their numbers, and how to go on if they do not all fit. */
export function numbered(lines: string[], first: number, last: number, bytes = SHOWN_BYTES): string {
  const wanted = lines.slice(first - 1, Math.min(last, first + bytes));
  const rows = wanted.map((line, index) => `${first + index}\t${line}`);
  if (fitting(rows, bytes).length === rows.length) return rows.join('\n');

  const shown = fitting(rows, bytes - NOTE_BYTES);
  if (shown.length === 0) {
    const start = headOf(rows[0] ?? '', bytes - NOTE_BYTES);
    shown.push(`${start}\n[Line ${first} is too long to show; use grep -o or cut for the rest of it.]`);
  }
  const next = first + shown.length;
  const end = Math.min(last, lines.length);
  if (next <= end) shown.push(`[The file has ${lines.length} lines. Continue with view_range [${next}, ${end}].]`);
  return shown.join('\n');
}

export function viewText(content: Buffer, range: number[] = [1, -1]): string {
  const lines = linesOf(content);
  if (lines.length === 0) return 'The file is empty.';
  const [first = 0, last = 0] = range;
  const inOrder = first >= 1 && first <= lines.length && (last === -1 || last >= first);
  if (range.length !== 2 || !range.every(Number.isInteger) || !inOrder) {
    throw new ToolError(
      `view_range must be [first, last], counted from 1, with -1 for the end. The file has ${plural(lines.length, 'line')}.`,
    );
  }
  return numbered(lines, first, last === -1 ? lines.length : last);
}

function entriesOf(folder: string, depth: number): string[] {
  return orElse(() => readdirSync(folder, { withFileTypes: true }), [])
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      if (!entry.isDirectory()) return entry.name;
      const opened = depth > 1 && !UNOPENED_FOLDERS.has(entry.name);
      const inside = opened ? entriesOf(join(folder, entry.name), depth - 1) : [];
      return ['', ...inside].map((name) => `${entry.name}/${name}`);
    });
}

export function viewFolder(folder: string): string {
  const entries = entriesOf(folder, 2).map(plainText);
  if (entries.length === 0) return 'The folder is empty.';
  const shown = fitting(entries, SHOWN_BYTES - NOTE_BYTES);
  const more = entries.length - shown.length;
  return [...shown, ...(more > 0 ? [`[… and ${more} more; view a folder inside it, or use find.]`] : [])].join('\n');
}
