import { stripVTControlCharacters } from 'node:util';
import { wellFormed } from '../domain/text.js';
import { clip } from '../sandbox/inside/clip.js';
import type { Report } from './protocol.js';

/** Tool results of up to 16 KB reach the model whole. */
const MAX_RESULT_BYTES = 15_800;

export const tail = (text: string, length: number): string =>
  text.length <= length ? text.trimEnd() : `…${wellFormed(text.slice(-length)).trimEnd()}`;

/** Joins the sections within the limit. Short ones stay whole, and long ones share what is left equally. */
export function fit(sections: string[], limitBytes: number = MAX_RESULT_BYTES): string {
  const clean = sections.filter(Boolean).map((text) => wellFormed(stripVTControlCharacters(text).replaceAll('\0', '')));
  const sizes = clean.map((text) => Buffer.byteLength(text)).sort((a, b) => a - b);
  let left = limitBytes - clean.length;
  let share = left;
  for (const [index, size] of sizes.entries()) {
    share = Math.floor(left / (sizes.length - index));
    if (size > share) break;
    left -= size;
  }
  return clean.map((text) => clip(text, share, '\n[… the middle is not shown]\n')).join('\n');
}

const listed = (heading: string, lines: string[]): string => (lines.length > 0 ? [heading, ...lines].join('\n') : '');

export const failureText = ({ failure }: Report): string =>
  failure ? `${failure.where ? `At ${failure.where}\n` : ''}${failure.message}` : '';

/** What the code returned and logged, and what the browser met on the way. */
export const observations = (report: Report): string[] => [
  report.returned === undefined ? '' : `Returned: ${report.returned}`,
  listed('Logged:', report.logs),
  listed('Dialogs accepted:', report.dialogs),
  listed('Browser errors:', report.errors),
  report.view ?? '',
];

export const imagesOf = ({ screenshots }: Report): Buffer[] => screenshots.map((png) => Buffer.from(png, 'base64'));
