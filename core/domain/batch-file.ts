// Reads the builds of a batch from a file's text or from a list, keeping where each stood.
import { type BatchRequest, MAX_BATCH_BUILDS, MemberRequest } from './batch.js';
import { describeIssues, messageOf, UserError } from './errors.js';
import { oneLine } from './text.js';
import { unknownFields } from './unknown-fields.js';

/** `number` counts from 1: a line of the file, or a place in the list. */
export type Entry = { number: number } & ({ request: MemberRequest } | { problem: string });

const COMMENT = /^(#(\s|$)|\/\/)/;
/** A piece of JSON that is spread over lines, a JSON array, or a rule between sections. Built as a prompt, each would cost money. */
const NO_PROMPT = /^\[\s*["{]|^"\w+"\s*:|^[^\p{L}]*$/u;

function readItem(item: unknown, number: number, defaults: BatchRequest['defaults']): Entry {
  const fields = typeof item === 'string' ? { prompt: item } : item;
  if (!fields || typeof fields !== 'object' || Array.isArray(fields))
    return { number, problem: 'must be a prompt, or an object such as {"prompt": "A timer"}' };
  const parsed = MemberRequest.safeParse({ ...defaults, ...fields }, { error: unknownFields });
  return parsed.success
    ? { number, request: parsed.data }
    : { number, problem: oneLine(describeIssues(parsed.error), 1000) };
}

function readLine(line: string, number: number, defaults: BatchRequest['defaults']): Entry {
  if (line.startsWith('{')) {
    try {
      return readItem(JSON.parse(line), number, defaults);
    } catch (error) {
      return { number, problem: `is not valid JSON (${messageOf(error)}); write one whole object a line` };
    }
  }
  if (!NO_PROMPT.test(line)) return readItem(line, number, defaults);
  return { number, problem: 'is neither a prompt nor a JSON object; write one build a line, with no list around them' };
}

function checkCount(count: number): void {
  if (count === 0) throw new UserError('builds: holds no build; give a prompt or a JSON object for each.');
  if (count > MAX_BATCH_BUILDS)
    throw new UserError(`builds: holds ${count} builds, and a batch takes at most ${MAX_BATCH_BUILDS}; split it.`);
}

/** The lines that are neither blank nor a comment. Trimming also removes a byte order mark. */
export const linesOf = (text: string): { line: string; number: number }[] =>
  text
    .split(/\r\n?|\n/)
    .map((line, at) => ({ line: line.trim(), number: at + 1 }))
    .filter(({ line }) => line && !COMMENT.test(line));

export function readEntries({ builds, defaults }: Pick<BatchRequest, 'builds' | 'defaults'>): Entry[] {
  if (typeof builds !== 'string') {
    checkCount(builds.length);
    return builds.map((item, at) => readItem(item, at + 1, defaults));
  }
  const lines = linesOf(builds);
  checkCount(lines.length);
  return lines.map(({ line, number }) => readLine(line, number, defaults));
}

/** [1, 2, 3, 7] gives "1-3, 7". */
function ranges(numbers: number[]): string {
  const firsts = numbers.filter((number, at) => numbers[at - 1] !== number - 1);
  const lasts = numbers.filter((number, at) => numbers[at + 1] !== number + 1);
  return firsts.map((first, at) => (first === lasts[at] ? first : `${first}-${lasts[at]}`)).join(', ');
}

/** One sentence for each problem, with all the entries that have it. */
export function listProblems(entries: Entry[], unit: 'line' | 'build'): string[] {
  const found = new Map<string, number[]>();
  for (const entry of entries) {
    if ('problem' in entry) found.set(entry.problem, [...(found.get(entry.problem) ?? []), entry.number]);
  }
  return [...found].map(
    ([problem, numbers]) =>
      `${unit}${numbers.length > 1 ? 's' : ''} ${ranges(numbers)}: ${problem.replace(/\.$/, '')}.`,
  );
}
