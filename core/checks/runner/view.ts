import type { Page } from '@playwright/test';
import { structuredPatch } from 'diff';
import { attempt } from './patience.js';
import type { Visit } from './visit.js';

const lastSeen = new WeakMap<Page, { path: string; snapshot: string }>();

const NOT_A_CONTROL =
  /^\s*- '?(generic|list|listitem|paragraph|heading|main|banner|contentinfo|navigation|strong|emphasis|row|rowgroup|cell|columnheader|table|status)\b/;

const withoutIdleRef = (line: string): string =>
  NOT_A_CONTROL.test(line) && !line.includes('[cursor=pointer]')
    ? line.replace(/( \[active\])? \[ref=\w+\]/, '')
    : line.replace(' [cursor=pointer]', '');

/** Drops what a model cannot use: nameless wrappers, cursor shapes, and refs on what cannot be acted on. */
function tidy(snapshot: string): string {
  let wrappers: number[] = [];
  const lines = snapshot.split('\n').flatMap((raw) => {
    const line = withoutIdleRef(raw);
    const depth = line.search(/\S/);
    wrappers = wrappers.filter((wrapper) => wrapper < depth);
    if (line.trim() !== '- generic:') return [line.slice(2 * wrappers.length)];
    wrappers.push(depth);
    return [];
  });
  return lines.join('\n').replace(/:\n\s*- \/url: /g, ' → ');
}

function changes(before: string, after: string): string | undefined {
  const patch = structuredPatch('', '', `${before}\n`, `${after}\n`, '', '', { context: 2, timeout: 1000 });
  return patch?.hunks.map(({ lines }) => lines.join('\n')).join('\n…\n');
}

/** The page's accessibility snapshot: whole after a navigation, otherwise as a diff when that is shorter. */
export async function viewOf(page: Page, visit: Visit, withRefs: boolean): Promise<string | undefined> {
  const taken = await attempt(Promise.all([page.title(), page.ariaSnapshot(withRefs ? { mode: 'ai' } : {})]));
  if (!taken) return undefined;
  const [title, snapshot] = [taken[0], tidy(taken[1])];
  const path = page.url().replace(/#.*/, '');
  const before = lastSeen.get(page);
  lastSeen.set(page, { path, snapshot });

  const label = visit.label(page);
  const heading = `Page${label && ` (${label})`} ${page.url().replace(visit.url, '')} ${JSON.stringify(title)}`;
  if (before?.path === path && before.snapshot === snapshot) return `${heading}: unchanged.`;
  const diff = before?.path === path ? changes(before.snapshot, snapshot) : undefined;
  if (diff && diff.length < snapshot.length) return `${heading}, changes:\n${diff}`;
  return `${heading}:\n${snapshot || '(nothing that a screen reader would find)'}`;
}
