// All that the CLI prints passes through here, so nothing that a user, model or app wrote can steer a terminal.
import { stripVTControlCharacters, styleText } from 'node:util';

export type Style = Parameters<typeof styleText>[0];
type Stream = NodeJS.WriteStream;

/** Controls but the line feed, and the marks that reorder a line. */
const UNPRINTABLE = /(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

export const plain = (text: string): string =>
  stripVTControlCharacters(text).replaceAll('\t', '  ').replace(UNPRINTABLE, '');

const closed = new AbortController();
/** Aborts when the reader of a pipe has gone, as `head` does. */
export const outputClosed: AbortSignal = closed.signal;
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE' && !outputClosed.aborted) {
    tell(`The output cannot be written (${error.message}); send it somewhere else.`);
    process.exitCode = 1;
  }
  closed.abort();
});
process.stderr.on('error', () => undefined);

export const isTerminal = (stream: Stream): boolean => stream.isTTY && process.env.TERM !== 'dumb';

export function styled(stream: Stream, text: string, style?: Style): string {
  const colours = isTerminal(stream) && !process.env.NO_COLOR;
  return style && colours ? styleText(style, plain(text), { validateStream: false }) : plain(text);
}

/** A command's result. */
export function print(text: string, style?: Style): void {
  process.stdout.write(`${styled(process.stdout, text, style)}\n`);
}

/** A remark beside the result. */
export function tell(text: string): void {
  process.stderr.write(`${plain(text)}\n`);
}

export function printJson(value: unknown, indent = 2): void {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  print(JSON.stringify(value, null, indent).replace(UNPRINTABLE, escape));
}

/** The result for a program or for a person. */
export function printResult({ json }: { json?: boolean }, value: unknown, text: string): void {
  if (json) printJson(value);
  else print(text);
}

export function table(rows: string[][]): string {
  const widths = rows.reduce<number[]>((most, row) => row.map((cell, at) => Math.max(cell.length, most[at] ?? 0)), []);
  const line = (row: string[]): string => row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}

export const indented = (text: string): string => text.replace(/^(?=.)/gm, '  ');

/** `process.exit` would drop what a slow pipe has not taken yet. */
export const outputFlushed = (): Promise<unknown> =>
  Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));

function invocation(): string {
  const { npm_lifecycle_event: event, npm_lifecycle_script: script, npm_package_name: name } = process.env;
  if (event === 'npx' && script?.includes('autobuild')) return 'npx autobuild';
  return event === 'start' && name === 'autobuild' ? 'npm start --' : 'autobuild';
}

export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** A command that the user can paste, begun the way in which they began this one. */
export const commandLine = (...words: string[]): string => [invocation(), ...words.map(shellWord)].join(' ');

/** Does the same for the commands that a message names in backticks. */
export const withInvocation = (message: string): string => message.replaceAll('`autobuild ', `\`${invocation()} `);
