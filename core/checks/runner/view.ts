import type { Page } from '@playwright/test';
import { structuredPatch } from 'diff';
import { attempt } from './patience.js';
import type { Visit } from './visit.js';

const lastSeen = new WeakMap<Page, { path: string; snapshot: string }>();

/** Drops what a model cannot use: cursor shapes, and refs on anything but controls and clickable things. */
const tidy = (snapshot: string): string =>
  snapshot
    .split('\n')
    .map((line) =>
      /^\s*- '?(generic|list|listitem|paragraph|heading|main|banner|contentinfo|navigation|strong|emphasis|row|rowgroup|cell|columnheader|table|status)\b/.test(
        line,
      ) && !line.includes('[cursor=pointer]')
        ? line.replace(/ \[ref=\w+\]/, '')
        : line.replace(' [cursor=pointer]', ''),
    )
    .join('\n');

function changes(before: string, after: string): string | undefined {
  const patch = structuredPatch('', '', `${before}\n`, `${after}\n`, '', '', { context: 2, timeout: 1000 });
  return patch?.hunks.map(({ lines }) => lines.join('\n')).join('\n…\n');
}

/** The page's accessibility snapshot: whole after a navigation, otherwise as a diff when that is shorter. */
export async function viewOf(page: Page, visit: Visit, withRefs: boolean): Promise<string | undefined> {
  const taken = await attempt(Promise.all([page.title(), page.ariaSnapshot(withRefs ? { mode: 'ai' } : {})]));
  if (!taken) return undefined;
  const [title, snapshot] = [taken[0], withRefs ? tidy(taken[1]) : taken[1]];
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
