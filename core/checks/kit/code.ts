import { createRequire } from 'node:module';

/** The names that check code and helpers may use, with their values. */
export type Scope = Record<string, unknown>;
export type Part = 'check' | 'helpers';

/** Lines that the engine puts in front of a function's body. */
export const HEADER_LINES = 2;

const AsyncFunction = (async () => {}).constructor as new (
  ...source: string[]
) => (...values: unknown[]) => Promise<unknown>;

/** Whether `code` is, by itself, the whole body of a strict async function. Nothing is run. */
export function compiles(code: string): boolean {
  try {
    return Boolean(new AsyncFunction(`'use strict'; ${code}`));
  } catch {
    return false;
  }
}

/** Every word of `code` that could name a variable. */
export const wordsOf = (code: string): string[] => [...new Set(code.match(/[\p{ID_Start}$_][\p{ID_Continue}$]*/gu))];

/** What `code` declares at its top level. The engine is the parser: it refuses to declare such a name again. */
export const declaredNames = (code: string): string[] =>
  compiles(code) ? wordsOf(code).filter((name) => compiles(`let ${name};`) && !compiles(`${code}\n;let ${name};`)) : [];

function evaluate(part: Part, code: string, scope: Scope): Promise<unknown> {
  // The inner function lets code declare a `page` or an `app` of its own.
  const body = `'use strict'; return (async () => { ${code}\n})();\n//# sourceURL=${part}.js`;
  return new AsyncFunction(...Object.keys(scope), body)(...Object.values(scope));
}

const knownNames = new Map<string, string[]>();

/** Runs the saved helpers and gives what they declare. */
export async function loadHelpers(helpers: string, scope: Scope): Promise<Scope> {
  const names = knownNames.get(helpers) ?? declaredNames(helpers);
  knownNames.set(helpers, names);
  return (await evaluate('helpers', `${helpers}\n;return { ${names.join(', ')} };`, scope)) as Scope;
}

export async function runCode(code: string, scope: Scope): Promise<unknown> {
  // Compiled alone first, so that a stray bracket is a syntax error and cannot close the wrapper.
  new AsyncFunction(`'use strict'; ${code}`);
  return evaluate('check', code, scope);
}

export const require: NodeJS.Require = createRequire(import.meta.url);
