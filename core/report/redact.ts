import type { Round } from '../domain/round.js';

/** A shorter value, such as "1" or "true", is no secret and would garble the evidence. */
const SHORTEST_SECRET = 8;
const FREE_TEXT = new Set(['code', 'output', 'reason', 'finding', 'reasoning', 'behavior', 'bootFailure']);

/** Agents see a build's test settings and may quote one. A report gets passed on, so it shows the name instead. */
export function withoutValues(rounds: Round[], settings: Record<string, string>): Round[] {
  const secrets = Object.entries(settings)
    .filter(([, value]) => value.length >= SHORTEST_SECRET)
    .sort(([, a], [, b]) => b.length - a.length);
  const hide = (text: string): string =>
    secrets.reduce((rest, [name, value]) => rest.replaceAll(value, `[${name}]`), text);
  return JSON.parse(JSON.stringify(rounds), (key, value: unknown) =>
    typeof value === 'string' && FREE_TEXT.has(key) ? hide(value) : value,
  ) as Round[];
}
