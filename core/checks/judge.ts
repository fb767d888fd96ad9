import type { Blank } from './blank-app.js';
import type { Grader } from './contract.js';
import type { Report } from './protocol.js';

const BLANK_APPS: Record<Grader['surface'], Record<Blank, string>> = {
  web: { agreeing: 'an empty page at every URL, with clicks and keystrokes skipped', refusing: 'a 404 at every URL' },
  backend: { agreeing: 'an empty 200 at every URL', refusing: 'a 404 at every URL' },
  cli: {
    agreeing: 'the same files, but programs that print nothing and exit 0',
    refusing: 'programs that print nothing and exit 1',
  },
};

const CURES: Record<Grader['surface'], string> = {
  web: 'Act, then `expect` something that the app must show or store because of it. To show that a thing is gone, first assert that it is visible.',
  backend: 'Send the request, then `expect` something in the body of the answer, or of a later one.',
  cli: 'Run the app, then `expect` something that it prints or writes.',
};

/**
 * Why the blank app's run leaves a passing check short of proof, and how to mend it; nothing if it does not.
 * Code that breaks on the blank app before an assertion gets the benefit of the doubt only if, on the real app, it went
 * on to assert something definite.
 */
export function weakness(real: Report, control: Report, blank: Blank, surface: Grader['surface']): string | undefined {
  const { failure } = control;
  if (failure && (failure.isAssertion || real.lastTelling > control.assertions)) return undefined;
  const blankApp = `a blank app (${BLANK_APPS[surface][blank]})`;
  if (real.assertions === 0) {
    return `It asserts nothing: clicks, waits and reads do not count, nor do assertions in a helper unless its name starts with expect, assert or verify. ${CURES[surface]}`;
  }
  const verdict = failure ? `None of its assertions fails against ${blankApp}.` : `It passes against ${blankApp} too.`;
  return `${verdict} ${CURES[surface]} Reading source files, or a status or exit code alone, shows nothing.`;
}

export const alteration = (paths: string[]): string =>
  `It changed the app's source (${[...new Set(paths)].slice(0, 5).join(', ')}), so it did not test the graded commit. ` +
  'Leave the source alone; data files, the database and /tmp may be written.';

export const usesRefs = (code: string): boolean => /\bgetByRef\s*\(|aria-ref=/.test(code);

export const NO_REFS =
  'Refs such as e5 last only as long as the page that you explored. Use getByRole, getByLabel or getByText; ' +
  "in the browser tool, `return String(await page.getByRef('e5').normalize())` gives such a locator.";
