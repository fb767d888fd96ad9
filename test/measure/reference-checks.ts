// One check for each criterion of the calibration apps. They live here, where no evaluator can come across them.
const tiles = `const tile = (column, row) => page.getByRole('button', { name: \`Column \${column}, row \${row}:\` });
const painted = () => page.locator('#board :not([data-terrain=empty])').evaluateAll((cells) => cells.map((cell) => cell.ariaLabel.replace(/[^\\d:]+(\\d)/g, ' $1').trim()));
await page.goto('/');
await expect(tile(1, 1)).toBeVisible();
`;

const notes = `async function enter(visitor, name, button, password = 'long-enough') {
  await visitor.goto('/');
  await visitor.getByLabel('Name').fill(name);
  await visitor.getByLabel('Password').fill(password);
  await visitor.getByRole('button', { name: button }).click();
}
const listed = page.locator('li p');
async function add(text) {
  await page.getByLabel('New note').fill(text);
  await page.getByRole('button', { name: 'Add note' }).click();
  await expect(listed.first()).toHaveText(text);
}
await enter(page, 'Ada', 'Create account');
`;

const setlist = `const titles = page.getByRole('heading', { level: 2 });
const click = (name) => page.getByRole('button', { name }).click();
async function add(title, length) {
  await page.getByLabel('Title').fill(title);
  await page.getByLabel('Length').fill(length);
  await click('Add song');
}
await page.goto('/');
await expect(page.getByRole('status')).toHaveText('Total 11:00');
`;

const after = (setup, checks) => Object.fromEntries(Object.entries(checks).map(([id, code]) => [id, setup + code]));

export const REFERENCE_CHECKS = {
  tiles: after(tiles, {
    C1: `await page.getByRole('radio', { name: 'Water' }).check();
await tile(2, 3).click();
expect(await painted()).toEqual(['2 3: water']);
await page.getByRole('radio', { name: 'Sand' }).check();
await tile(2, 3).click();
expect(await painted()).toEqual(['2 3: sand']);`,
    C2: `await tile(3, 3).dragTo(tile(2, 2));
expect(await painted()).toEqual(['2 2: grass', '3 2: grass', '2 3: grass', '3 3: grass']);`,
    C3: `await page.getByLabel('Mirror').check();
await tile(2, 1).click();
await page.getByLabel('Mirror').uncheck();
await tile(1, 5).click();
expect(await painted()).toEqual(['2 1: grass', '11 1: grass', '1 5: grass']);`,
    C4: `await tile(12, 8).click();
await page.getByRole('button', { name: 'Save map' }).click();
await expect(page.getByRole('status')).toHaveText('Map saved');
await app.restart();
await page.reload();
await expect.poll(painted).toEqual(['12 8: grass']);`,
  }),
  notes: after(notes, {
    C1: `await page.getByRole('button', { name: 'Log out' }).click();
await expect(page.getByLabel('Name')).toBeVisible();
await enter(page, 'Ada', 'Log in', 'not-the-one');
await expect(page.getByRole('alert')).toHaveText('Wrong name or password.');
await enter(page, 'Ada', 'Log in');
await expect(page.getByText('Kept by Ada')).toBeVisible();`,
    C2: `await add('Stays');
await add('Goes');
await page.getByRole('button', { name: 'Delete' }).first().click();
await expect(listed).toHaveCount(1);
await page.reload();
await expect(listed).toHaveText(['Stays']);`,
    C3: `await add('Draft');
await page.getByRole('button', { name: 'Edit' }).click();
await page.getByLabel('Edit note').fill('Final');
await page.getByRole('button', { name: 'Save' }).click();
await expect(listed).toHaveText(['Final']);
await app.restart();
await page.reload();
expect(await listed.textContent()).toBe('Final');`,
    C4: `await add('Private');
const notesOf = async (client) => (await (await client.get('/api/notebook')).json()).notes;
const [note] = await notesOf(page.request);
expect((await request.post('/api/signup', { data: { name: 'Bob', password: 'long-enough' } })).ok()).toBe(true);
expect(await notesOf(request)).toEqual([]);
await request.put('/api/notes/' + note.id, { data: { text: 'Changed' } });
await request.delete('/api/notes/' + note.id);
expect(await notesOf(page.request)).toEqual([note]);`,
  }),
  setlist: after(setlist, {
    C1: `await add('Encore', '3:30');
await expect(titles.last()).toHaveText('Encore');
await expect(page.getByRole('status')).toHaveText('Total 14:30');
await click('Remove Encore');
await expect(page.getByRole('status')).toHaveText('Total 11:00');`,
    C2: `await add(' ', '3:30');
await expect(page.getByRole('alert')).toContainText('title');
await add('Encore', '3:75');
await expect(page.getByRole('alert')).toContainText('minutes and seconds');
await expect(titles).toHaveCount(3);`,
    C3: `for (const button of ['Move Paper Crown up', 'Move Night Ferry down']) {
  await Promise.all([page.waitForResponse('**/order'), click(button)]);
  await page.reload();
  await expect(titles).toHaveCount(3);
}
expect(await titles.allTextContents()).toEqual(['Paper Crown', 'Last Orders', 'Night Ferry']);`,
    C4: `await Promise.all([page.waitForResponse('**/songs/*'), page.getByLabel('Rehearsed: Paper Crown').check()]);
await page.reload();
await expect(page.getByRole('checkbox', { checked: true })).toHaveAccessibleName('Rehearsed: Paper Crown');`,
  }),
};
