import { inspect, stripVTControlCharacters } from 'node:util';
import { oneLine } from '../../domain/text.js';
import { HEADER_LINES, type Part } from '../kit/code.js';
import type { Failure, Job } from '../protocol.js';
import { type Assertions, isOwnAssertion } from './assertions.js';

const UNREACHABLE = /net::ERR_SOCKS_CONNECTION_FAILED|Socks5 proxy rejected connection - \w+/g;
/** Playwright starts its own messages with the call, as in `locator.click: `. */
const FROM_PLAYWRIGHT = /^\w+\.[\w$]+: /;

/** The proxy is our business; to a model the connection was simply not made. */
export const inPlainWords = (text: string): string =>
  stripVTControlCharacters(text).replace(
    UNREACHABLE,
    'connection refused (nothing listens there, or the host is blocked)',
  );

function whereOf(stack: string, job: Job): string {
  const frames = [...stack.matchAll(/^\s+at .*\b(check|helpers)\.js:(\d+):\d+/gm)];
  const sources = { check: job.code, helpers: job.helpers };
  return (['helpers', 'check'] satisfies Part[])
    .flatMap((part) => {
      const number = Number(frames.find((frame) => frame[1] === part)?.[2]) - HEADER_LINES;
      const line = sources[part].split(/\r\n?|\n/)[number - 1];
      return line ? [`${part === 'helpers' ? 'helpers ' : ''}line ${number}: ${oneLine(line, 200)}`] : [];
    })
    .join('\ncalled from ');
}

/** Playwright logs every retry of an action; each different step is enough. */
function withoutRepeats(message: string): string {
  const [head = '', log] = message.split('\nCall log:\n');
  const steps = (log ?? '').split('\n').map((line) => line.replace(/^\s*(- )?(\d+ × )?/, ''));
  const telling = steps.filter(
    (step) =>
      step &&
      !/^(retrying|waiting \d|attempting|scrolling|done scrolling|waiting for element to be|Expect ")/.test(step),
  );
  return [head.replace(/\n+/g, '\n').trim(), ...[...new Set(telling)].slice(0, 8).map((step) => `  ${step}`)].join(
    '\n',
  );
}

export function failureOf(thrown: unknown, job: Job, assertions: Assertions): Failure {
  if (!(thrown instanceof Error)) return { message: `The code threw ${inspect(thrown)}`, where: '', isAssertion: true };
  const stack = thrown.stack ?? '';
  const isDeliberate =
    thrown.name === 'AssertionError' ||
    (thrown.constructor === Error && !('code' in thrown) && !FROM_PLAYWRIGHT.test(thrown.message));
  const kind = /^(Error|TimeoutError)$/.test(thrown.name) ? '' : `${thrown.name}: `;
  return {
    message: withoutRepeats(inPlainWords(kind + thrown.message)),
    where: whereOf(stack, job),
    isAssertion: assertions.threw(thrown) || (isDeliberate && isOwnAssertion(stack)),
  };
}
