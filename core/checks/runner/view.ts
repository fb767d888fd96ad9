import type { Page } from '@playwright/test';
import { structuredPatch } from 'diff';
import { attempt } from './patience.js';
import { tidy, withoutRepeats } from './snapshot-text.js';
import type { Visit } from './visit.js';

const lastSeen = new WeakMap<Page, { path: string; snapshot: string }>();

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
  const whole = withoutRepeats(snapshot);
  if (diff && diff.length < whole.length) return `${heading}, changes:\n${diff}`;
  return `${heading}:\n${whole || '(nothing that a screen reader would find)'}`;
}
