// Real workflows, driven from the dashboard alone.
import { expect, test } from 'vitest';
import { after, review, spec, submit } from '../../simulator/turns.js';
import { HOSTILE, png } from '../report/seed.js';
import { counterFinding, counterRun, counterScript, counterSpec } from '../support/counter.js';
import { gate, until } from '../support/service.js';
import { sees } from '../support/browser.js';
import { button, expectSound, link, PHONE, useDashboard } from './browser.js';

const { service, open } = useDashboard();

test('on a phone, a reviewer reads the card, waives a criterion, previews what shipped and follows it up', async () => {
  const { api, model } = service();
  const id = await service().start('woken', counterScript('minimal', { buggyRounds: 9 }), { maxRounds: 1 });
  const page = await open('/', PHONE);
  await page.getByRole('region', { name: 'Waiting for a person' }).getByRole('link').tap();

  const card = page.getByRole('region', { name: 'Decision' });
  await sees(card.getByText(counterFinding)).toBeInViewport();
  await sees(page.getByRole('img', { name: 'Screenshot 1 of the check of C1' })).toBeVisible();
  await expectSound(page);

  await card.getByText('Waive criteria or change limits').tap();
  await card.getByLabel('Your name').fill('Ada');
  await card.getByLabel('New working time').fill('soon');
  await card.getByLabel('C1').check();
  await button(card, 'Retry').tap();
  await sees(page.getByRole('alert')).toContainText('timeLimit: must be a time');
  await card.getByLabel('New working time').fill('7h');
  await card.getByLabel('New cap in dollars').fill('120.5');
  await button(card, 'Retry').tap();
  await sees(page.getByText('Shipped', { exact: true })).toBeVisible();
  expect(await api.build(id)).toMatchObject({ verdict: 'WARN', budgetUsd: 120.5, timeLimitMs: 7 * 3_600_000 });
  expect(await service().events(id, 'decision')).toMatchObject([{ decision: 'retry', by: 'Ada (the operator)' }]);

  await button(page, 'Preview the app').tap();
  const [preview] = await Promise.all([page.context().waitForEvent('page'), link(page, 'Open the preview').tap()]);
  await sees(preview.getByRole('status')).toHaveText('Count: 0');
  await button(page, 'Stop it').tap();

  await link(page, 'Transcripts').tap();
  await sees(page.getByText('submit_work', { exact: true })).toBeVisible();
  await expectSound(page);

  model.add('a second counter', counterScript('lean'));
  await link(page, 'Follow up').tap();
  await page.getByLabel('What should change?').fill('Add a second counter');
  await page.getByLabel('Let me approve the plan').check();
  await button(page, 'Start the build').tap();
  await sees(link(page, 'The build that it follows').or(card)).toBeVisible();
  expect((await api.build(page.url().split('/').at(-1))).from).toBe(id);
});

test('the form starts a build whose plan is approved, a stale tap does nothing, and abandoning asks first', async () => {
  const { api, model } = service();
  model.add('with a plan', {
    ...counterScript('lean'),
    plan: (run) => [spec({ ...counterSpec(), summary: `Plan ${run} ${HOSTILE}` })],
  });
  const page = await open('/new');
  await page.getByLabel('What should it build?').fill('A counter with a plan');
  await page.getByLabel('Let me approve the plan').check();
  const attach = (name, buffer) => page.getByLabel('Mock-ups').setInputFiles({ name, buffer, mimeType: 'image/png' });
  await attach('huge.png', Buffer.alloc(5_000_001));
  await sees(page.getByRole('alert')).toContainText('huge.png is over 5 MB');
  await attach('broken.png', Buffer.from('no image'));
  await sees(button(page, 'Remove broken.png')).toBeVisible();
  await button(page, 'Start the build').click();
  await sees(page.getByRole('alert')).toContainText('broken.png cannot be read as an image');
  await button(page, 'Remove broken.png').click();
  await attach('sketch.png', await png());
  await sees(button(page, 'Remove sketch.png')).toBeVisible();
  await expectSound(page);
  await button(page, 'Start the build').click();

  const card = page.getByRole('region', { name: 'Decision' });
  await sees(card.getByText(`Plan 1 ${HOSTILE}`)).toBeVisible();
  await sees(button(card, 'Ship')).toBeDisabled();
  await expectSound(page);
  const id = page.url().split('/').at(-1);
  expect((await api.brief(id)).attachments).toMatchObject([{ name: 'sketch.png' }]);

  // The page hears nothing while someone else answers, and the build comes to a second wait.
  const news = gate();
  await page.route(`**/v1/builds/${id}`, (route) => news.opened.then(() => route.continue()));
  await service().answer(id, 'retry', { guidance: 'Smaller.' });
  await card.getByLabel('Guidance').fill('In green.');
  await Promise.all([page.waitForResponse('**/retry'), button(card, 'Plan again').click()]);
  news.open();
  await sees(page.getByRole('alert')).toContainText('it answers wait 1, but the build is at wait 2');
  await sees(card.getByText('Plan 2')).toBeVisible();
  await sees(card.getByLabel('Guidance')).toHaveValue('In green.');

  await button(card, 'Abandon…').press('Enter');
  await sees(button(page, 'Go back')).toBeFocused();
  await page.keyboard.press('Enter');
  await sees(button(card, 'Abandon…')).toBeFocused();
  expect((await api.build(id)).card.wait).toBe(2);
  await page.keyboard.press('Enter');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await sees(page.getByText('Abandoned', { exact: true })).toBeVisible();
});

test('a running build shows its activity, and is steered, paused and resumed', async () => {
  const [reached, held] = [gate(), gate()];
  const [write] = counterScript().generate(1);
  const hold = () => (reached.open(), held.opened);
  const id = await service().start('steered', {
    generate: [
      [
        after(hold, write),
        { error: { status: 401, type: 'authentication_error', message: 'No.' } },
        submit(counterRun),
      ],
    ],
  });
  const page = await open(`/builds/${id}`);
  await reached.opened;
  await sees(page.getByText('Building', { exact: true })).toBeVisible();
  await expectSound(page);

  await page.getByLabel('Guidance').fill('Use larger digits.');
  await button(page, 'Steer').click();
  await sees(page.getByText('The agent reads it at its next turn')).toBeVisible();
  await button(page, 'Pause').click();
  await sees(page.getByText('The build pauses once')).toBeVisible();
  await service().decisions(id, 2);
  held.open();
  await sees(page.getByRole('heading', { name: 'Paused' })).toBeVisible();
  await sees(page.getByText('The build pauses once')).toBeHidden();
  await button(page, 'Resume').click();
  await until('the guidance', () => service().model.toldTo('steered', 'generate').includes('Use larger digits.'));
  for (const { text } of await service().events(id, 'decision')) {
    await sees(page.getByRole('region', { name: 'Activity' })).toContainText(text);
  }
});

test('a disputed contract can be read from its card', async () => {
  const script = {
    ...counterScript('full'),
    review: [[review('Too vague.')]],
    propose: [counterScript('full').propose[0]],
  };
  const page = await open(`/builds/${await service().start('disputed', script, { density: 'full' })}`);
  await sees(page.getByRole('region', { name: 'Decision' })).toContainText(/Too vague.*raises the count by one/);
  await link(page, 'Read the last proposal').click();
  await sees(page.getByLabel('Step')).toHaveValue('006-propose');
  await sees(page.getByRole('region', { name: 'Transcripts' })).toContainText('raises the count by one');
});
