import { expect, onTestFinished, test, vi } from 'vitest';
import { launchBrowser } from '../support/browser.js';
import { freePort } from '../support/ports.js';
import { refusal, serve } from './service.js';
import { grade, stored } from './stored.js';

/** Shows its environment, sets a cookie, and greets a WebSocket. */
const SERVER = `
require('http').createServer((request, response) => {
  response.writeHead(200, { 'content-type': 'text/html', 'set-cookie': 'visit=1' });
  response.end('<h1>' + process.env.GREETING + ' ' + process.env.ANTHROPIC_BASE_URL + '</h1>');
}).on('upgrade', (request, socket) => {
  const accept = require('crypto').createHash('sha1')
    .update(request.headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11').digest('base64');
  socket.on('error', () => {});
  socket.write('HTTP/1.1 101 OK\\r\\nupgrade: websocket\\r\\nconnection: upgrade\\r\\nsec-websocket-accept: ' + accept + '\\r\\n\\r\\n');
  socket.write(Buffer.from([0x81, 2, 104, 105]));
}).listen(process.env.PORT);`;

async function withApp(api, run = { start: 'node server.cjs', accounts: 'ada / pass' }) {
  const records = await stored(api, { settings: { GREETING: 'Hello' } });
  await grade(records, { 'server.cjs': SERVER }, run);
  return records.id;
}

const previewing = async (env) => serve({ env: { AUTOBUILD_PREVIEW_PORT: String(await freePort()), ...env } });

test('a preview runs on an origin of its own, for the holder of its URL, until it is stopped', async () => {
  const api = await previewing({ AUTOBUILD_PREVIEWS: '1' });
  const [id, other] = [await withApp(api), await withApp(api)];
  const [preview, again] = await Promise.all([api.red.preview(id), api.red.preview(id)]);
  expect(again).toEqual({ url: preview.url, round: 1, accounts: 'ada / pass' });
  expect(await refusal(api.red.preview(other))).toMatch(/^429 No more previews/);

  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(preview.url);
  expect(await page.textContent('h1')).toBe('Hello undefined');
  const greeting = () =>
    new Promise((resolve) => (new WebSocket(`ws://${location.host}/`).onmessage = ({ data }) => resolve(data)));
  expect(await page.evaluate(greeting)).toBe('hi');
  const blockedBy = (url) =>
    new Promise((resolve) => {
      document.addEventListener('securitypolicyviolation', (event) => resolve(event.effectiveDirective));
      fetch(url, { mode: 'no-cors' }).then(() => resolve('nothing'), String);
    });
  expect(await page.evaluate(blockedBy, `${api.url}/healthz`)).toBe('connect-src');
  expect((await page.context().cookies()).map(({ domain }) => domain)).toEqual([new URL(preview.url).hostname]);

  expect((await fetch(`http://127.0.0.1:${api.settings.AUTOBUILD_PREVIEW_PORT}/`)).status).toBe(404);
  await api.red.stopPreview(id);
  expect((await page.goto(preview.url)).status()).toBe(404);
});

test('the client asks again when an install takes longer than Node waits for an answer', async () => {
  const api = await previewing();
  const id = await withApp(api);
  const cause = Object.assign(new Error('Headers Timeout Error'), { code: 'UND_ERR_HEADERS_TIMEOUT' });
  const fetching = vi.spyOn(globalThis, 'fetch').mockRejectedValueOnce(new TypeError('fetch failed', { cause }));
  onTestFinished(() => fetching.mockRestore());
  expect((await api.red.preview(id)).round).toBe(1);
  expect(fetching).toHaveBeenCalledTimes(2);
});

test('an idle preview gives up its place, and so does one that does not start', async () => {
  const api = await previewing({ AUTOBUILD_PREVIEWS: '1', AUTOBUILD_PREVIEW_IDLE: '1s' });
  const broken = await withApp(api, { start: 'echo no such module; exit 1' });
  const sound = await withApp(api);
  await api.red.preview(sound);
  await expect.poll(() => refusal(api.red.preview(broken))).toMatch(/^409 The app did not start: .*no such module/);
  expect(await refusal(api.red.preview(await withApp(api, {})))).toMatch(/^409 A command-line app/);
  expect(await refusal(api.red.preview((await stored(api)).id))).toMatch(/^409 No round has been graded/);
  expect((await api.red.preview(sound)).round).toBe(1);
});
