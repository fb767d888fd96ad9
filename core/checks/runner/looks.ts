import { readFile } from 'node:fs/promises';
import type { Page } from '@playwright/test';
import type { AxeResults } from 'axe-core';
import { messageOf } from '../../domain/errors.js';
import { oneLine, plural } from '../../domain/text.js';
import { stretched } from '../../machine/load.js';
import { require } from '../kit/code.js';
import type { Report } from '../protocol.js';
import { inPlainWords } from './failure.js';
import { attempt } from './patience.js';
import type { Visit } from './visit.js';

/** Taller images reach a model too shrunken to judge. */
const MAX_HEIGHT_PX = 2400;
const AXE_PATIENCE_MS = 20_000;

async function axeFindings(page: Page): Promise<string[]> {
  const source = await readFile(require.resolve('axe-core/axe.min.js'), 'utf8');
  const audit = page.evaluate<AxeResults['violations']>(
    `${source};axe.run({ resultTypes: ['violations'] }).then((all) => all.violations)`,
  );
  const violations = await attempt(audit, stretched(AXE_PATIENCE_MS));
  if (!violations) return ['axe could not examine the page.'];
  return violations.map(({ id, impact, help, nodes }) => {
    const detail = id === 'color-contrast' ? ` ${oneLine(nodes[0]?.any[0]?.message ?? '', 200)}` : '';
    return `${impact}: ${help}; ${plural(nodes.length, 'element')}, such as ${oneLine(nodes[0]?.html ?? '', 120)}${detail}`;
  });
}

/** Scrolls through the part that will be pictured, so that whatever appears on scrolling is there, and measures it. */
async function unroll(maxHeight: number): Promise<{ width: number; height: number }> {
  const root = document.documentElement;
  for (let top = innerHeight; top < Math.min(root.scrollHeight, maxHeight); top += innerHeight) {
    scrollTo({ top, behavior: 'instant' });
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  scrollTo({ top: 0, behavior: 'instant' });
  return { width: root.scrollWidth, height: root.scrollHeight };
}

async function lookAt(page: Page, device: string): Promise<{ heading: string; findings: string[]; shot?: Buffer }> {
  const trouble = await page.goto('/').then(() => '', messageOf);
  await attempt(page.waitForLoadState('networkidle'), 3000);
  const size = await attempt(page.evaluate(unroll, MAX_HEIGHT_PX));
  if (!size) return { heading: `${device}: the page does not respond.`, findings: [] };
  const { width, height } = page.viewportSize() as typeof size;
  const clip = { x: 0, y: 0, width, height: Math.min(Math.max(size.height, height), MAX_HEIGHT_PX) };
  const remarks = [
    `${device}, ${width} px wide.`,
    trouble && `It did not finish loading: ${oneLine(inPlainWords(trouble), 200)}`,
    size.height > MAX_HEIGHT_PX && `Only the top ${MAX_HEIGHT_PX} of ${size.height} px are shown.`,
    size.width > width + 1 && `The content is ${size.width} px wide, so it scrolls sideways.`,
  ];
  return {
    heading: remarks.filter(Boolean).join(' '),
    shot: await attempt(
      page.screenshot({ fullPage: true, clip, animations: 'disabled', timeout: 0 }),
      stretched(AXE_PATIENCE_MS),
    ),
    findings: await axeFindings(page),
  };
}

/** The first page on a desktop and on a phone, with axe's findings. */
export async function looks(visit: Visit): Promise<Partial<Report>> {
  const desktop = await lookAt(await visit.newUser(), 'Desktop');
  const phone = await lookAt(await visit.newUser({ phone: true }), 'Phone');
  const findings = [
    ...desktop.findings,
    ...phone.findings.filter((finding) => !desktop.findings.includes(finding)).map((finding) => `(phone) ${finding}`),
  ];
  const axe =
    findings.length > 0
      ? ['Accessibility findings (axe):', ...findings.map((finding) => `- ${finding}`)]
      : ['axe found no accessibility faults.'];
  return {
    view: [desktop.heading, phone.heading, ...(desktop.shot ? axe : [])].join('\n'),
    screenshots: [desktop.shot, phone.shot].flatMap((shot) => (shot ? [shot.toString('base64')] : [])),
    errors: [...new Set(visit.errors.take().map(inPlainWords))],
  };
}
