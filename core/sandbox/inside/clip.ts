import { stripVTControlCharacters } from 'node:util';

const CONTROL_CHARACTERS = /[^\P{Cc}\n\t]/gu;

/** Terminal output as plain text. Each redraw of a progress bar becomes a line. */
export const plainText = (output: string): string =>
  stripVTControlCharacters(output)
    .replace(/\r+\n?/g, '\n')
    .replace(CONTROL_CHARACTERS, '\uFFFD');

const continuesCharacter = (byte: number | undefined): boolean => byte !== undefined && byte >> 6 === 0b10;

/** The most whole characters from the start that fit in `bytes`. */
export function headOf(text: string, bytes: number): string {
  const data = Buffer.from(text);
  let end = bytes;
  while (continuesCharacter(data[end])) end--;
  return data.toString('utf8', 0, end);
}

export function tailOf(text: string, bytes: number): string {
  const data = Buffer.from(text);
  let start = Math.max(0, data.length - bytes);
  while (continuesCharacter(data[start])) start++;
  return data.toString('utf8', start);
}

/** At most `bytes` of text, with `gap` in place of the middle. The tail gets more, since errors come last. */
export function clip(text: string, bytes: number, gap: string): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const room = bytes - Buffer.byteLength(gap);
  const headBytes = Math.floor(room / 3);
  return headOf(text, headBytes) + gap + tailOf(text, room - headBytes);
}
