import type { Round } from '../domain/round.js';
import { withoutValues } from '../domain/secrets.js';

const FREE_TEXT = new Set(['code', 'output', 'reason', 'finding', 'reasoning', 'behavior', 'bootFailure']);

/** A report gets passed on, so it shows no value of a test setting. */
export const redacted = (rounds: Round[], settings: Record<string, string>): Round[] =>
  JSON.parse(JSON.stringify(rounds), (key, value: unknown) =>
    typeof value === 'string' && FREE_TEXT.has(key) ? withoutValues(value, settings) : value,
  ) as Round[];
