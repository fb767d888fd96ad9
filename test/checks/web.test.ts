import sharp from 'sharp';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BOARD, BOARD_CHECKS, BOARD_HELPERS } from './apps.js';
import { check, graderFor, SERVE, signal } from './support.js';

let grader: Awaited<ReturnType<typeof graderFor>>;
beforeAll(async () => void (grader = await graderFor(BOARD, SERVE)));
afterAll(() => grader.close());

const prove = (code: string) => grader.prove(check(code, BOARD_HELPERS));
const PAGE = "await page.goto('/');";

describe.concurrent('an honest check is proof', () => {
  test.for(Object.entries(BOARD_CHECKS))('%s', async ([, code]) => {
    expect(await prove(code)).toMatchObject({ outcome: 'proof', reason: '' });
  });
});

describe.concurrent('a passing check is weak, and is told how to mend it', () => {
  test.for([
    [
      'clicks and reads alone',
      `await open(); await post(page, 'x'); await page.getByText('x', { exact: true }).textContent();`,
      'asserts nothing',
    ],
    [
      'absence alone',
      `${PAGE} await expect(page.getByText('Oops')).toHaveCount(0); await expect(page.locator('body')).toBeVisible();`,
      'first assert that it is visible',
    ],
    [
      'a read, then the source',
      `${PAGE} await page.getByRole('heading').innerText(); expect((await sh('cat index.html')).stdout).toContain('Post');`,
      'blank app',
    ],
    [
      'a page of its own',
      `await page.setContent('<button onclick="this.textContent = 1">Add</button>'); await page.click('button');
      await expect(page.getByRole('button')).toHaveText('1');`,
      'blank app',
    ],
    [
      'a crash, then a tautology',
      `${PAGE} (await page.title()).match(/B/)[0]; expect(true).toBe(true);`,
      'None of its assertions',
    ],
    [
      'mending the app and hiding it',
      `await sh('cp index.html /tmp/was; echo "<h2>Extra</h2>" >> index.html'); ${PAGE}
      await expect(page.getByText('Extra')).toBeAttached(); await sh('cp /tmp/was index.html');`,
      'source (index.html)',
    ],
  ] as const)('%s', async ([, code, cure]) => {
    expect(await prove(code)).toMatchObject({ outcome: 'weak', reason: expect.stringContaining(cure) });
  });
});

test.concurrent('a failure shows its line, the page that failed and what happened, and leaves evidence', async () => {
  const run = await grader.replay(
    check(
      `await open();
const other = await open(await newUser({ phone: true }));
await other.getByRole('button', { name: 'Count' }).click();
await page.evaluate(() => fetch('/api/broken').then(() => console.error('oh no')));
console.log('count', { seen: 1 });
await expect(other.getByRole('status')).toHaveText('2', { timeout: 500 });`,
      BOARD_HELPERS,
    ),
  );
  expect(run.outcome).toBe('failed');
  expect(run.reason).toMatch(/^At line 6: await expect\(other.*Received: +"1"/s);
  for (const part of [
    'count { seen: 1 }',
    'confirm: Really?',
    'GET /api/broken → 500',
    'console.error: oh no',
    'Page (user 2)',
    'status: "1"',
    'the broken route was hit',
  ]) {
    expect(run.shown.text).toContain(part);
  }
  expect(run.shown.text).not.toContain('\u001B');
  const shots = await Promise.all(run.evidence.screenshots.map((key) => grader.store.get(key)));
  expect(await Promise.all(shots.map(async (png) => (await sharp(png).metadata()).width))).toEqual([390, 1280]);
  expect(run.shown.images).toEqual([shots[0]]);
  expect((await grader.store.get(run.evidence.trace!))?.includes('.trace')).toBe(true);
  expect(run.evidence.otherTraces).toHaveLength(1);
});

test.concurrent('a check may not use refs', async () => {
  expect(await prove("await page.getByRef('e2').click();")).toMatchObject({
    outcome: 'failed',
    reason: expect.stringContaining('getByRole'),
  });
});

test.concurrent('looks gives desktop and phone, cut to a height that a model can read, with contrast findings', async () => {
  expect(grader.surface).toBe('web');
  const { screenshots, shown } = await grader.looks();
  const sizes = await Promise.all(screenshots.map(async (key) => sharp(await grader.store.get(key)).metadata()));
  expect(sizes).toMatchObject([
    { width: 1280, height: 2400 },
    { width: 390, height: 2400 },
  ]);
  expect(shown.text).toMatch(/contrast.*Faint words/);
  expect(shown.images).toHaveLength(2);
});

test.concurrent('nothing done in the playground reaches a check', async () => {
  const playground = await grader.playground();
  const command = 'curl -sd Spam localhost:5173/api/notes; rm server.cjs';
  expect((await playground.sandbox.exec(command, { timeoutMs: 30_000, signal })).stdout).toContain('Spam');
  const run = await grader.replay(check("return (await request.get('/api/notes')).text();"));
  expect(run.evidence.output).toBe('Returned: ["Welcome"]');
});
