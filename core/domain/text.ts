const LONE_SURROGATE = /\p{Surrogate}/gu;

/** The Messages API refuses a request that holds half a surrogate pair. */
export const wellFormed = (text: string): string => text.replace(LONE_SURROGATE, '\uFFFD');

/** At most `length` UTF-16 units, ending in an ellipsis when cut, never inside a character. */
export const shorten = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Surrogate}$/u, '')}…`;

export const oneLine = (text: string, length: number): string => shorten(text.replace(/\s+/g, ' ').trim(), length);

export const plural = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;

export const dollars = (usd: number): string => `$${usd.toFixed(2)}`;

const MOST_LISTED = 10;

export const atMost = (items: string[]): string[] =>
  items.length > MOST_LISTED ? [...items.slice(0, MOST_LISTED), `and ${items.length - MOST_LISTED} more`] : items;

/** What follows a cost when calls broke off, unless it rounds to nothing. */
export const heldText = (heldUsd: number): string =>
  heldUsd >= 0.005 ? `, and up to ${dollars(heldUsd)} for calls that broke off` : '';
