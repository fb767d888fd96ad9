// Turns that go wrong. In a script each is played once, and the repeated request gets the turn after it.
import { hash } from 'node:crypto';
import type { HttpError } from './api/error.js';
import type { Breakage, Model, Turn } from './model.js';
import { bash } from './turns.js';

const NEVER_RUN = bash('echo "this call was cut off and must not run" > cut-off.txt');

export const httpError = (status: number, more: Partial<HttpError> = {}): Turn => ({
  error: { status, message: `Scripted error ${status}`, ...more },
});
export const promptTooLong = (): Turn =>
  httpError(400, { message: 'prompt is too long: 1000001 tokens > 1000000 maximum' });
export const broken = (breakage: Breakage, turn = NEVER_RUN): Turn => ({ ...turn, breakage });
export const stopped = (stopReason: string, turn = NEVER_RUN): Turn => ({ ...turn, stopReason });
export const emptyReply = (): Turn => ({});

const PASSING_FAULTS = [
  httpError(429, { headers: { 'retry-after': '0' } }),
  httpError(500),
  httpError(529),
  broken('error-event'),
  broken('dropped-socket'),
  broken('early-eof'),
];

/** Answers a share of calls with a fault that a retry cures, or with one of `also`. The model never hears of those calls. */
export function withRandomFaults(
  model: Model,
  { seed, rate = 0.1, also = [] }: { seed: number; rate?: number; also?: Turn[] },
): Model {
  const faults = [...PASSING_FAULTS, ...also];
  let calls = 0;
  return (request) => {
    const dice = hash('sha1', `${seed}:${calls++}`, 'buffer');
    const fault = dice.readUInt32BE() / 2 ** 32 < rate && faults[dice.readUInt32BE(4) % faults.length];
    return fault || model(request);
  };
}
