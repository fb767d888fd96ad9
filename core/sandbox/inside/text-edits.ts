// Edits work on "byte strings", one character for each byte, so that whatever is not replaced stays exactly as it was.
import { ToolError } from '../../domain/errors.js';
import { plural } from '../../domain/text.js';

export interface Edited {
  content: Buffer;
  /** The lines that now hold the new text. */
  firstLine: number;
  lastLine: number;
}

const BOM = '\xEF\xBB\xBF';
const LISTED_MATCHES = 10;

const bytesOf = (text: string): string => Buffer.from(text).toString('latin1');
const withLf = (text: string): string => text.replaceAll('\r\n', '\n');
const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;

/** How the line at `offset` ends; for a last line without an end, how the one before it does. */
function lineEndAt(text: string, offset: number): string {
  const next = text.indexOf('\n', offset);
  return text[(next < 0 ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
}

/** New text takes the line ends of its surroundings, unless it spells out its own. */
const fitted = (text: string, lineEnd: string): string => (text.includes('\r') ? text : text.replaceAll('\n', lineEnd));

/** Where an offset into `withLf(text)` lies in `text`. */
function originalOffset(text: string, offset: number): number {
  let result = offset;
  for (let at = text.indexOf('\r\n'); at >= 0 && at < result; at = text.indexOf('\r\n', at + 2)) result++;
  return result;
}

function spliced(text: string, start: number, end: number, added: string): Edited {
  const firstLine = lineAt(text, start);
  return {
    content: Buffer.from(text.slice(0, start) + added + text.slice(end), 'latin1'),
    firstLine,
    lastLine: firstLine + lineAt(added, added.length - 1) - 1,
  };
}

function matchesOf(needle: string, text: string): number[] {
  const matches: number[] = [];
  for (let at = text.indexOf(needle); at >= 0 && matches.length <= LISTED_MATCHES; at = text.indexOf(needle, at + 1)) {
    matches.push(at);
  }
  return matches;
}

function whereItNearlyIs(needle: string, text: string): string {
  const first = needle.trim().split('\n')[0]?.trim();
  const at = first ? text.indexOf(first) : -1;
  return at < 0
    ? 'View the file and copy the text exactly, without the line numbers.'
    : `Its first line is at line ${lineAt(text, at)}, so the white space or a later line differs. View that part and copy it exactly.`;
}

export function replaceOnce(content: Buffer, oldText: string, newText: string): Edited {
  if (oldText === '') throw new ToolError('old_str is empty. Give the text to replace, or use insert or create.');
  const original = content.toString('latin1');
  const needle = bytesOf(oldText);
  // Views hide carriage returns, so old_str need not have them. If it does, it is taken literally.
  const literal = needle.includes('\r');
  const text = literal ? original : withLf(original);

  const matches = matchesOf(needle, text);
  const [match] = matches;
  if (match === undefined) {
    throw new ToolError(`old_str is not in the file, so nothing was changed. ${whereItNearlyIs(needle, text)}`);
  }
  if (matches.length > 1) {
    const lines = [...new Set(matches.slice(0, LISTED_MATCHES).map((at) => lineAt(text, at)))].join(', ');
    throw new ToolError(
      `old_str occurs more than once (lines ${lines}${matches.length > LISTED_MATCHES ? ', …' : ''}), so nothing was changed. Include enough of the text around it to match one place.`,
    );
  }
  if (literal) return spliced(original, match, match + needle.length, bytesOf(newText));
  const start = originalOffset(original, match);
  const end = originalOffset(original, match + needle.length);
  return spliced(original, start, end, fitted(bytesOf(newText), lineEndAt(original, start)));
}

/** Adds whole lines after line `line`; 0 is the top. */
export function insertAfter(content: Buffer, line: number, newText: string): Edited {
  const text = content.toString('latin1');
  const top = text.startsWith(BOM) ? BOM.length : 0;
  const lines = text.slice(top).match(/[^\n]*\n|[^\n]+/g) ?? [];
  if (!Number.isInteger(line) || line < 0 || line > lines.length) {
    throw new ToolError(
      `insert_line must be from 0 (the top) to ${lines.length}, as the file has ${plural(lines.length, 'line')}.`,
    );
  }
  const at = top + lines.slice(0, line).join('').length;
  const lineEnd = lineEndAt(text, at);
  const added = fitted(bytesOf(newText), lineEnd);
  const followsOpenLine = at > top && text[at - 1] !== '\n';
  return spliced(text, at, at, followsOpenLine ? lineEnd + added : added.endsWith('\n') ? added : added + lineEnd);
}
