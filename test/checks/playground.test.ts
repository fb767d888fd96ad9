import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Playground } from '../../core/checks/contract.js';
import { openPlayground } from '../../core/checks/playground.js';
import { tempFolder } from '../support/folders.js';
import { BOARD, TODO_PAGE } from './apps.js';
import { SERVE, signal, testSetting, writeFiles } from './support.js';

let playground: Playground;
let setting: Awaited<ReturnType<typeof testSetting>>;
beforeAll(async () => {
  setting = await testSetting();
  writeFiles(setting.site.workspace.folder, { ...BOARD, 'todos.html': TODO_PAGE });
  playground = await openPlayground(setting, setting.site.workspace.folder);
});
afterAll(() => playground.close());

const explore = async (code: string) => (await playground.explore({ code }, signal)).text;
const WORKS = "await page.goto('/'); return page.title();";

test('servers started by hand are reached, on any port', async () => {
  const command =
    'node server.cjs & PORT=4000 node server.cjs & until curl -s localhost:5173 && curl -s localhost:4000; do sleep 0.1; done';
  await playground.sandbox.exec(command, { timeoutMs: 60_000 });
  expect(await explore(WORKS)).toContain('Returned: Board');
  expect(await explore("await page.goto('http://127.0.0.1:4000/todos');")).toContain('heading "todos"');
});

test('runApp ends a stale server, so that it cannot answer for a broken start', async () => {
  expect(await playground.runApp({ start: 'exit 2' }, signal)).toMatchObject({
    ok: false,
    log: expect.stringContaining('exit code 2'),
  });
  expect(await explore("await page.goto('/');")).toContain('connection refused');
  expect(await playground.runApp(SERVE, signal)).toMatchObject({ ok: true });
});

test('the TodoMVC walk-through shows changes only, in under 8 KB', async () => {
  const add = (text: string) =>
    `await page.getByPlaceholder('What').fill('${text}'); await page.keyboard.press('Enter');`;
  const steps = [
    "await page.goto('/todos');",
    ...['Milk', 'Eggs', 'Tea'].map(add),
    "await page.getByLabel('Toggle Todo').nth(1).click();",
    "await page.getByRole('link', { name: 'Active' }).click();",
    "await page.getByText('Tea').dblclick();",
    "await page.getByLabel('Edit').fill('Green tea'); await page.keyboard.press('Enter');",
    'await page.reload();',
  ];
  const shown = [];
  for (const step of steps) shown.push(await explore(step));
  expect(shown[2]).toMatch(/changes:.*^\+.*Eggs/ms);
  expect(shown[2]).not.toContain('Double-click');
  expect(shown.join('')).not.toContain('Failed');
  expect(Buffer.byteLength(shown.join(''))).toBeLessThan(8000);
});

test('refs work, dialogs are accepted unless handled, and a screenshot comes on request', async () => {
  const ref = /button "Count" \[ref=(\w+)/.exec(await explore("await page.goto('/');"))?.[1];
  const click = `await page.getByRef('${ref}').click(); return page.getByRole('status').textContent();`;
  expect(await explore(`page.on('dialog', (dialog) => dialog.dismiss()); ${click}`)).toContain('Returned: 0');
  const { text, images } = await playground.explore({ code: click, screenshot: true }, signal);
  expect(text).toContain('Returned: 1\nDialogs accepted:\nconfirm: Really?');
  expect(images).toHaveLength(1);
});

test('a screenshot shows each page that this call used, and a user can have a time zone', async () => {
  const code = `await page.goto('/');
    const other = await newUser({ phone: true, timezone: 'Asia/Tokyo' });
    await other.goto('/');
    return other.evaluate(() => new Date(0).getHours());`;
  const { text, images } = await playground.explore({ code, screenshot: true }, signal);
  expect(text).toContain('Returned: 9');
  const widthOf = (png) => png.readUInt32BE(16);
  expect(images.map(widthOf)).toEqual([390, 1280]);
  expect((await playground.explore({ code: WORKS, screenshot: true }, signal)).images).toHaveLength(1);
});

test('a context that the code opens by itself has our timeouts, and its errors are shown', async () => {
  const text = await explore(`const own = await (await page.context().browser().newContext()).newPage();
    await own.goto(app.url);
    await own.evaluate(() => console.error('Seen'));
    await own.getByText('Nowhere').click();`);
  expect(text).toMatch(/Timeout 5000ms.*console.error: Seen/s);
});

test('sound is heard on the side to which it is panned, and a mono sound on both', async () => {
  const sidesOf = (route) =>
    explore(`await page.goto('/');
    await page.mouse.click(1, 1);
    await page.evaluate(() => {
      const audio = new AudioContext();
      const tone = new OscillatorNode(audio);
      tone${route}.connect(audio.destination);
      tone.start();
    });
    await expect.poll(async () => (await app.listen(200)).rms).toBeGreaterThan(0.3);
    const { left, right } = await app.listen(400);
    return [left > 0.5, right > 0.5].join();`);
  expect(await sidesOf('.connect(new StereoPannerNode(audio, { pan: 1 }))')).toContain('Returned: false,true');
  expect(await sidesOf('')).toContain('Returned: true,true');
});

test('mistakes are named, and floods are cut', async () => {
  expect(await explore("\nexpect(page).toHaveTitle('Other');")).toMatch(/line 2: .*put `await` in front/s);
  expect(await explore('}); oops(')).toContain('SyntaxError');
  const flood = await explore("console.log('é'.repeat(99999)); return '\\u001b[31m' + 'x'.repeat(99999);");
  expect(Buffer.byteLength(flood)).toBeLessThan(16_000);
  expect(flood).toMatch(/^Returned: xxx.*not shown.*ééé/s);
});

test("code and pages see neither the worker's files nor its ports", async () => {
  const file = join(tempFolder(), 'private.txt');
  writeFileSync(file, 'private');
  let hits = 0;
  const server = createServer((_request, response) => response.end(String(++hits))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const text =
    await explore(`const tries = await Promise.allSettled([fetch('${url}'), request.get('${url}'), page.goto('${url}'),
    require('node:fs/promises').readFile('${file}')]); return tries.map(({ status }) => status).join();`);
  server.close();
  expect(text).toContain('rejected,rejected,rejected,rejected');
  expect(hits).toBe(0);
});

test.for([
  ['a renderer crash', "await page.goto('chrome://crash').catch(() => {}); await page.title();", 'crashed'],
  [
    'a page that never yields',
    "await page.goto('/'); await page.evaluate(() => void setTimeout(() => { for (;;); }));",
    'does not respond',
  ],
  ['code that exits', 'process.exit();', 'must not exit'],
] as const)('after %s the next call works', async ([, code, said]) => {
  expect(await explore(code)).toContain(said);
  expect(await explore(WORKS)).toContain('Returned: Board');
});

test('code that never yields is killed, and a cancelled call ends at once', async () => {
  setting.checkTimeoutMs = 200;
  expect(await explore('for (;;);')).toContain('never yields');
  setting.checkTimeoutMs = undefined;
  await expect(playground.explore({ code: 'await new Promise(() => {});' }, AbortSignal.timeout(500))).rejects.toThrow(
    'timeout',
  );
  expect(await explore('return 1 + 1;')).toMatch(/started anew.*Returned: 2/s);
});
