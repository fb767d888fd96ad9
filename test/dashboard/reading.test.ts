// The real API over seeded records: hostile, large and missing ones.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { BuildRecords } from '../../core/records/build-records.js';
import { addToCatalog } from '../../core/records/catalog.js';
import { diskStore } from '../../core/store/disk.js';
import { check, criterion, HOSTILE, seedBuild, specOf } from '../report/seed.js';
import { tempFolder } from '../support/folders.js';
import { TOKEN } from '../support/service.js';
import { sees } from '../support/browser.js';
import { button, expectSound, link, PHONE, saved, useDashboard } from './browser.js';

const TEAM_TOKEN = 'dummy+token/of-the-red-team';
const { service, open } = useDashboard({ args: ['--no-worker'], env: { AUTOBUILD_TEAM_TOKENS: `red:${TEAM_TOKEN}` } });

/** The service's store, without the flush of each write that would make seeding take minutes. */
function store() {
  const root = join(service().home, 'store');
  const put = async (key, data) => {
    mkdirSync(dirname(join(root, key)), { recursive: true });
    writeFileSync(join(root, key), data);
  };
  return { ...diskStore(root), put };
}

test('signing in keeps a deep link, refuses a wrong token, and leaves none in the address', async () => {
  const { id } = await seedBuild(store(), { spec: specOf('Tide tables') });
  const page = await open(`/builds/${id}`, { token: 'a-wrong-token' });
  await sees(page.getByRole('alert')).toContainText('does not know that token');
  await expectSound(page);
  await page.getByLabel('Token').fill(` ${TOKEN} `);
  await page.keyboard.press('Enter');
  await sees(page).toHaveTitle('Tide tables – autobuild');
  await page.reload();
  await sees(page.getByText('Nothing has happened yet')).toBeVisible();

  await page.goto(`/builds/${id}#token=${TEAM_TOKEN}`);
  await sees(page.getByRole('heading', { name: 'No such build' })).toBeVisible();
  expect(page.url()).not.toContain('token');
  await link(page, 'See all builds').click();
  await sees(page.getByText('No builds yet')).toBeVisible();

  await page.context().setOffline(true);
  await sees(page.getByRole('alert').first()).toContainText('may be out of date');
  await button(page, 'Sign out of red').click();
  await sees(page.getByLabel('Token')).toBeVisible();
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});

test('every view and the saved report show hostile text as text, and fit a phone', async () => {
  const text = `${HOSTILE} ${'W'.repeat(300)}`;
  const round = {
    verdict: 'FAIL',
    criteria: [criterion('C1', 'pass', text, text), criterion('C2', 'fail', text, text), criterion('C3', 'unproven')],
    bugs: [{ severity: 'minor', finding: text }],
    scores: [{ id: 'craft', name: HOSTILE, weight: 1, threshold: 5, score: 1, reasoning: text }],
    checks: [
      check('C1', 'failed'),
      check('C1', 'proof'),
      check('C2', 'failed', { text, screenshots: ['evidence/shot.png'] }),
    ],
  };
  const files = { 'page.html': text };
  const records = await seedBuild(store(), {
    request: { prompt: text },
    spec: specOf(HOSTILE, [text]),
    rounds: [round],
    files,
  });
  await records.emit({ type: 'notice', text });
  const content = [
    { type: 'text', text },
    { type: 'tool_use', id: 'call', name: HOSTILE, input: { code: text } },
  ];
  const reply = { type: 'reply', at: new Date().toISOString(), context: 0, promptTokens: 1, outputTokens: 1 };
  await records.journal('002-generate').append({ ...reply, content });

  const page = await open(`/builds/${records.id}`, { ...PHONE, colorScheme: 'dark' });
  const shown = {
    Activity: text,
    Spec: text,
    Scores: text,
    Changes: `+${text}`,
    Cost: '$2.50',
    Transcripts: text,
    Contract: text,
  };
  for (const [name, words] of Object.entries(shown)) {
    await link(page, name).tap();
    await sees(page.getByRole('region', { name })).toContainText(words);
    await expectSound(page);
  }
  expect(readFileSync(await (await saved(page, 'Save the trace')).path(), 'utf8')).toBe('a trace');
  await page.getByText('C1', { exact: true }).tap();
  await sees(page.getByText('and the pass overrode it')).toBeVisible();
  expect((await saved(page, 'Save the source')).suggestedFilename()).toBe(`${records.id}.tar.gz`);

  const report = join(tempFolder(), 'report.html');
  await (await saved(page, 'Save the report')).saveAs(report);
  await page.context().setOffline(true);
  await page.goto(pathToFileURL(report).href);
  await sees(page.getByRole('heading', { level: 1 })).toHaveText(HOSTILE);
  await sees(page.getByAltText('Screenshot 1 of C2')).toHaveJSProperty('naturalWidth', 1280);
  await expectSound(page);
});

test('5,000 builds and 20,000 events come a page at a time, and filters survive the back button', async () => {
  const root = store();
  const busy = await seedBuild(root, { spec: specOf('The busy one'), rounds: [{}] });
  const summary = await busy.describe();
  for (let at = 0; at < 5000; at++) {
    const entry = { id: `old-${at}`, team: 'default', createdAt: new Date(Date.UTC(2026, 0, 1, 0, at)).toISOString() };
    const status = at === 7 ? 'failed' : 'shipped';
    await new BuildRecords(root, entry.id).summary.write({ ...summary, ...entry, status, title: `Old app ${at}` });
    await addToCatalog(root, entry);
  }
  for (let at = 0; at < 20_000; at++) {
    await busy.events.at(at).write({ type: 'notice', at: summary.createdAt, text: `Event ${at + 1}.` });
  }

  const page = await open('/');
  const rows = page.getByRole('region', { name: 'All builds' }).getByRole('listitem');
  await sees(rows).toHaveCount(50);
  await expectSound(page);
  await button(page, 'Older').click();
  await sees(link(page, 'Old app 4920')).toBeVisible();
  await page.getByLabel('Status').selectOption('Failed');
  await sees(rows).toHaveText([/Old app 7(?!\d{2})/]);
  await page.getByLabel('Status').selectOption('Any');
  await page.getByLabel('Title').pressSequentially('BUSY');
  await sees(rows).toHaveCount(1);
  await link(page, 'The busy one').click();

  await link(page, 'Activity').click();
  const events = page.getByRole('region', { name: 'Activity' }).getByRole('listitem');
  await sees(events.first()).toContainText('Event 20000.');
  await busy.emit({ type: 'notice', text: 'One more.' });
  await sees(events.first()).toContainText('One more.');
  await sees(events).toHaveCount(100);
  await button(page, 'Older').click();
  await sees(events.first()).toContainText('Event 19901.');
  await button(page, 'Oldest').click();
  await sees(events.last()).toContainText('Event 1.');

  await page.goBack();
  await page.goBack();
  await sees(page.getByLabel('Title')).toHaveValue('BUSY');
});
